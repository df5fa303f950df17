"""The errors of the IMU and the encoders. Unitree publishes no tolerances for the G1's, so the sizes are estimates."""

from __future__ import annotations

import mujoco
import numpy as np

from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.state import RobotState

ORIENTATION_BIAS_DEG = 1.0
GYRO_BIAS_RAD_S = 0.01
ENCODER_OFFSET_RAD = 0.01
"""This and the two biases are the largest that a trial draws, for each axis or joint."""
GYRO_NOISE_RAD_S = 0.01
"""A standard deviation. Unitree's MuJoCo model has 0.0005, which leaves nothing for vibration."""
JOINT_VELOCITY_NOISE_RAD_S = 0.1
"""A standard deviation."""


class StateErrors:
    """The biases that were drawn for one trial, and the noise of the present control step."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._bias_quat = np.empty(4)
        bias_deg = rng.uniform(-ORIENTATION_BIAS_DEG, ORIENTATION_BIAS_DEG, 3)
        mujoco.mju_euler2Quat(self._bias_quat, np.radians(bias_deg), "xyz")
        self._gyro_bias_rad_s = rng.uniform(-GYRO_BIAS_RAD_S, GYRO_BIAS_RAD_S, 3)
        self.encoder_offset_rad = rng.uniform(-ENCODER_OFFSET_RAD, ENCODER_OFFSET_RAD, len(MOTOR_JOINTS))
        self.draw_noise()

    def draw_noise(self) -> None:
        """Go on to the next control step."""
        self._gyro_error_rad_s = self._gyro_bias_rad_s + self._rng.normal(0, GYRO_NOISE_RAD_S, 3)
        self._velocity_error_rad_s = self._rng.normal(0, JOINT_VELOCITY_NOISE_RAD_S, len(MOTOR_JOINTS))

    def read(self, true: RobotState) -> RobotState:
        """What the sensors make of the true state."""
        quat_wxyz = np.empty(4)
        mujoco.mju_mulQuat(quat_wxyz, true.quat_wxyz, self._bias_quat)
        return RobotState(
            quat_wxyz,
            true.angular_velocity_b + self._gyro_error_rad_s,
            true.joint_position_rad + self.encoder_offset_rad,
            true.joint_velocity_rad_s + self._velocity_error_rad_s,
        )
