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
FOLLOWING_S = 0.5
"""Whether a motor is limp is judged over this long."""
LEAST_DEMAND_SHARE = 0.1
"""Of a motor's torque limit. Under a smaller mean demand, friction and noise hide whether it follows."""
LIMP_SHARE = 0.15
"""A motor that reports less than this share of the torque asked of it is limp."""
STILL_S = 0.4
STILL_RAD = 1e-3
STILL_TARGET_RAD = 0.3
"""A joint away from its end stops is nudged if it moves less than STILL_RAD while its target moves by this much."""
END_STOP_RAD = 0.05
NUDGE_NM = 20.0
"""Far more than dry friction, since an ankle must also tip a foot that bears the robot's weight."""
NUDGE_SHARE = 0.4
"""Of a motor's torque limit. A small motor is nudged by no more than this."""
NUDGE_S = 0.06
"""How long a nudge lasts in each direction."""
ANSWERING_S = 0.04
"""How long an answer is waited for after that."""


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


class StuckWatch:
    """Finds a joint that has seized, or whose encoder is frozen.

    Watching alone cannot tell. A policy sets torques through its targets, and while they match a joint's load to within
    its dry friction, a sound joint is still too. So a still joint is nudged each way, which its load will not match.
    """

    def __init__(self, joints: Sequence[Joint], period_s: float) -> None:
        self.stuck_motor: int | None = None
        """The first motor that has not answered a nudge. None is nudged after that."""
        self._low_rad, self._high_rad = np.transpose([joint.range_rad for joint in joints])
        self._rows: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=max(round(STILL_S / period_s), 2))
        nudge_steps, answering_steps = (round(time_s / period_s) or 1 for time_s in (NUDGE_S, ANSWERING_S))
        self._directions = np.repeat([1.0, -1.0, 0.0], [nudge_steps, nudge_steps, answering_steps])
        self._nudge_nm = [min(NUDGE_NM, NUDGE_SHARE * joint.torque_limit_nm) for joint in joints]
        self._suspect = 0
        self._still_at_rad = 0.0
        self._pending_nm: deque[float] = deque()
        """What is left of the suspect's nudge, from this step on."""

    def step(self, angles_rad: np.ndarray, targets_rad: np.ndarray) -> None:
        """Take in the joints' angles, and the targets that they were last sent."""
        if self.stuck_motor is not None:
            return
        self._rows.append((angles_rad, targets_rad))
        if self._pending_nm:
            self._pending_nm.popleft()
            if abs(angles_rad[self._suspect] - self._still_at_rad) >= STILL_RAD:
                self._pending_nm.clear()
            elif not self._pending_nm:
                self.stuck_motor = self._suspect
        elif len(self._rows) == self._rows.maxlen:
            moved_rad, asked_rad = np.ptp(np.array(self._rows), axis=0)
            is_free = (angles_rad > self._low_rad + END_STOP_RAD) & (angles_rad < self._high_rad - END_STOP_RAD)
            is_suspect = is_free & (moved_rad < STILL_RAD) & (asked_rad > STILL_TARGET_RAD)
            if is_suspect.any():
                self._suspect = motor = int(is_suspect.argmax())
                self._still_at_rad = angles_rad[motor]
                # The nudge first eases the motor's effort, so a sound joint is seldom pushed harder than it was.
                easing = -1 if targets_rad[motor] > angles_rad[motor] else 1
                self._pending_nm.extend(easing * self._nudge_nm[motor] * self._directions)

    def nudged(self, command: MotorCommand) -> MotorCommand:
        """The command to send in this step in place of the policy's. It is the same unless a joint is in doubt."""
        if not self._pending_nm or not command.kp[self._suspect]:
            return command
        target_rad = command.target_rad.copy()
        target_rad[self._suspect] += self._pending_nm[0] / command.kp[self._suspect]
        return command._replace(target_rad=target_rad)


class FollowingWatch:
    """Finds a motor that is limp, or whose joint or encoder is stuck."""

    def __init__(self, joints: Sequence[Joint], period_s: float) -> None:
        self._stuck = StuckWatch(joints, period_s)
        self._limit_nm = np.array([joint.torque_limit_nm for joint in joints])
        self._rows: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=round(FOLLOWING_S / period_s))
        self._steps = 0

    def judge(self, state: RobotState, torque_nm: np.ndarray, command: MotorCommand) -> str:
        """Take in what has come of the last command, and name a motor that does not follow."""
        angles_rad = state.joint_position_rad
        demand_nm = command.kp * (command.target_rad - angles_rad) - command.kd * state.joint_velocity_rad_s
        self._rows.append((demand_nm, torque_nm))
        self._steps += 1
        self._stuck.step(angles_rad, command.target_rad)
        for motor, symptom in ((self._limp_motor(), "gives no torque"), (self._stuck.stuck_motor, "does not move")):
            if motor is not None:
                return f"{MOTOR_JOINTS[motor]} does not follow its commands: it {symptom}"
        return ""

    def nudged(self, command: MotorCommand) -> MotorCommand:
        """Every command must pass through here after `judge`, or a still joint is taken for stuck untried."""
        return self._stuck.nudged(command)

    def _limp_motor(self) -> int | None:
        # Judging at every fifth step is soon enough.
        if len(self._rows) != self._rows.maxlen or self._steps % 5:
            return None
        demands_nm, torques_nm = np.array(self._rows).transpose(1, 0, 2)
        asked_nm = np.minimum(np.abs(demands_nm), self._limit_nm).mean(axis=0)
        given_nm = np.abs(torques_nm).mean(axis=0)
        # A source that reports no torque at all gives NaN or zeros.
        is_limp = (asked_nm > LEAST_DEMAND_SHARE * self._limit_nm) & (given_nm < LIMP_SHARE * asked_nm) & given_nm.any()
        return int(is_limp.argmax()) if is_limp.any() else None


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
