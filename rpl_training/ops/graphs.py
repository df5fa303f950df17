"""Fuses torch code, and replays work that mixes torch and Warp as one CUDA graph."""

from __future__ import annotations

import gc
from contextlib import nullcontext
from typing import Any, Callable, Iterator, TypeVar, cast

import torch
import warp as wp

Function = TypeVar("Function", bound=Callable[..., Any])

WARM_UP_CALLS = 2
"""Real calls before the capture: the first compiles, and the second shows that nothing is left to compile."""


def is_cuda(device: str) -> bool:
    return torch.device(device).type == "cuda"


def lend_stream_to_warp(stream: torch.cuda.Stream, device: str) -> None:
    """Only once: Warp forgets a stream as soon as any wrapper of it is dropped."""
    if wp.get_stream(device).cuda_stream != stream.cuda_stream:
        wp.set_stream(wp.stream_from_torch(stream), device, sync=True)


class Graphs:
    """Makes torch and Warp queue their work on one stream. Functions change only if `enabled` on a GPU."""

    def __init__(self, device: str, enabled: bool = True, fusing: bool = True) -> None:
        self.enabled, self._device = enabled and is_cuda(device), device
        self._fusing = self.enabled and fusing
        # Python 3.8's Warp has no log levels, and is left to chatter.
        if hasattr(wp, "LOG_WARNING"):
            wp.config.log_level = wp.LOG_WARNING
        wp.init()
        if self.enabled:
            # What an earlier task compiled would count against torch's limit on recompiling.
            torch.compiler.reset()
            # Tasks are full of reference cycles, and hold gigabytes.
            gc.collect()
            # The default stream cannot be captured.
            if torch.cuda.current_stream(device) == torch.cuda.default_stream(device):
                torch.cuda.synchronize(device)
                torch.cuda.set_stream(torch.cuda.Stream(device))
        if is_cuda(device):
            lend_stream_to_warp(torch.cuda.current_stream(device), device)

    def fused(self, function: Function) -> Function:
        """TORCHDYNAMO_DISABLE=1 turns this off, which helps when debugging a term."""
        return cast(Function, torch.compile(function, fullgraph=True, dynamic=False)) if self._fusing else function

    def replayed(self, function: Callable[[], None]) -> Callable[[], None]:
        return Replay(function, self._device) if self.enabled else function


class Replay:
    """Calls a function that reads and writes only tensors that stay in place. Each call takes effect once."""

    def __init__(self, function: Callable[[], None], device: str) -> None:
        self._function = function
        self._device = device
        self._calls = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        if self._calls == WARM_UP_CALLS:
            self._capture()
        self._calls += 1
        if self._graph is None:
            self._function()
        else:
            self._graph.replay()

    def _capture(self) -> None:
        self._graph = torch.cuda.CUDAGraph()
        stream = torch.cuda.current_stream(self._device)
        self._warp_capture: Any = nullcontext()
        if wp.get_stream(self._device).cuda_stream == stream.cuda_stream:
            # Warp has to know of the capture, to keep its temporary arrays alive for as long as the graph.
            self._warp_capture = wp.ScopedCapture(self._device, force_module_load=False, external=True)
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="relaxed"), self._warp_capture:
            self._function()


class SideStream:
    """Runs torch work on a GPU beside the simulation. Small kernels leave most of a card idle, so both gain."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device, priority=-1)

    def running(self, steps: Iterator[None]) -> Iterator[None]:
        """The steps, each queued on this stream. They begin after the work that the main stream has at the first."""
        self._stream.wait_stream(torch.cuda.current_stream(self._device))
        while True:
            with torch.cuda.stream(self._stream):
                if next(steps, self) is self:
                    return
            yield

    def join(self) -> None:
        """Make the main stream's later work wait for all that is queued here."""
        torch.cuda.current_stream(self._device).wait_stream(self._stream)
