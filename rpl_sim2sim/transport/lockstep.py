"""Lockstep: the two processes take turns, so that results do not depend on the machine's speed.

State and commands still travel over the link. A local socket carries only the turn, with a fingerprint of the message
that belongs to it, because the binding's messages show neither a sequence number nor an age.
"""

from __future__ import annotations

import socket
import struct
import time
from typing import Any, Callable, Tuple, TypeVar

from rpl_sim2sim.errors import LinkError
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint

Messages = TypeVar("Messages", bound=Tuple[Any, ...])

NO_MESSAGE = -1
RESTART = -2
"""In place of a fingerprint: the policy is to forget all, as if it had just been launched."""
LONGEST_PACKET_BYTES = 1 << 16
DELIVERY_TIMEOUT_S = 20.0
RETRY_S = 0.05
_TURN = struct.Struct("q")


class Baton:
    """The turn, which the sim and the policy hand back and forth."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        connection.settimeout(RETRY_S)
        self.note = b""
        """What the other process passed along with the last turn."""

    @classmethod
    def await_policy(cls, channel: Channel, while_waiting: Callable[[], None]) -> Baton:
        """The sim's end, once a policy has connected."""
        path = channel.path("lockstep")
        path.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
            server.bind(str(path))
            server.listen()
            server.settimeout(RETRY_S)
            while True:
                try:
                    return cls(server.accept()[0])
                except socket.timeout:
                    while_waiting()

    @classmethod
    def await_sim(cls, channel: Channel) -> Baton:
        """The policy's end, once a sim is there."""
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        while connection.connect_ex(str(channel.path("lockstep"))) != 0:
            time.sleep(RETRY_S)
        return cls(connection)

    def give(self, sent: int, note: bytes = b"") -> None:
        """End this turn. `sent` is the fingerprint of what went over the link in it, or NO_MESSAGE."""
        try:
            self._connection.send(_TURN.pack(sent) + note)
        except ConnectionError:
            return  # The next `take` reports it.

    def take(self, while_waiting: Callable[[], None] = lambda: None) -> int | None:
        """The fingerprint of what the other process has sent, or None once it is gone."""
        while True:
            try:
                packet = self._connection.recv(LONGEST_PACKET_BYTES)
            except socket.timeout:
                while_waiting()
            except ConnectionError:
                return None
            else:
                self.note = packet[_TURN.size :]
                return _TURN.unpack_from(packet)[0] if packet else None

    def close(self) -> None:
        """Leave, which the other process's `take` reports."""
        self._connection.close()


def await_delivery(read: Callable[[], Messages], sent: int, channel: Channel) -> Messages:
    """Poll `read` until it gives the messages whose fingerprint is `sent`."""
    deadline_s = time.monotonic() + DELIVERY_TIMEOUT_S
    while fingerprint(*(messages := read())) != sent:
        if time.monotonic() > deadline_s:
            raise LinkError(f"nothing arrives on {channel}")
        time.sleep(1e-4)
    return messages
