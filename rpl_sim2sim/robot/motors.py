"""The G1's motors and what they are told. Per-motor arrays are in Unitree's motor order, that of MOTOR_JOINTS."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
MOTOR_JOINTS = (
    *(f"{side}_{joint}_joint" for side in ("left", "right") for joint in _LEG),
    *(f"waist_{axis}_joint" for axis in ("yaw", "roll", "pitch")),
    *(f"{side}_{joint}_joint" for side in ("left", "right") for joint in _ARM),
)
DAMPING_NM_S_RAD = 8.0
"""As in unitree_rl_gym."""


class MotorCommand(NamedTuple):
    """Each motor applies `kp * (target_rad - angle) - kd * velocity`, in Nm."""

    target_rad: np.ndarray
    kp: np.ndarray
    kd: np.ndarray

    @classmethod
    def damping(cls) -> MotorCommand:
        """The command without stiffness, under which the joints give way slowly."""
        zeros = np.zeros(len(MOTOR_JOINTS), np.float32)
        return cls(zeros, zeros, zeros + DAMPING_NM_S_RAD)

    @property
    def is_stiff(self) -> bool:
        """Whether any motor pulls towards its target."""
        return bool(self.kp.any())
