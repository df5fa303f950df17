"""What the processes of a `torchrun` job do together. In a single process, each of these changes nothing."""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Any, Iterable, Iterator

import torch
from torch import distributed


def rank() -> int:
    """This process's number, from 0."""
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    """How many processes the job has."""
    return distributed.get_world_size() if distributed.is_initialized() else 1


def pick_device() -> str:
    """This process's GPU, or the CPU if there is none."""
    return f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu"


@contextmanager
def joined() -> Iterator[str]:
    """Yields this process's device. Holosoma's launcher joins the job by itself."""
    device = pick_device()
    if device != "cpu":
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        distributed.init_process_group("gloo" if device == "cpu" else "nccl")
    yield device
    if distributed.is_initialized():
        distributed.destroy_process_group()


def average(tensors: Iterable[torch.Tensor]) -> None:
    """Replace each tensor by its mean over the ranks, in place and in one message."""
    if count() > 1:
        parts = list(tensors)
        flat = torch.cat([part.flatten() for part in parts]) / count()
        distributed.all_reduce(flat)
        for part, mean in zip(parts, flat.split([part.numel() for part in parts])):
            part.copy_(mean.view(part.shape))


def largest(values: list[float], device: str) -> list[float]:
    """The largest of each value over all ranks."""
    if count() == 1:
        return values
    tensor = torch.tensor(values, dtype=torch.double, device=device)
    distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
    return tensor.tolist()


def copy_from_first(tensors: Iterable[torch.Tensor]) -> None:
    """Overwrite the tensors with rank 0's."""
    if count() > 1:
        for tensor in tensors:
            distributed.broadcast(tensor, src=0)


def gather(value: Any) -> list[Any]:
    """Every rank's value, on rank 0. The others get an empty list."""
    if count() == 1:
        return [value]
    values: list[Any] = [None] * count() if rank() == 0 else []
    distributed.gather_object(value, values or None, dst=0)
    return values


def wait_for_all() -> None:
    """Return once every rank has called this."""
    if count() > 1:
        distributed.barrier()


def say(message: str) -> None:
    """Print once for the whole job."""
    if rank() == 0:
        print(message, flush=True)
