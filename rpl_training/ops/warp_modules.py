"""Compiles Warp's kernels on all cores. Warp itself compiles one module after another, each at its first launch."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable
from unittest import mock

import numpy as np
import warp as wp

DEFAULT_BLOCK_THREADS = 256
"""Warp's. A module is compiled anew for each size of block."""


def compile_ahead(launches: Callable[[], None], device: str) -> None:
    """Compile the kernels that a function launches, without running them. Its copies and fills do take effect."""
    variants: dict[tuple[Any, int], None] = {}

    def note(kernel: Any, dim: Any, *_: Any, block_dim: int = DEFAULT_BLOCK_THREADS, **__: Any) -> None:
        if np.all(dim):
            variants[kernel.module, block_dim] = None

    # MuJoCo Warp makes most of its kernels as it launches them, so there is no list to ask for.
    with mock.patch.multiple(wp, launch=note, launch_tiled=note):
        launches()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        loads = [threads.submit(wp.force_load, device, [module], block_dim) for module, block_dim in variants]
    for load in loads:
        load.result()
