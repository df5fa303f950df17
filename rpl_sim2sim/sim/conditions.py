"""Ways in which the simulated robot and its world can be made harder than nominal."""

from __future__ import annotations

from dataclasses import dataclass

PUSH_INTERVAL_S = 3.0


@dataclass(frozen=True)
class Conditions:
    payload_kg: float = 0.0
    friction: float = 0.8
    action_delay_s: float = 0.0
    motor_strength: float = 1.0
    """Scales torques and their limits."""
    camera_error_deg: float = 0.0
    """Every camera points this much further down than the policy was told."""
    push_m_s: float = 0.0
    """The pelvis's velocity jumps by this much in a random horizontal direction, every PUSH_INTERVAL_S of a trial."""
    blind: bool = False


NOMINAL = Conditions()
