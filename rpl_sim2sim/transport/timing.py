"""Wall-clock helpers for the real-time loops."""

from __future__ import annotations

import time
from typing import Any

from rpl_sim2sim.transport.messages import fingerprint

MAX_BACKLOG_S = 0.02


class Pacer:
    """Holds a loop to a period. After a stall it carries on at that period, instead of catching up in a burst."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._due_s = time.monotonic()

    def wait(self) -> None:
        now_s = time.monotonic()
        self._due_s += self._period_s
        if now_s - self._due_s > MAX_BACKLOG_S:
            self._due_s = now_s
        time.sleep(max(self._due_s - now_s, 0.0))


class ChangeWatch:
    """Tells a message's age from when it last changed, since the binding keeps repeating the last one."""

    def __init__(self) -> None:
        self._last = -1
        self._changed_s = 0.0

    def age_s(self, message: tuple[Any, ...]) -> float:
        now_s, current = time.monotonic(), fingerprint(message)
        if current != self._last:
            self._last, self._changed_s = current, now_s
        return now_s - self._changed_s
