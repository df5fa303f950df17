"""MuJoCo and the controller in one process."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Callable

import numpy as np

from rpl_sim2sim.control.controller import Controller, Mode
from rpl_sim2sim.control.recorder import Recorder
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.course.sections import Course
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.policy.command import Command
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.sim.conditions import NOMINAL, Conditions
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
        self._say = say
        self._recorder: Recorder | None = None
        if record is not None:
            self._recorder = self._resources.enter_context(closing(Recorder(Path(record), self.description)))
        self._recorded_steps = 0
        self._rewind()

    def step(self, controls: Command | Remote | Input, with_samples: bool = False) -> Snapshot:
        """Let one control period pass, under a program's command or an operator's controls.

        `with_samples` adds the contacts and loads of each physics step to the snapshot.
        """
        depth_m = self._take_frame(self.world.data.qpos) if self._frame_is_due else None
        state = RobotState(*map(_as_on_the_wire, self.world.state))
        command = self._controller.step(state, depth_m, self._as_input(controls))
        if command is not None:
            self._command = MotorCommand(*map(_as_on_the_wire, command))
        if self._recorder is not None:
            time_s = self._recorded_steps * self.description.control_period_s
            self._recorder.add(time_s, state, command, self._controller)
            self._recorded_steps += 1
        return self._finish_step(with_samples, mode=self._controller.mode, intent=self.policy.intent)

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

    def _rewind(self) -> None:
        self._controller = Controller(self.policy, self._say)
        self._command = MotorCommand.damping()
        self._control_steps = 0


def _as_on_the_wire(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)
