"""Ways in which the simulated robot and its world can be made harder than nominal."""

from __future__ import annotations

from dataclasses import dataclass

from rpl_sim2sim.errors import InputError, require_within

PUSH_INTERVAL_S = 3.0
CONDITION_LIMITS = {
    "payload_kg": (0, 20),
    "friction": (0.05, 2),
    "action_delay_s": (0, 1),
    "motor_strength": (0.1, 2),
    "camera_error_deg": (-20, 20),
    "push_m_s": (0, 3),
}


@dataclass(frozen=True)
class Conditions:
    """The defaults are nominal. A value outside CONDITION_LIMITS raises InputError."""

    payload_kg: float = 0.0
    """Mass that is split between the palms."""
    friction: float = 0.8
    """The coefficient between the robot and the course."""
    action_delay_s: float = 0.0
    """How long a command takes to reach the motors."""
    motor_strength: float = 1.0
    """Scales torques and their limits."""
    camera_error_deg: float = 0.0
    """Every camera points this much further down than the policy was told."""
    push_m_s: float = 0.0
    """The pelvis's velocity jumps by this much at each `push`, which a trial makes every PUSH_INTERVAL_S."""
    blind: bool = False
    """The policy gets a constant depth image."""

    def __post_init__(self) -> None:
        for name, limits in CONDITION_LIMITS.items():
            require_within(name, getattr(self, name), *limits)
        if self.blind and self.camera_error_deg:
            raise InputError("a camera error would do nothing to a blind robot")


NOMINAL = Conditions()
