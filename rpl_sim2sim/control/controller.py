"""Decides what the motors are told at each control step. It knows nothing of transports, devices or clocks."""

from __future__ import annotations

import enum
from typing import Callable

import numpy as np

from rpl_sim2sim.inputs.operator import Input, Operator
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.policy.observation import DepthHistory, ProprioceptionHistory
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.remote import Button
from rpl_sim2sim.robot.state import RobotState

RAMP_S = 1.0
STALE_DEPTH_S = 0.3
FALLEN_GRAVITY_Z = -0.5
"""Gravity in the pelvis's frame at 60 degrees of tilt."""
ALL_BUTTONS = ~0


class Mode(enum.Enum):
    IDLE = "idle"
    """Nothing has been sent yet."""
    RAMPING = "ramping to the default pose"
    RUNNING = "running"
    DAMPING = "damping"


class Controller:
    """Start ramps to the default pose and then runs the network. Any fault damps, until the next Start."""

    def __init__(
        self, network: Network, read_depth: Callable[[], np.ndarray | None], say: Callable[[str], None]
    ) -> None:
        self._network, self._read_depth, self._say = network, read_depth, say
        self._description = description = network.description
        joints, names = description.joints, [joint.name for joint in description.joints]
        self._joint_of_motor = [names.index(name) for name in MOTOR_JOINTS]
        self._commanded_joints = [names.index(name) for name in (*description.waist_joints, *description.arm_joints)]
        self._default_rad, kp, kd = np.transpose([(joint.default_rad, joint.kp, joint.kd) for joint in joints])
        self._kp, self._kd = kp[self._joint_of_motor], kd[self._joint_of_motor]
        self.depth = DepthHistory(description.depth)
        self.mode = Mode.IDLE
        self.operator = Operator(description, say)
        # A button that is down at launch is not a press.
        self._held = ALL_BUTTONS
        self._last_fault = ""

    def step(self, state: RobotState, controls: Input, link_fault: str = "") -> MotorCommand | None:
        """Returns None while nothing may be sent."""
        self.depth.step(self._read_depth)
        buttons = controls.remote.buttons
        pressed, self._held = buttons & ~self._held, buttons
        fault = link_fault or self._fault(state, controls)
        # Nor is one that is down when a robot appears: its remote arrives with it.
        start = pressed & Button.START and not self._last_fault
        self._last_fault = fault
        if self.mode in (Mode.RAMPING, Mode.RUNNING):
            if not fault:
                return self._ramp() if self.mode is Mode.RAMPING else self._run(state, controls, pressed)
            self._damp(fault)
        elif pressed & Button.START and (fault or self._depth_fault):
            self._say(f"not starting: {fault or self._depth_fault}")
        elif start:
            self._start(state)
            return self._ramp()
        return None if self.mode is Mode.IDLE else MotorCommand.damping()

    def _fault(self, state: RobotState, controls: Input) -> str:
        if not state.is_valid or not np.isfinite(controls.remote).all():
            return "the robot's state is not valid"
        if state.gravity_b[2] > FALLEN_GRAVITY_Z:
            return "the robot has fallen"
        return "the operator asked for it" if controls.remote.buttons & Button.SELECT else ""

    @property
    def _depth_fault(self) -> str:
        if self.depth.is_empty or self.depth.age_steps * self._description.control_period_s > STALE_DEPTH_S:
            if self.depth.last_was_blank:
                return "depth frames are empty"
            return f"no depth frames are arriving from {', '.join(c.name for c in self._description.cameras)}"
        return ""

    def _enter(self, mode: Mode, reason: str = "") -> None:
        self.mode = mode
        self._say(f"{mode.value}: {reason}" if reason else mode.value)

    def _damp(self, reason: str) -> None:
        self.operator = Operator(self._description, self._say)
        self._enter(Mode.DAMPING, reason)

    def _start(self, state: RobotState) -> None:
        self._ramp_from_rad, self._ramp_steps = state.joint_position_rad, 0
        self._history = ProprioceptionHistory(self._description)
        self._action = np.zeros(len(MOTOR_JOINTS))
        self._enter(Mode.RAMPING)

    def _ramp(self) -> MotorCommand:
        self._ramp_steps += 1
        share = min(self._ramp_steps * self._description.control_period_s / RAMP_S, 1.0)
        if share == 1:
            self._enter(Mode.RUNNING)
        target_rad = (1 - share) * self._ramp_from_rad + share * self._default_rad[self._joint_of_motor]
        return MotorCommand(target_rad, share * self._kp, self._kd)

    def _run(self, state: RobotState, controls: Input, pressed: int) -> MotorCommand:
        self.operator.update(controls, pressed, self._depth_fault)
        description, intent = self._description, self.operator.intent
        history = self._history.add(state, intent, self._action)
        action = self._network.act((history, self.depth.frames, intent.velocity[:2]))
        if not np.isfinite(action).all():
            self._damp("the network's output is not finite")
            return MotorCommand.damping()
        self._action = action.clip(-description.action_limit, description.action_limit)
        reference_rad = self._default_rad.copy()
        reference_rad[self._commanded_joints] = np.concatenate([intent.waist_rad, intent.arms_rad])
        target_rad = reference_rad + description.action_scale_rad * self._action
        return MotorCommand(target_rad[self._joint_of_motor], self._kp, self._kd)
