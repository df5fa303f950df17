"""What the operator asks for, and how the remote's sticks map to it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.transport.messages import Remote

FULL_STICK = 1.0
"""In m/s, and in rad/s for turning."""


@dataclass
class Intent:
    walking: bool
    velocity: np.ndarray
    """Forward and leftward in m/s, then the yaw rate in rad/s."""
    base_height_m: float
    waist_rad: np.ndarray
    arms_rad: np.ndarray

    @classmethod
    def at_rest(cls, description: PolicyDescription) -> Intent:
        default_rad = {joint.name: joint.default_rad for joint in description.joints}
        waist, arms = (
            np.array([default_rad[n] for n in part]) for part in (description.waist_joints, description.arm_joints)
        )
        return cls(False, np.zeros(3), description.walking_height_m, waist, arms)


def stick_velocity(remote: Remote, description: PolicyDescription) -> np.ndarray:
    """Limited to what the policy was trained for."""
    ranges = [description.command_ranges[name] for name in ("forward_m_s", "leftward_m_s", "yaw_rate_rad_s")]
    return np.clip(FULL_STICK * np.array([remote.left_y, -remote.left_x, -remote.right_x]), *np.transpose(ranges))


def sticks_for(forward_m_s: float, leftward_m_s: float, yaw_rate_rad_s: float, buttons: int = 0) -> Remote:
    return Remote(buttons, *np.clip(np.array([-leftward_m_s, forward_m_s, -yaw_rate_rad_s]) / FULL_STICK, -1, 1))
