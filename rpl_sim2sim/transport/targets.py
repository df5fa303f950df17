"""Teleoperation targets on their way to the policy process: named numbers, as datagrams on a local socket."""

from __future__ import annotations

import errno
import json
import math
import socket
import time
from contextlib import suppress
from typing import Mapping

from rpl_sim2sim.transport.channel import Channel

LIFETIME_S = 0.5
NOBODY_LISTENS = (errno.ENOENT, errno.ECONNREFUSED, errno.ECONNRESET, errno.EAGAIN, errno.ENOBUFS)
"""There is no socket, nobody has it open, or its queue is full."""


def send_targets(channel: Channel, targets: Mapping[str, float]) -> bool:
    """Send targets, and return whether a policy process was there to take them. Never waits."""
    with _open_socket() as sender:
        try:
            sender.sendto(json.dumps(targets, allow_nan=False).encode(), str(channel.path("targets")))
        except OSError as error:
            if error.errno not in NOBODY_LISTENS:
                raise
            return False
    return True


def _open_socket() -> socket.socket:
    local = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    local.setblocking(False)
    return local


class TargetInbox:
    """The policy's end. Targets stay in force for LIFETIME_S."""

    def __init__(self, channel: Channel) -> None:
        channel.path("targets").unlink(missing_ok=True)
        self._socket = _open_socket()
        self._socket.bind(str(channel.path("targets")))
        self._newest: dict[str, float] = {}
        self._received_s = 0.0

    def read(self) -> tuple[dict[str, float], bool]:
        """The targets in force, and whether the last have just expired."""
        with suppress(BlockingIOError):
            while True:
                self._accept(self._socket.recv(1 << 14))
        expired = bool(self._newest) and time.monotonic() - self._received_s > LIFETIME_S
        if expired:
            self._newest = {}
        return self._newest, expired

    def _accept(self, packet: bytes) -> None:
        """A malformed packet counts as none."""
        with suppress(ValueError, TypeError, AttributeError, OverflowError):
            targets = {name: float(value) for name, value in json.loads(packet).items()}
            if all(map(math.isfinite, targets.values())):
                self._newest = targets
                self._received_s = time.monotonic()

    def close(self) -> None:
        """Stop listening, which senders then notice."""
        self._socket.close()
