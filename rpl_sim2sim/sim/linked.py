"""Simulations whose controller is a policy process: state goes out and commands come in, as on the robot."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Callable

import numpy as np

from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.errors import LinkError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.feed import Exposure
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.transport.bindings import DEFAULT_TRANSPORT, open_two_ended_link
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.frames import DepthFrames
from rpl_sim2sim.transport.lockstep import NO_MESSAGE, RESTART, Baton, await_delivery
from rpl_sim2sim.transport.timing import ChangeWatch, Pacer

SILENT_POLICY_S = 0.25


class LinkedSimulation(Simulation):
    """The robot's end of a channel, which the caller has claimed as its sim. A process can have only one."""

    def __init__(
        self,
        description: PolicyDescription,
        course: Course,
        conditions: Conditions,
        channel: Channel,
        transport: str = DEFAULT_TRANSPORT,
    ) -> None:
        super().__init__(description, course, conditions)
        self._channel = channel
        self._resources.enter_context(channel.claim("depth source"))
        self._link = open_two_ended_link(channel, transport)
        self._frames = self._resources.enter_context(closing(DepthFrames(channel, description.depth_shape)))

    def _publish_frame(self, exposure: Exposure) -> None:
        self._frames.write(self._develop(exposure))


class LockstepSimulation(LinkedSimulation):
    """Time stands still until the policy has answered. Call `await_policy` before the first step."""

    def await_policy(self, while_waiting: Callable[[], None] = lambda: None) -> None:
        """Wait until a policy process in lockstep has joined the channel. `while_waiting` may raise to give up."""
        self._baton = self._resources.enter_context(closing(Baton.await_policy(self._channel, while_waiting)))

    def step(self, controls: Remote, with_samples: bool = False) -> Snapshot:
        """Send state, depth and the remote, wait for the answer, and let one control period pass."""
        if (exposure := self._arriving_frame()) is not None:
            self._publish_frame(exposure)
        state = self._measured_state
        controls = self._with_arm_button(controls)

        def publish() -> None:
            self._link.publish(state, controls, self.world.data.time, self._telemetry)

        publish()
        self._baton.give(fingerprint(state, controls))
        # DDS drops what is sent before the two ends have found each other, so keep publishing.
        answer = self._baton.take(while_waiting=publish)
        if answer is None:
            raise LinkError("the policy process has ended")
        self._status = Status.from_bytes(self._baton.note)
        if answer != NO_MESSAGE:
            (self._command,) = await_delivery(lambda: (self._link.read_command(),), answer, self._channel)
        return self._finish_step(with_samples)

    def _rewind(self) -> None:
        self._baton.give(RESTART)
        # If the policy process has ended, the next step says so.
        self._baton.take()
        self._command = MotorCommand.damping()


class RealTimeSimulation(LinkedSimulation):
    """Like the real robot, it does not wait. Unlike it, it goes to damping when commands stop."""

    def __init__(
        self,
        description: PolicyDescription,
        course: Course,
        conditions: Conditions,
        channel: Channel,
        say: Callable[[str], None],
        transport: str = DEFAULT_TRANSPORT,
    ) -> None:
        super().__init__(description, course, conditions, channel, transport)
        self._say = say
        self._pacer = Pacer(self.model.opt.timestep)
        self._watch = ChangeWatch()
        self._photographer = self._resources.enter_context(ThreadPoolExecutor(1))
        self._frame: Future[None] | None = None

    def step(self, controls: Remote, with_samples: bool = False) -> Snapshot:
        """Let one control period of wall-clock time pass, exchanging messages at every physics step."""
        if (exposure := self._arriving_frame()) is not None:
            self._await_frame()
            self._frame = self._photographer.submit(self._publish_frame, exposure)
        self._remote = self._with_arm_button(controls)
        return self._finish_step(with_samples)

    def _rewind(self) -> None:
        """In real time no two runs are alike. Only the cameras have to be idle, before they are mounted anew."""
        self._await_frame()

    def _await_frame(self) -> None:
        if self._frame is not None:
            self._frame.result()

    def _physics_step(self) -> None:
        self._link.publish(self._measured_state, self._remote, self.world.data.time, self._telemetry)
        command = self._link.read_command()
        alive = self._watch.age_s(command) < SILENT_POLICY_S and np.isfinite(command).all()
        if self._command.is_stiff and not alive:
            self._say("damping: no valid commands are arriving")
        self._command = command if alive else MotorCommand.damping()
        super()._physics_step()
        self._pacer.wait()
