"""The robot's servos, and the physics that it trains in."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict

from rpl_training.config.values import Count, Name, NonNegative, Positive, Settings


@dataclass(frozen=True)
class Gains(Settings):
    """A PD servo."""

    kp: Positive
    """In Nm/rad."""
    kd: NonNegative
    """In Nm s/rad."""


_GAINS = {
    "hip": Gains(100.0, 2.0),
    "knee": Gains(150.0, 4.0),
    "ankle": Gains(40.0, 2.0),
    "waist_yaw": Gains(150.0, 4.0),
    # Gravity takes 30 Nm/rad or more off these two, more with a load.
    "waist_roll": Gains(120.0, 4.0),
    "waist_pitch": Gains(120.0, 4.0),
    "shoulder": Gains(40.0, 2.0),
    "elbow": Gains(40.0, 2.0),
    "wrist": Gains(20.0, 1.0),
}
# Wider than Holosoma's pose, so that the hands clear the thighs on stairs.
_ARMS_OUT_RAD = {"left_shoulder_roll_joint": 0.3, "right_shoulder_roll_joint": -0.3}


@dataclass(frozen=True)
class RobotConfig(Settings):
    """Gains, default pose and the meaning of an action."""

    gains: Dict[Name, Gains] = field(default_factory=_GAINS.copy)
    """By a part of the joint's name. Each joint matches exactly one."""
    default_pose_rad: Dict[Name, float] = field(default_factory=_ARMS_OUT_RAD.copy)
    """The joints whose default angle differs from that of Holosoma's G1."""
    start_height_m: Positive = 0.78
    """Of the pelvis, at the start of an episode."""
    action_scale_rad: Positive = 0.25
    """An action of 1 moves a joint's target this far."""
    action_limit: Positive = 10.0
    """Actions are cut at plus and minus this."""


@dataclass(frozen=True)
class PhysicsConfig(Settings):
    """Rates, the length of an episode, and the solver's buffers."""

    rate_hz: Count = 100
    """Physics steps a second."""
    steps_per_control: Count = 2
    """Physics steps in one control step."""
    episode_s: Positive = 24.0
    """The longest episode on a lane."""
    contacts_per_robot: Count = 16
    """Raise this and the constraints if training reports contact overflows."""
    constraints_per_robot: Count = 96

    @property
    def control_period_s(self) -> float:
        """The time from one action to the next."""
        return self.steps_per_control / self.rate_hz
