"""Reads and amends the bytes of an ONNX file, without the `onnx` package."""

from __future__ import annotations

from typing import Iterator

# Field numbers of onnx.proto.
MODEL_METADATA = 14
ENTRY_KEY = 1
ENTRY_VALUE = 2

# Wire types of Protocol Buffers.
VARINT = 0
LENGTH_DELIMITED = 2


def with_metadata(model: bytes, key: str, value: str) -> bytes:
    """The model with one more entry of metadata. For ONNX Runtime, it replaces an earlier one of the same key."""
    return model + field(MODEL_METADATA, field(ENTRY_KEY, key.encode()) + field(ENTRY_VALUE, value.encode()))


def field(number: int, content: bytes | int) -> bytes:
    """One field of a Protocol Buffers message."""
    if isinstance(content, int):
        return bytes([*_varint(number << 3 | VARINT), *_varint(content)])
    return bytes([*_varint(number << 3 | LENGTH_DELIMITED), *_varint(len(content))]) + content


def _varint(value: int) -> Iterator[int]:
    while value >= 0x80:
        yield value & 0x7F | 0x80
        value >>= 7
    yield value
