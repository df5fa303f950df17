"""Lockstep: the two processes take turns, so that results do not depend on the machine's speed.

State and commands still travel over DDS. A local socket carries only the turn, with a fingerprint of the message that
belongs to it, because the binding's messages show neither a sequence number nor an age.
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
DELIVERY_TIMEOUT_S = 20.0
RETRY_S = 0.05
_TURN = struct.Struct("q")


class Baton:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        connection.settimeout(RETRY_S)

    @classmethod
    def await_policy(cls, channel: Channel, while_waiting: Callable[[], None]) -> Baton:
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
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        while connection.connect_ex(str(channel.path("lockstep"))) != 0:
            time.sleep(RETRY_S)
        return cls(connection)

    def give(self, sent: int) -> None:
        try:
            self._connection.send(_TURN.pack(sent))
        except ConnectionError:
            return  # The next `take` reports it.

    def take(self, while_waiting: Callable[[], None] = lambda: None) -> int | None:
        """The fingerprint of what the other process has sent, or None once it is gone."""
        while True:
            try:
                packet = self._connection.recv(_TURN.size)
            except socket.timeout:
                while_waiting()
            except ConnectionError:
                return None
            else:
                return _TURN.unpack(packet)[0] if packet else None

    def close(self) -> None:
        self._connection.close()


def await_delivery(read: Callable[[], Messages], sent: int, channel: Channel) -> Messages:
    deadline_s = time.monotonic() + DELIVERY_TIMEOUT_S
    while fingerprint(*(messages := read())) != sent:
        if time.monotonic() > deadline_s:
            raise LinkError(f"nothing arrives on {channel}")
        time.sleep(1e-4)
    return messages
