"""Checkpoints and teachers on disk: tensors and plain data only, versioned, and written atomically."""

from __future__ import annotations

import os
import pickle
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Iterator

import torch

from rpl_sim2sim.errors import InputError

FORMAT_VERSION = 1
CHECKPOINT_NAME = "checkpoint.pt"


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


def write(path: Path, kind: str, content: dict[str, Any]) -> None:
    with replacing(path) as file:
        torch.save({"format_version": FORMAT_VERSION, "kind": kind, **content}, file)


def read(path: Path, kind: str | None = None) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such {kind or 'file'}")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, pickle.UnpicklingError, EOFError, OSError, KeyError, IndexError) as error:
        raise InputError(f"{path} is damaged, or not a file of tensors and plain data") from error
    if not isinstance(content, dict) or "format_version" not in content:
        raise InputError(f"{path} was not written by rpl-train")
    if content["format_version"] != FORMAT_VERSION:
        raise InputError(f"{path} has format version {content['format_version']}; this release reads {FORMAT_VERSION}")
    if kind not in (None, content["kind"]):
        raise InputError(f"{path}: expected kind '{kind}', found '{content['kind']}'")
    return content


def load_weights(module: torch.nn.Module, weights: dict[str, torch.Tensor], path: Path) -> None:
    saved, own = (
        {name: tuple(tensor.shape) for name, tensor in state.items()} for state in (weights, module.state_dict())
    )
    for name in {**own, **saved}:
        if saved.get(name) != own.get(name):
            raise InputError(f"{path} has {name} as {saved.get(name)}, and this task's network as {own.get(name)}")
    module.load_state_dict(weights)
