"""Checkpoints and teachers on disk: tensors and plain data only, versioned, and written atomically."""

from __future__ import annotations

import hashlib
import os
import pickle
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Iterator, Mapping

import torch

from rpl_sim2sim.errors import InputError

TEACHER = "teacher"
EXPERT_CHECKPOINT = "expert checkpoint"
STUDENT_CHECKPOINT = "student checkpoint"
FORMAT_VERSIONS = {TEACHER: 1, EXPERT_CHECKPOINT: 2, STUDENT_CHECKPOINT: 2}
"""The version that is written of each kind of file. Every earlier one is read too."""
CHECKPOINT_NAME = "checkpoint.pt"
HASH_BLOCK_BYTES = 1 << 20


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def keep_copy(path: Path, count: int) -> None:
    """Copy a file that is about to be replaced to NAME-1, after NAME-1 has become NAME-2, and so on up to `count`."""
    copies = [path.with_name(f"{path.stem}-{age}{path.suffix}") for age in range(count, 0, -1)]
    for older, newer in zip(copies, copies[1:]):
        if newer.exists():
            newer.replace(older)
    if path.exists():
        with replacing(copies[-1]) as file:
            file.write(path.read_bytes())


def write(path: Path, kind: str, content: dict[str, Any]) -> None:
    """Replace `path` with a file of one of the kinds in FORMAT_VERSIONS."""
    with replacing(path) as file:
        torch.save({"format_version": FORMAT_VERSIONS[kind], "kind": kind, **content}, file)


def read(path: Path, kind: str | None = None) -> dict[str, Any]:
    """A file's content as it was written, on the CPU. If `kind` is given, other kinds are refused."""
    if not path.is_file():
        raise InputError(f"{path}: no such {kind or 'file'}")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, pickle.UnpicklingError, EOFError, OSError, LookupError, ValueError) as error:
        raise InputError(f"{path} is damaged, or not a file of tensors and plain data") from error
    if not isinstance(content, dict) or "format_version" not in content:
        raise InputError(f"{path} was not written by rpl-train")
    version = content["format_version"]
    newest = FORMAT_VERSIONS.get(content.get("kind", ""), 1)
    if version not in range(1, newest + 1):
        raise InputError(f"{path} has format version {version}; this release reads up to {newest}")
    if content.get("kind") not in FORMAT_VERSIONS:
        raise InputError(f"{path} is neither a teacher nor a checkpoint")
    if kind not in (None, content["kind"]):
        raise InputError(f"{path}: expected kind '{kind}', found '{content['kind']}'")
    return content


def load_weights(module: torch.nn.Module, weights: dict[str, torch.Tensor], path: Path) -> None:
    """Copy the weights of the file `path` into a module, or name the first whose shape does not fit."""
    saved = {name: tuple(tensor.shape) for name, tensor in weights.items()}
    own = {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()}
    for name in {**own, **saved}:
        if saved.get(name) != own.get(name):
            raise InputError(f"{path} has {name} as {saved.get(name)}, and this task's network as {own.get(name)}")
    module.load_state_dict(weights)


def sha256(path: Path) -> str:
    """The hash of a file's bytes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(HASH_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()


def fingerprint(weights: Mapping[str, torch.Tensor]) -> str:
    """A hash of a network's weights alone, which stays when their file is written again."""
    digest = hashlib.sha256()
    for tensor in weights.values():
        digest.update(tensor.cpu().numpy().tobytes())
    return digest.hexdigest()
