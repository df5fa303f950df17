"""Decides what the motors are told at each control step. It knows nothing of transports or clocks."""

from __future__ import annotations

import enum
from typing import Callable

import numpy as np

from rpl_sim2sim.inputs.operator import Intent, stick_velocity
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.policy.observation import DepthHistory, ProprioceptionHistory
from rpl_sim2sim.transport.messages import MOTOR_JOINTS, Button, MotorCommand, Remote, RobotState

RAMP_S = 1.0
STALE_DEPTH_S = 0.5
FALLEN_GRAVITY_Z = -0.5
"""Gravity in the pelvis's frame at 60 degrees of tilt."""


class Mode(enum.Enum):
    IDLE = "idle"
    """Nothing has been sent yet."""
    RAMPING = "ramping to the default pose"
    RUNNING = "running"
    DAMPING = "damping"


class Controller:
    """Start ramps to the default pose and then runs the network. R2 switches stand and walk. Select damps."""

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
        self._depth = DepthHistory(description.depth)
        self.mode = Mode.IDLE
        self.intent = Intent.at_rest(description)
        # A button that is down at launch is not a press.
        self._held = ~0

    def step(self, state: RobotState | None, remote: Remote) -> MotorCommand | None:
        """`state` is None when it has stopped arriving. Returns None while nothing may be sent."""
        self._depth.step(self._read_depth)
        pressed = 0
        if state is not None and state.is_valid:
            pressed, self._held = remote.buttons & ~self._held, remote.buttons
        else:
            self._held = ~0
        fault = self._fault(state, remote)
        active = self.mode in (Mode.RAMPING, Mode.RUNNING)
        if fault or state is None:
            if active:
                self._enter(Mode.DAMPING, fault)
            elif pressed & Button.START:
                self._say(f"not starting: {fault}")
        elif active:
            return self._ramp() if self.mode is Mode.RAMPING else self._run(state, remote, pressed)
        elif pressed & Button.START:
            self._start(state)
        return None if self.mode is Mode.IDLE else MotorCommand.damping()

    def _fault(self, state: RobotState | None, remote: Remote) -> str:
        if state is None:
            return "the robot's state has stopped arriving"
        if not state.is_valid or not np.isfinite(remote).all():
            return "the robot's state is not valid"
        if state.gravity_b[2] > FALLEN_GRAVITY_Z:
            return "the robot has fallen"
        if remote.buttons & Button.SELECT:
            return "Select was pressed"
        return "no depth frame has arrived" if self._depth.is_empty else ""

    def _enter(self, mode: Mode, reason: str = "") -> None:
        self.mode = mode
        self._say(f"{mode.value}: {reason}" if reason else mode.value)

    def _start(self, state: RobotState) -> None:
        self._ramp_from_rad, self._ramp_steps = state.joint_position_rad, 0
        self._history = ProprioceptionHistory(self._description)
        self._action = np.zeros(len(MOTOR_JOINTS))
        self.intent = Intent.at_rest(self._description)
        self._enter(Mode.RAMPING)

    def _ramp(self) -> MotorCommand:
        self._ramp_steps += 1
        share = min(self._ramp_steps * self._description.control_period_s / RAMP_S, 1.0)
        if share == 1:
            self._enter(Mode.RUNNING)
        target_rad = (1 - share) * self._ramp_from_rad + share * self._default_rad[self._joint_of_motor]
        return MotorCommand(target_rad, share * self._kp, self._kd)

    def _run(self, state: RobotState, remote: Remote, pressed: int) -> MotorCommand:
        description, intent = self._description, self.intent
        if pressed & Button.R2:
            intent.walking = not intent.walking
            self._say("walking" if intent.walking else "standing")
        if intent.walking and self._depth.age_steps * description.control_period_s > STALE_DEPTH_S:
            intent.walking = False
            self._say("standing: depth frames have stopped arriving")
        intent.velocity = stick_velocity(remote, description) * intent.walking

        history = self._history.add(state, intent, self._action)
        action = self._network.act((history, self._depth.frames, intent.velocity[:2]))
        if not np.isfinite(action).all():
            self._enter(Mode.DAMPING, "the network's output is not finite")
            return MotorCommand.damping()
        self._action = action.clip(-description.action_limit, description.action_limit)
        reference_rad = self._default_rad.copy()
        reference_rad[self._commanded_joints] = np.concatenate([intent.waist_rad, intent.arms_rad])
        target_rad = reference_rad + description.action_scale_rad * self._action
        return MotorCommand(target_rad[self._joint_of_motor], self._kp, self._kd)
