"""Decides what the motors are told at each control step. It knows nothing of transports, devices or clocks."""

from __future__ import annotations

import enum
from typing import Callable

import numpy as np

from rpl_sim2sim.errors import OutputError
from rpl_sim2sim.inputs.operator import Input, Operator
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Button
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import NO_TELEMETRY, Telemetry

RAMP_S = 1.0
FALLEN_GRAVITY_Z = -0.5
"""Gravity in the pelvis's frame at 60 degrees of tilt."""
ALL_BUTTONS = ~0


class Mode(enum.Enum):
    """What the controller is doing. The values are what the operator is told."""

    IDLE = "idle"
    """Nothing has been sent yet."""
    RAMPING = "ramping to the default pose"
    RUNNING = "running"
    DAMPING = "damping"


class Controller:
    """Start ramps to the default pose and then runs the policy. Any fault damps, until the next Start."""

    def __init__(self, policy: Policy, say: Callable[[str], None]) -> None:
        """Resets `policy` and takes it over. `say` gets a line for the operator whenever something changes."""
        self.policy = policy
        self._say = say
        self.reset()

    def reset(self) -> None:
        """Forget all, as at launch. This is for simulators: an idle controller sends nothing, not even damping."""
        self.policy.reset()
        self.mode = Mode.IDLE
        self.operator = Operator(self.policy.description, self._say)
        self.telemetry = NO_TELEMETRY
        """What the robot reported with the last step's state."""
        # A button that is down at launch is not a press.
        self._held = ALL_BUTTONS
        self._last_fault = ""

    def step(
        self,
        state: RobotState,
        depth_m: np.ndarray | None,
        controls: Input,
        link_fault: str = "",
        telemetry: Telemetry = NO_TELEMETRY,
    ) -> MotorCommand | None:
        """The command for one control period, or None while nothing may be sent.

        `depth_m` is None unless a new frame has come. `link_fault` is the transport's reason to damp, if it has one.
        """
        self.telemetry = telemetry
        self.policy.see(depth_m)
        pressed = controls.remote.buttons & ~self._held
        self._held = controls.remote.buttons
        fault = link_fault or self._fault(state, controls)
        # A button that is down when a robot appears is no press either: its remote arrives with it.
        may_start = not self._last_fault
        self._last_fault = fault

        if self.mode in (Mode.RAMPING, Mode.RUNNING):
            if fault:
                return self._damp(fault)
            return self._ramp() if self.mode is Mode.RAMPING else self._run(state, controls, pressed)
        if pressed & Button.START:
            if objection := fault or self.policy.depth_fault:
                self._say(f"not starting: {objection}")
            elif may_start:
                return self._start(state)
        return None if self.mode is Mode.IDLE else MotorCommand.damping()

    def _fault(self, state: RobotState, controls: Input) -> str:
        if not state.is_valid or not np.isfinite(controls.remote).all():
            return "the robot's state is not valid"
        if state.gravity_b[2] > FALLEN_GRAVITY_Z:
            return "the robot has fallen"
        return "the operator asked for it" if controls.remote.buttons & Button.SELECT else ""

    def _enter(self, mode: Mode, reason: str = "") -> None:
        self.mode = mode
        self._say(f"{mode.value}: {reason}" if reason else mode.value)

    def _damp(self, reason: str) -> MotorCommand:
        """Nothing of the run that ends here reaches the next."""
        self.policy.reset(keep_depth=True)
        self.operator = Operator(self.policy.description, self._say)
        self._enter(Mode.DAMPING, reason)
        return MotorCommand.damping()

    def _start(self, state: RobotState) -> MotorCommand:
        self._ramp_from_rad = state.joint_position_rad
        self._ramp_steps = 0
        self._enter(Mode.RAMPING)
        return self._ramp()

    def _ramp(self) -> MotorCommand:
        self._ramp_steps += 1
        share = min(self._ramp_steps * self.policy.description.control_period_s / RAMP_S, 1.0)
        if share == 1:
            self._enter(Mode.RUNNING)
        goal = self.policy.default_pose
        target_rad = (1 - share) * self._ramp_from_rad + share * goal.target_rad
        return MotorCommand(target_rad, share * goal.kp, goal.kd)

    def _run(self, state: RobotState, controls: Input, pressed: int) -> MotorCommand:
        command = self.operator.update(controls, pressed, objection=self.policy.depth_fault)
        last_caution = self.policy.caution
        try:
            motor_command = self.policy.act(state, command)
        except OutputError as error:
            return self._damp(str(error))
        if self.policy.caution != last_caution and (self.policy.caution or self.policy.intent.walking):
            self._say(self.policy.caution or "walking as commanded")
        # When the way clears, the robot must not set off unasked. A program's next command is such a request.
        if self.policy.is_stopped_by_sight and controls.command is None:
            self.operator.walking = False
        return motor_command
