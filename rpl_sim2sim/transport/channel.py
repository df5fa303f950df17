"""A channel is the private meeting place of one sim and one policy: DDS ports, and files in shared memory."""

from __future__ import annotations

import fcntl
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from rpl_sim2sim.errors import InputError, LinkError

CHANNELS = 200
AUTOMATIC_CHANNELS = range(100, CHANNELS)
"""Those that `demo` and `score` pick from."""


@dataclass(frozen=True)
class Channel:
    number: int

    @property
    def port_base(self) -> int:
        return 20000 + 50 * self.number

    def path(self, name: str) -> Path:
        folder = Path("/dev/shm") / f"rpl-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder / f"{self.number}-{name}"

    def claim(self, role: str) -> BinaryIO:
        """Be the channel's only sim or policy until the returned file is closed, or this process ends in any way."""
        lock = self.path(f"{role}.lock").open("ab")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            raise InputError(f"a {role} is already running on channel {self.number}; pick another --channel") from None
        return lock


def claim_free_channel() -> tuple[Channel, BinaryIO]:
    """A channel that nobody is on, and the sim's claim to it."""
    for channel in map(Channel, AUTOMATIC_CHANNELS):
        try:
            channel.claim("policy").close()
            return channel, channel.claim("sim")
        except InputError:
            continue
    raise LinkError(f"all {len(AUTOMATIC_CHANNELS)} automatic channels are in use")
