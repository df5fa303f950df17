"""Reads one camera in a process of its own, and opens it again whenever it is lost.

A thread would not do: the ZED's SDK keeps the interpreter's lock while it opens a camera, and would stall the others.
"""

from __future__ import annotations

import multiprocessing
import signal
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Callable, NamedTuple

import numpy as np

from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.hardware.crop import Crop
from rpl_sim2sim.hardware.sources import FRAMES_PER_S, Source
from rpl_sim2sim.policy.depth import DepthFormat

RECONNECT_S = 1.0
SILENCE_S = 10.0
"""A camera that is open and gives no image for this long counts as lost."""
CLOSING_S = 2.0
"""How long an SDK may take to release its camera."""
OPENED = "opened"


class Image(NamedTuple):
    """One camera's image, as the trained camera would have taken it."""

    depth_m: np.ndarray
    exposed_s: float
    """By `time.monotonic`, or NaN if the source cannot tell."""


class Feed:
    """One camera's images. Call `receive` when its `pipe` has something, and `tend` regularly."""

    def __init__(
        self, name: str, open_source: Callable[[], Source], format: DepthFormat, say: Callable[[str], None]
    ) -> None:
        """Raises InputError or LinkError if the camera does not fit `format`, or cannot be opened this first time."""
        self.name = name
        self.pipe: Connection | None = None
        """None while the camera waits to be opened again."""
        self._open_source = open_source
        self._format = format
        self._say = say
        self._is_lost = False
        self._start()
        answer = self._next_message()
        if isinstance(answer, Exception):
            self.close()
            raise answer

    def receive(self) -> Image | None:
        """Take one message from the pipe, and return it if it is an image."""
        message = self._next_message()
        if isinstance(message, Exception):
            self._lose(str(message))
            return None
        self._due_s = time.monotonic() + SILENCE_S
        if not isinstance(message, Image):
            return None
        if self._is_lost:
            self._say(f"camera {self.name} is back")
        self._is_lost = False
        return message

    def tend(self) -> None:
        """Give up on a silent camera, or try a lost one again, if it is time to. Never waits for the camera."""
        if time.monotonic() < self._due_s:
            return
        if self.pipe is not None:
            self._lose(f"no image for {SILENCE_S:g} s")
        else:
            self._process.kill()
            self._start()

    def close(self) -> None:
        """Release the camera."""
        self._process.terminate()
        self._process.join(CLOSING_S)
        self._process.kill()
        if self.pipe is not None:
            self.pipe.close()

    def _start(self) -> None:
        self.pipe, far_end = multiprocessing.Pipe(duplex=False)
        # Opening takes as long as it takes: a ZED's first use can take minutes.
        self._due_s = float("inf")
        with far_end:
            self._process = multiprocessing.get_context("fork").Process(target=self._serve, args=[far_end], daemon=True)
            self._process.start()

    def _next_message(self) -> Image | Exception | str:
        assert self.pipe is not None
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            return LinkError(f"the process that reads camera {self.name} has ended")

    def _lose(self, cause: str) -> None:
        assert self.pipe is not None
        if not self._is_lost:
            self._say(f"camera {self.name} is lost, and will be opened again: {cause}")
        self._is_lost = True
        self._process.terminate()
        self.pipe.close()
        self.pipe = None
        self._due_s = time.monotonic() + RECONNECT_S

    def _serve(self, pipe: Connection) -> None:
        """The other process: sends OPENED and then images, or the error that ends them."""
        assert self.pipe is not None
        self.pipe.close()
        # Ctrl-C reaches both processes, and the other then ends this one.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt, BrokenPipeError):
            try:
                with closing(self._open_source()) as source:
                    self._send_images(source, pipe)
            except (InputError, LinkError, OSError) as error:
                pipe.send(error)

    def _send_images(self, source: Source, pipe: Connection) -> None:
        crop = Crop(self.name, source.intrinsics, self._format)
        pipe.send(OPENED)
        while True:
            image_m = source.read_m()
            if image_m is None:
                time.sleep(0.5 / FRAMES_PER_S)
            else:
                pipe.send(Image(crop(image_m), time.monotonic() - source.age_s))
