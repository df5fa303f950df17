"""Depth images in shared memory: the newest frame of all cameras, under a lock so that it is never torn."""

from __future__ import annotations

import fcntl
import math
import mmap
import time
from typing import Sequence

import numpy as np

from rpl_sim2sim.transport.channel import Channel

STAMP_BYTES = 8


class DepthFrames:
    """Either side may come first or be restarted. The shape is in the file's name, so the two cannot disagree on it."""

    def __init__(self, channel: Channel, shape: tuple[int, int, int]) -> None:
        self._file = channel.path("depth-{}x{}x{}".format(*shape)).open("a+b")
        header_bytes = STAMP_BYTES + 8 * shape[0]
        size = header_bytes + 4 * int(np.prod(shape))
        self._file.truncate(size)
        memory = mmap.mmap(self._file.fileno(), size)
        self._stamp_ns: np.ndarray = np.ndarray((), np.int64, memory)
        self._exposed_s: np.ndarray = np.ndarray(shape[0], np.float64, memory, STAMP_BYTES)
        self._depth_m: np.ndarray = np.ndarray(shape, np.float32, memory, header_bytes)
        self.ages_s = np.full(shape[0], math.nan)
        """How old each camera's image was when the last frame was read. NaN where its source does not say."""
        # Whatever is there already may be an earlier run's.
        self._last_read_ns = int(self._stamp_ns)

    def write(self, depth_m: np.ndarray, exposed_s: Sequence[float] | float = math.nan) -> None:
        """Replace the frame with [camera, row, column] in metres, taken at `exposed_s` by `time.monotonic`."""
        fcntl.flock(self._file, fcntl.LOCK_EX)
        try:
            # Zero marks the frame as incomplete, should this process die here.
            self._stamp_ns[...] = 0
            self._depth_m[...] = depth_m
            self._exposed_s[...] = exposed_s
            self._stamp_ns[...] = time.monotonic_ns()
        finally:
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def read_new(self) -> np.ndarray | None:
        """The frame as [camera, row, column] in metres, or None if none has come since the last read. Never waits."""
        try:
            fcntl.flock(self._file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        try:
            if int(self._stamp_ns) in (0, self._last_read_ns):
                return None
            self._last_read_ns = int(self._stamp_ns)
            self.ages_s = time.monotonic() - self._exposed_s
            return self._depth_m.copy()
        finally:
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def close(self) -> None:
        """Close this side. The frame stays for the other."""
        self._file.close()
