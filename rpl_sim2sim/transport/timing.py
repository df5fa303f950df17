"""Wall-clock helpers for the real-time loops."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from rpl_sim2sim.transport.fingerprint import fingerprint

MAX_BACKLOG_S = 0.02
LATENESS_BIN_S = 5e-5
LATENESS_BINS = 20_000


class Pacer:
    """Holds a loop to a period. After a stall it carries on at that period, instead of catching up in a burst."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._due_s = time.monotonic()
        self._late_counts = np.zeros(LATENESS_BINS, int)

    def wait(self) -> None:
        """Sleep until the present period is over."""
        now_s = time.monotonic()
        self._due_s += self._period_s
        time.sleep(max(self._due_s - now_s, 0.0))
        late_s = time.monotonic() - self._due_s
        self._late_counts[min(int(late_s / LATENESS_BIN_S), LATENESS_BINS - 1)] += 1
        if late_s > MAX_BACKLOG_S:
            self._due_s += late_s

    def lateness(self) -> str:
        """How late the loop has woken, in words."""
        steps = self._late_counts.cumsum()
        median, p99, worst = 1e3 * LATENESS_BIN_S * (1 + np.searchsorted(steps, steps[-1] * np.array([0.5, 0.99, 1])))
        return f"at most {median:.2f} ms at the median, {p99:.2f} ms at p99 and {worst:.2f} ms in all {steps[-1]} steps"


class ChangeWatch:
    """Tells a message's age from when it last changed, since the binding keeps repeating the last one."""

    def __init__(self) -> None:
        self._last = -1
        self._changed_s = 0.0

    def age_s(self, message: tuple[Any, ...]) -> float:
        """For how long `message` has been the same, as far as the calls to this show."""
        now_s = time.monotonic()
        current = fingerprint(message)
        if current != self._last:
            self._last = current
            self._changed_s = now_s
        return now_s - self._changed_s
