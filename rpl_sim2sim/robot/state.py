"""What the robot measures of itself."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.rotations import down_in_body

FIELD_SIZES = (4, 3, len(MOTOR_JOINTS), len(MOTOR_JOINTS))
QUATERNION_TOLERANCE = 0.1


class RobotState(NamedTuple):
    """The pelvis's IMU and the encoders. Per-joint arrays are in Unitree's motor order."""

    quat_wxyz: np.ndarray
    """The pelvis's orientation in a world whose z is up. Its yaw does not matter."""
    angular_velocity_b: np.ndarray
    """The gyro: rad/s in the pelvis's frame."""
    joint_position_rad: np.ndarray
    joint_velocity_rad_s: np.ndarray

    @property
    def gravity_b(self) -> np.ndarray:
        """The world's down in the pelvis's frame."""
        return np.array(down_in_body(*self.quat_wxyz))

    @property
    def is_valid(self) -> bool:
        """Whether all is finite and the quaternion is a unit one. Before its first message, a link reports zeros."""
        return bool(np.isfinite(np.concatenate(self)).all()) and self._has_unit_quaternion

    @property
    def _has_unit_quaternion(self) -> bool:
        return abs(math.hypot(*self.quat_wxyz) - 1) < QUATERNION_TOLERANCE

    def checked(self) -> RobotState:
        """This state with arrays for fields, whatever sequences it has. Raises InputError unless it is valid."""
        state = RobotState(*map(np.asarray, self))
        for name, values, size in zip(state._fields, state, FIELD_SIZES):
            if values.shape != (size,) or values.dtype.kind not in "fi":
                raise InputError(f"the state's {name} needs {size} numbers, got {values.shape} of {values.dtype}")
        if state.is_valid:
            return state
        for name, values in zip(state._fields, state):
            if not np.isfinite(values).all():
                raise InputError(f"the state's {name} is not finite: {values.tolist()}")
        raise InputError(f"the state's quat_wxyz is not a unit quaternion: {state.quat_wxyz.tolist()}")
