"""How a measuring process talks to the runner. Several may start up at once, but only one is timed at a time."""

from __future__ import annotations

import json
import statistics
import sys
import time
from typing import Any, Callable

import torch

from benchmarks import PREFIX


def send(**values: Any) -> None:
    print(PREFIX + json.dumps(values), flush=True)


def await_turn() -> None:
    """Work that is still queued would slow the case that is timed first."""
    _synchronize()
    send()
    sys.stdin.readline()


def report(**values: Any) -> None:
    """Stays alive afterwards, until the runner has read the GPU's memory."""
    send(**values)
    sys.stdin.readline()


def _synchronize() -> None:
    """Waits for the whole GPU, Warp's work included."""
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def median_s(action: Callable[[], Any], repeats: int) -> float:
    durations_s = []
    for _ in range(repeats):
        _synchronize()
        started_s = time.perf_counter()
        action()
        _synchronize()
        durations_s.append(time.perf_counter() - started_s)
    return statistics.median(durations_s)
