"""Unitree's remote as it arrives in real time: from the state's bytes where they come, and else from its own topic."""

from __future__ import annotations

import math

from rpl_sim2sim.robot.remote import Remote

DEAD_ZONE = 0.08
SILENT_S = 3.0
"""Unitree's SDK calls the remote lost once its bytes have been zeros for this long."""
STILL_S = 2.0
"""The topic's last message stays when the remote dies, and carries no age. A hand is never still for this long."""
END_STOP = 0.95
STILL_AT_END_STOP_S = 15.0
"""A stick that is pressed against its end stop can be perfectly still."""


class RemoteReader:
    """Gives the sticks a dead zone, and notices when the remote is lost."""

    def __init__(self) -> None:
        self._has_bytes = False
        self._last = Remote()
        self._heard_s = 0.0
        self._is_lost = False

    def read(self, time_s: float, from_topic: Remote, state_bytes: bytes) -> tuple[Remote, str]:
        """The remote at this time, and a message if it has just been lost."""
        self._has_bytes |= any(state_bytes)
        remote, loss = (
            self._from_bytes(time_s, state_bytes) if self._has_bytes else self._from_topic(time_s, from_topic)
        )
        if not all(map(math.isfinite, remote)):
            loss = "the remote's message is not valid"
        is_news = not self._is_lost
        self._is_lost = bool(loss)
        # Its buttons stay as they are, or one that is held throughout would be pressed anew when the remote is back.
        return Remote(remote.buttons) if loss else _with_dead_zone(remote), loss if is_news else ""

    def _from_bytes(self, time_s: float, state_bytes: bytes) -> tuple[Remote, str]:
        if any(state_bytes):
            self._last = Remote.from_bytes(state_bytes)
            self._heard_s = time_s
            return self._last, ""
        is_lost = _is_deflected(self._last) or time_s - self._heard_s > SILENT_S
        return Remote(), "the remote is gone" if is_lost else ""

    def _from_topic(self, time_s: float, remote: Remote) -> tuple[Remote, str]:
        if remote != self._last:
            self._last = remote
            self._heard_s = time_s
        is_at_end_stop = max(math.hypot(remote.left_x, remote.left_y), abs(remote.right_x)) >= END_STOP
        patience_s = STILL_AT_END_STOP_S if is_at_end_stop else STILL_S
        is_lost = _is_deflected(remote) and time_s - self._heard_s > patience_s
        return remote, f"the remote has not changed for {patience_s:g} s" if is_lost else ""


def _with_dead_zone(remote: Remote) -> Remote:
    if math.hypot(remote.left_x, remote.left_y) < DEAD_ZONE:
        remote = remote._replace(left_x=0.0, left_y=0.0)
    return remote._replace(right_x=0.0) if abs(remote.right_x) < DEAD_ZONE else remote


def _is_deflected(remote: Remote) -> bool:
    return any(_with_dead_zone(remote)[1:])
