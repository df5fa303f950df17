"""A reason for the operator that is steady enough to be printed whenever it changes."""

from __future__ import annotations

NOTICE_S = 1.0
"""A reason stands for at least this long after it was last given."""


class Notice:
    """Is given the reason, or an empty string, at each control step."""

    def __init__(self, control_period_s: float) -> None:
        self.text = ""
        self._least_steps = round(NOTICE_S / control_period_s)
        self._steps_since_reason = 0

    def step(self, reason: str) -> None:
        """Let one control period pass."""
        self._steps_since_reason += 1
        if reason == self.text or not self.text or self._steps_since_reason >= self._least_steps:
            self.text = reason
            self._steps_since_reason = 0

    def clear(self) -> None:
        """Withdraw the reason at once."""
        self.text = ""
