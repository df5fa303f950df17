"""What the robot measures of itself."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rpl_sim2sim.robot.rotations import down_in_body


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
