"""What the policy is asked to do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rpl_sim2sim.policy.description import PolicyDescription

VELOCITY = ("forward_m_s", "leftward_m_s", "yaw_rate_rad_s")
HEIGHT, WAIST = "base_height_m", ("waist_yaw_rad", "waist_roll_rad", "waist_pitch_rad")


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
        parts = (description.waist_joints, description.arm_joints)
        waist, arms = (np.array([default_rad[name] for name in part]) for part in parts)
        return cls(False, np.zeros(3), description.walking_height_m, waist, arms)
