"""Watches the robot's sensors, motors and battery, and names what is wrong. The supervisor decides what to do."""

from __future__ import annotations

from collections import deque
from typing import Callable, Sequence

import numpy as np

from rpl_sim2sim.policy.description import Joint
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import Telemetry
from rpl_sim2sim.robot.waist import locked_motors

CASING_LIMIT_C = 85.0
WINDING_LIMIT_C = 120.0
BATTERY_LIMIT_PERCENT = 20.0
"""This and the two above are where unitree_sdk2's terminations.hpp advises going passive."""
WARNING_MARGIN = 10.0
"""How far before each limit the warning comes, in degrees or in percent."""
WARNING_INTERVAL_S = 30.0
FROZEN_S = 0.14
"""A sensor that has not changed for this long, while the other has, is frozen."""
FAR_OUTSIDE_RAD = 0.35
LIMP_S = 0.5
"""Whether a motor is limp is judged over this long."""
LEAST_DEMAND_SHARE = 0.1
"""Of a motor's torque limit. Under a smaller mean demand, friction and noise hide whether it follows."""
LIMP_SHARE = 0.15
"""A motor that reports less than this share of the torque asked of it is limp."""
STUCK_S = 1.5
"""Whether a joint is stuck is judged over this long. Friction can hold a sound one still for a whole stride."""
STUCK_RAD = 1e-3
STUCK_TARGET_RAD = 0.3
"""A joint is stuck if it moves less than STUCK_RAD, away from its end stops, while its target moves by this much."""
END_STOP_RAD = 0.05
ANSWERING_S = 0.1
"""A sound joint may take this long to answer a new target, as in the first step after a stand."""


class SensorWatch:
    """Tells whether a state can be acted on."""

    def __init__(self, joints: Sequence[Joint], period_s: float) -> None:
        self.frozen = ""
        """Names the sensor that has been frozen for FROZEN_S, if one has."""
        self._low_rad, self._high_rad = np.transpose([joint.range_rad for joint in joints])
        self._frozen_steps = round(FROZEN_S / period_s)
        self._last = (b"", b"")
        self._imu_steps = 0
        self._encoder_steps = 0

    def judge(self, state: RobotState) -> str:
        """Take in the next state, and say why the policy must not be given it. A frozen sensor goes to `frozen`."""
        if not state.is_valid:
            return "the robot's state is not valid"
        readings = (np.concatenate(state[:2]).tobytes(), np.concatenate(state[2:]).tobytes())
        if readings != self._last:
            self._imu_steps = self._imu_steps + 1 if readings[0] == self._last[0] else 0
            self._encoder_steps = self._encoder_steps + 1 if readings[1] == self._last[1] else 0
            self._last = readings
        self.frozen = ""
        if max(self._imu_steps, self._encoder_steps) >= self._frozen_steps:
            self.frozen = "the IMU is frozen" if self._imu_steps else "the encoders are frozen"
        angles_rad = state.joint_position_rad
        outside_rad = np.maximum(self._low_rad - angles_rad, angles_rad - self._high_rad)
        worst = outside_rad.argmax()
        if outside_rad[worst] > FAR_OUTSIDE_RAD:
            return f"{MOTOR_JOINTS[worst]} reads {angles_rad[worst]:.2f} rad, far outside its range"
        return ""


