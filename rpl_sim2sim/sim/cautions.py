"""Follows the controller's reasons for slowing and standing."""

from __future__ import annotations

import math
from collections import Counter

from rpl_sim2sim.control.status import Status

ASK_AGAIN_S = 0.5
"""The autopilot presses R2 this often while the controller stands instead of walking."""
LASTS_S = 2 * ASK_AGAIN_S
"""The controller gives a reason for standing only when it is asked to walk, so one counts for this long."""


class CautionLog:
    """Takes the status after each control step."""

    def __init__(self, control_period_s: float) -> None:
        self.present = ""
        """The reason that counts now, or an empty string."""
        self.refusal_s = 0.0
        """How long the robot has now been standing for want of sight."""
        self._period_s = control_period_s
        self._age_s = math.inf
        self._steps: Counter[str] = Counter()

    def add(self, status: Status | None) -> None:
        """Count one control step. Without a status there is nothing to count."""
        if status is None:
            return
        self._age_s = 0.0 if status.caution else self._age_s + self._period_s
        self.present = status.caution or (self.present if self._age_s < LASTS_S else "")
        if self.present:
            self._steps[self.present] += 1
        self.refusal_s = self.refusal_s + self._period_s if self.present and not status.is_walking else 0.0

    @property
    def longest(self) -> str:
        """The reason that counted for the most steps, or an empty string."""
        return max(self._steps, key=self._steps.__getitem__, default="")
