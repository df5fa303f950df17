"""MuJoCo and the controller in one process."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from rpl_sim2sim.control.controller import Controller, Mode
from rpl_sim2sim.control.recorder import Recorder
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.policy.command import Command
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.sim.conditions import NOMINAL, Conditions
from rpl_sim2sim.sim.faults import Fault, Signals
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.snapshot import Snapshot


class Session(Simulation):
    """A G1 on a course, run by the same controller as a real one. It needs neither DDS nor shared memory.

    Messages are rounded to float32 as on the wire, so a session walks exactly as the two processes do in lockstep.
    """

    def __init__(
        self,
        policy: Policy | str | Path = "fast",
        course: Course | str | Path = "gentle",
        conditions: Conditions = NOMINAL,
        record: str | Path | None = None,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`policy` and `course` are shipped names, files or opened ones. A policy can serve one session at a time.

        `record` names a new file for a recording, which `close` completes. `say` gets the controller's messages.
        """
        self.policy = policy if isinstance(policy, Policy) else Policy(policy)
        course = course if isinstance(course, Course) else load_course(str(course))
        super().__init__(self.policy.description, course, conditions)
        self._controller = Controller(self.policy, say)
        self._recorder: Recorder | None = None
        if record is not None:
            self._recorder = self._resources.enter_context(closing(Recorder(Path(record), self.description)))
        self._recorded_steps = 0
        self.fault: Fault | None = None
        """Stands between the robot and the controller, until the next `reset`."""
        self._held_arms_rad: dict[str, float] = {}

    def reset(
        self, direction: str = "forward", offset: Sequence[float] = (0.0, 0.0, 0.0), seed: int | Sequence[int] = 0
    ) -> Snapshot:
        """Bring the robot to stand at the start, with its arms in the conditions' pose. See `Simulation.reset`."""
        snapshot = super().reset(direction, offset, seed)
        if self.conditions.arm_pose != "rest":
            self._held_arms_rad = dict(zip(self.description.arm_joints, self.policy.intent.arms_rad.tolist()))
        return snapshot

    def step(self, controls: Command | Remote | Input, with_samples: bool = False) -> Snapshot:
        """Let one control period pass, under a program's command or an operator's controls.

        `with_samples` adds the contacts and loads of each physics step to the snapshot.
        """
        controls = self._with_arm_pose(self._as_input(controls))
        exposure = self._arriving_frame()
        depth_m = None if exposure is None else self._develop(exposure)
        state = RobotState(*map(_as_on_the_wire, self._measured_state))
        command = self._control(Signals(state, depth_m, controls, self._telemetry))
        self._status = Status.of(self._controller)
        if command is not None:
            self._command = MotorCommand(*map(_as_on_the_wire, command))
        if self._recorder is not None:
            time_s = self._recorded_steps * self.description.control_period_s
            self._recorder.add(time_s, state, command, self._controller)
            self._recorded_steps += 1
        return self._finish_step(with_samples, mode=self._controller.mode, intent=self.policy.intent)

    def _control(self, sent: Signals) -> MotorCommand | None:
        signals = sent if self.fault is None else self.fault.tamper(sent)
        if signals is None:
            return None
        command = self._controller.step(signals.state, signals.depth_m, signals.controls, telemetry=signals.telemetry)
        return command if self.fault is None or command is None else self.fault.obeyed(command)

    def _as_input(self, controls: Command | Remote | Input) -> Input:
        if isinstance(controls, Input):
            return controls
        if isinstance(controls, Remote):
            return Input(Remote(int(controls.buttons), *_as_on_the_wire(np.array(controls[1:])).tolist()))
        if not isinstance(controls, Command):
            raise InputError(f"a step needs a Command, a Remote or an Input; got {controls!r}")
        if self._controller.mode is Mode.IDLE:
            raise InputError("the robot has not been started: call reset() before giving it a command")
        return Input(command=controls)

    def _with_arm_pose(self, controls: Input) -> Input:
        """The arms keep the conditions' pose, as far as a program's command leaves them alone."""
        command = controls.command
        if command is not None and self._held_arms_rad:
            command = replace(command, arms_rad={**self._held_arms_rad, **command.arms_rad})
        return replace(controls, remote=self._with_arm_button(controls.remote), command=command)

    def _rewind(self) -> None:
        self._controller.reset()
        self.fault = None
        self._command = MotorCommand.damping()
        self._held_arms_rad = {}


def _as_on_the_wire(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)