class FollowingWatch:
    """Finds a motor that is limp, or whose joint or encoder is stuck."""

    def __init__(self, joints: Sequence[Joint], period_s: float) -> None:
        self._low_rad, self._high_rad = np.transpose([joint.range_rad for joint in joints])
        self._limit_nm = np.array([joint.torque_limit_nm for joint in joints])
        self._torque_rows: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=round(LIMP_S / period_s))
        self._angle_rows: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=round(STUCK_S / period_s))
        self._unanswered_rows = round(ANSWERING_S / period_s) or 1
        self._steps = 0

    def judge(self, state: RobotState, torque_nm: np.ndarray, command: MotorCommand) -> str:
        """Take in what has come of the last command, and name a motor that does not follow."""
        angles_rad = state.joint_position_rad
        demand_nm = command.kp * (command.target_rad - angles_rad) - command.kd * state.joint_velocity_rad_s
        self._torque_rows.append((demand_nm, torque_nm))
        self._angle_rows.append((angles_rad, command.target_rad))
        self._steps += 1
        # Judging at every fifth step is soon enough.
        if self._steps % 5:
            return ""
        for rows, find_faulty, symptom in (
            (self._torque_rows, self._is_limp, "gives no torque"),
            (self._angle_rows, self._is_stuck, "does not move"),
        ):
            if len(rows) == rows.maxlen and (is_faulty := find_faulty(*np.array(rows).transpose(1, 0, 2))).any():
                return f"{MOTOR_JOINTS[is_faulty.argmax()]} does not follow its commands: it {symptom}"
        return ""

    def _is_limp(self, demands_nm: np.ndarray, torques_nm: np.ndarray) -> np.ndarray:
        asked_nm = np.minimum(np.abs(demands_nm), self._limit_nm).mean(axis=0)
        given_nm = np.abs(torques_nm).mean(axis=0)
        # A source that reports no torque at all gives NaN or zeros.
        return (asked_nm > LEAST_DEMAND_SHARE * self._limit_nm) & (given_nm < LIMP_SHARE * asked_nm) & given_nm.any()

    def _is_stuck(self, angles_rad: np.ndarray, targets_rad: np.ndarray) -> np.ndarray:
        is_free = (angles_rad[-1] > self._low_rad + END_STOP_RAD) & (angles_rad[-1] < self._high_rad - END_STOP_RAD)
        asked_rad = np.ptp(targets_rad[: -self._unanswered_rows], axis=0)
        return is_free & (np.ptp(angles_rad, axis=0) < STUCK_RAD) & (asked_rad > STUCK_TARGET_RAD)


def motor_trouble(telemetry: Telemetry, margin: float = 0.0) -> str:
    """Names a motor that reports a fault, or is within `margin` degrees of a limit. Otherwise an empty string."""
    is_free = ~locked_motors(telemetry.mode_machine)
    for motor in np.flatnonzero(is_free & (telemetry.fault_bits > 0)):
        return f"{MOTOR_JOINTS[motor]} reports fault {int(telemetry.fault_bits[motor]):#x}"
    parts = (("casing", telemetry.casing_c, CASING_LIMIT_C), ("winding", telemetry.winding_c, WINDING_LIMIT_C))
    for part, temperatures_c, limit_c in parts:
        is_hot = is_free & (temperatures_c > limit_c - margin)
        if is_hot.any():
            motor = np.where(is_hot, temperatures_c, 0).argmax()
            return f"{MOTOR_JOINTS[motor]}'s {part} is at {temperatures_c[motor]:.0f} C, and its limit is {limit_c:g}"
    return ""


def battery_trouble(telemetry: Telemetry, margin: float = 0.0) -> str:
    """Says so if the battery is within `margin` percent of its limit. Otherwise an empty string."""
    if telemetry.battery_percent < BATTERY_LIMIT_PERCENT + margin:
        return f"the battery is at {telemetry.battery_percent:.0f}%, and its limit is {BATTERY_LIMIT_PERCENT:g}%"
    return ""


class LimitWatch:
    """Warns as motors and battery near their limits, and tells when one is passed."""

    def __init__(self, period_s: float, say: Callable[[str], None]) -> None:
        self.passed = ""
        """The limit that is passed. It must be so in two looks running, so that one bad reading does nothing."""
        self._say = say
        self._look_steps = round(0.1 / period_s) or 1
        self._warning_steps = round(WARNING_INTERVAL_S / period_s)
        self._steps = 0
        self._was_passed = False
        self._next_warning_step = {motor_trouble: 0, battery_trouble: 0}

    def step(self, telemetry: Telemetry) -> None:
        """Let one control period pass."""
        self._steps += 1
        if self._steps % self._look_steps:
            return
        passed = ""
        for trouble, due_step in self._next_warning_step.items():
            if warning := trouble(telemetry, WARNING_MARGIN):
                passed = passed or trouble(telemetry)
                if self._steps >= due_step:
                    self._say(f"warning: {warning}")
                    self._next_warning_step[trouble] = self._steps + self._warning_steps
        self.passed = passed if self._was_passed else ""
        self._was_passed = bool(passed)
