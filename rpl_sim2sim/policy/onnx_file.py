"""The checksum of a policy's weights. This reads and amends an ONNX file's bytes, without the `onnx` package."""

from __future__ import annotations

import hashlib
from typing import Iterator

from rpl_sim2sim.errors import InputError

CHECKSUM_KEY = "rpl_graph_sha256"
DISK_BLOCK_BYTES = 4096
ERASED_BYTES = (b"\x00", b"\xff")
"""What a lost block of a disk or of flash memory is filled with."""

# Field numbers of onnx.proto.
MODEL_GRAPH = 7
MODEL_METADATA = 14
ENTRY_KEY = 1
ENTRY_VALUE = 2
GRAPH_INITIALIZER = 5
TENSOR_RAW_DATA = 9

# Wire types of Protocol Buffers.
VARINT = 0
LENGTH_DELIMITED = 2
FIXED_SIZES = {1: 8, 5: 4}


def with_checksum(model: bytes) -> bytes:
    """The model with a checksum of its graph, and so of all its weights, as metadata."""
    return with_metadata(model, CHECKSUM_KEY, _checksum(model))


def check_weights(model: bytes, checksum: str | None) -> None:
    """Raise InputError if the weights are damaged. Without a `checksum`, only an erased block can be noticed."""
    if checksum is not None:
        if checksum != _checksum(model):
            raise InputError("the file is damaged: its weights do not match its checksum")
        return
    for graph in _contents(model, MODEL_GRAPH):
        for tensor in _contents(graph, GRAPH_INITIALIZER):
            for weights in _contents(tensor, TENSOR_RAW_DATA):
                # A tensor that is zero throughout was made so.
                if any(byte * DISK_BLOCK_BYTES in weights and weights.strip(byte) for byte in ERASED_BYTES):
                    raise InputError("the file is damaged: a block of its weights is erased")


def with_metadata(model: bytes, key: str, value: str) -> bytes:
    """The model with one more entry of metadata."""
    return model + field(MODEL_METADATA, field(ENTRY_KEY, key.encode()) + field(ENTRY_VALUE, value.encode()))


def field(number: int, content: bytes | int) -> bytes:
    """One field of a Protocol Buffers message."""
    if isinstance(content, int):
        return bytes([*_varint(number << 3 | VARINT), *_varint(content)])
    return bytes([*_varint(number << 3 | LENGTH_DELIMITED), *_varint(len(content))]) + content


def _checksum(model: bytes) -> str:
    return hashlib.sha256(b"".join(_contents(model, MODEL_GRAPH))).hexdigest()


def _contents(message: bytes, number: int) -> Iterator[bytes]:
    """The content of each of a message's length-delimited fields that has this number."""
    position = 0
    while position < len(message):
        tag, position = _read_varint(message, position)
        wire_type = tag & 7
        if wire_type == VARINT:
            _, position = _read_varint(message, position)
        elif wire_type == LENGTH_DELIMITED:
            size, position = _read_varint(message, position)
            if tag >> 3 == number:
                yield message[position : position + size]
            position += size
        elif wire_type in FIXED_SIZES:
            position += FIXED_SIZES[wire_type]
        else:
            raise InputError("the file is damaged: it has a field that ONNX does not use")


def _read_varint(message: bytes, position: int) -> tuple[int, int]:
    """The value, and the position after it."""
    value = 0
    for index, byte in enumerate(message[position : position + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    raise InputError("the file is damaged: a number in it has no end")


def _varint(value: int) -> Iterator[int]:
    while value >= 0x80:
        yield value & 0x7F | 0x80
        value >>= 7
    yield value
