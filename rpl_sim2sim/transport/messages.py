"""What goes over DDS. Values are float32 as on the wire, and per-motor arrays are in Unitree's motor order."""

from __future__ import annotations

import enum
import zlib
from typing import Any, NamedTuple

import numpy as np

from rpl_sim2sim.robot.rotations import down_in_body

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
MOTOR_JOINTS = (
    *(f"{side}_{joint}_joint" for side in ("left", "right") for joint in _LEG),
    *(f"waist_{axis}_joint" for axis in ("yaw", "roll", "pitch")),
    *(f"{side}_{joint}_joint" for side in ("left", "right") for joint in _ARM),
)
DAMPING_NM_S_RAD = 2.0
ROBOT_VARIANT = 5
"""Unitree's `mode_machine` for the G1 with 29 joints, revision 1.0."""


class RobotState(NamedTuple):
    quat_wxyz: np.ndarray
    angular_velocity_b: np.ndarray
    joint_position_rad: np.ndarray
    joint_velocity_rad_s: np.ndarray

    @property
    def gravity_b(self) -> np.ndarray:
        """The world's down in the pelvis's frame."""
        return np.array(down_in_body(*self.quat_wxyz))

    @property
    def is_valid(self) -> bool:
        """Before any message has arrived, the binding reports zeros, which are no unit quaternion."""
        return bool(np.isfinite(np.concatenate(self)).all() and abs(np.linalg.norm(self.quat_wxyz) - 1) < 0.1)


class MotorCommand(NamedTuple):
    target_rad: np.ndarray
    kp: np.ndarray
    kd: np.ndarray

    @classmethod
    def damping(cls) -> MotorCommand:
        """The joints give way slowly."""
        zeros = np.zeros(len(MOTOR_JOINTS), np.float32)
        return cls(zeros, zeros, zeros + DAMPING_NM_S_RAD)

    @property
    def is_stiff(self) -> bool:
        return bool(self.kp.any())


class Button(enum.IntFlag):
    """Bits of Unitree's remote."""

    NONE = 0
    R1 = 1 << 0
    L1 = 1 << 1
    START = 1 << 2
    SELECT = 1 << 3
    R2 = 1 << 4
    A = 1 << 8
    B = 1 << 9
    X = 1 << 10
    Y = 1 << 11
    UP = 1 << 12
    RIGHT = 1 << 13
    DOWN = 1 << 14
    LEFT = 1 << 15


class Remote(NamedTuple):
    """Sticks run from -1 to 1, rightwards and upwards."""

    buttons: int = 0
    left_x: float = 0.0
    left_y: float = 0.0
    right_x: float = 0.0


def fingerprint(*messages: tuple[Any, ...]) -> int:
    """Equal for a message and for what comes out of DDS at the other end."""
    return zlib.crc32(np.hstack([field for message in messages for field in message]).astype(np.float32).tobytes())
