"""The policy process: the controller on a channel, in real time or in lockstep."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Iterator

import numpy as np

from rpl_sim2sim.control.announcer import Announcer
from rpl_sim2sim.control.controller import Arming, Controller
from rpl_sim2sim.control.guard import GuardedLink
from rpl_sim2sim.control.preflight import Preflight, missing_protections
from rpl_sim2sim.control.recorder import Recorder
from rpl_sim2sim.control.report import Reporter
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.inputs.controls import HELP, Controls
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.inputs.remote import RemoteReader
from rpl_sim2sim.inputs.terminal import Terminal
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.transport.bindings import DEFAULT_TRANSPORT, open_link
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.frames import DepthFrames
from rpl_sim2sim.transport.link import Reading, leave_damping
from rpl_sim2sim.transport.lockstep import NO_MESSAGE, RESTART, Baton, await_delivery
from rpl_sim2sim.transport.timing import Pacer


@dataclass(frozen=True)
class ProcessSettings:
    """Where and how the policy process runs."""

    channel: Channel
    transport: str = DEFAULT_TRANSPORT
    """far, sdk2py or memory."""
    lockstep: bool = False
    """Take turns with a simulator, instead of keeping time. There is then no preflight."""
    unattended: bool = False
    """Only the remote on the link gives input."""
    record: Path | None = None
    dry_run: bool = False
    """In real time, run everything and send nothing."""


def run_policy(policy: Policy, settings: ProcessSettings, say: Callable[[str], None]) -> None:
    """Run until interrupted, or in lockstep until the sim ends. However it ends, a started robot is left damping."""
    with ExitStack() as stack:
        stack.enter_context(settings.channel.claim("policy"))
        say = stack.enter_context(closing(Announcer(say))).say
        process = _Process(policy, settings, say, stack)
        process.take_turns() if settings.lockstep else process.keep_time()


class _Process:
    """The controller with its cameras, devices and recorder, which `stack` closes."""

    def __init__(self, policy: Policy, settings: ProcessSettings, say: Callable[[str], None], stack: ExitStack) -> None:
        channel = settings.channel
        self._settings = settings
        self._say = say
        self._period_s = policy.description.control_period_s
        self._preflight = Preflight(policy, channel, tolerates_rivals=settings.dry_run)
        arming = Arming(self._preflight.objection, channel.is_real, settings.dry_run)
        self._controller = Controller(policy, say, None if settings.lockstep else arming)
        self._frames = stack.enter_context(closing(DepthFrames(channel, policy.description.depth_shape)))
        self._recorder = None
        if settings.record is not None:
            self._recorder = stack.enter_context(closing(Recorder(settings.record, policy.description, say)))
        if not settings.unattended:
            self._devices = stack.enter_context(closing(Controls(channel, say)))
            self._terminal = stack.enter_context(closing(Terminal()))
            self._reporter = stack.enter_context(closing(Reporter(channel)))
        promise = "This is a dry run. Nothing is sent, even after Start."
        say(f"on {channel}. {promise if settings.dry_run else 'Nothing is sent until you start it.'}\n{HELP}")

    def keep_time(self) -> None:
        settings = self._settings
        controller = self._controller
        if settings.channel.is_real:
            for protection in missing_protections(settings.transport, controller.policy):
                self._say(protection)
        link = GuardedLink(settings.channel, settings.transport)
        pacer = Pacer(self._period_s)
        remote_reader = RemoteReader()
        started_s = time.monotonic()
        try:
            while True:
                reading = link.read()
                time_s = time.monotonic() - started_s
                depth_m = self._frames.read_new()
                is_new = self._listen(time_s, reading, depth_m)
                if reading.hears_rival and not settings.dry_run:
                    controller.retire("another program is commanding the joints")
                controls = self._controls(*remote_reader.read(time_s, reading.remote, reading.telemetry.remote_bytes))
                link_fault = "the control loop stalled" if link.tripped else ""
                state = reading.state if is_new else None
                command = controller.step(state, depth_m, controls, link_fault, reading.telemetry)
                if command is not None and not settings.dry_run:
                    link.write(command)
                self._record(time_s, reading.state, command)
                pacer.wait()
        finally:
            link.close()
            self._say(f"the control loop woke late by {pacer.lateness()}")

    def _listen(self, time_s: float, reading: Reading, depth_m: np.ndarray | None) -> bool:
        """Let the preflight hear this step, and return whether its state is a new one."""
        was_linked = self._preflight.is_linked
        is_new = self._preflight.observe(time_s, reading, depth_m, self._frames.ages_s)
        if self._preflight.is_linked and not was_linked:
            self._say("the robot's state is arriving")
        return is_new

    def take_turns(self) -> None:
        channel = self._settings.channel
        controller = self._controller
        link = open_link(channel, self._settings.transport)
        has_written = False
        try:
            with closing(Baton.await_sim(channel)) as baton:
                for index, turn in enumerate(_turns(baton, controller)):
                    state, remote = await_delivery(link.read, turn, channel)
                    controls = self._controls(remote)
                    command = controller.step(state, self._frames.read_new(), controls, "", link.read_telemetry())
                    if command is not None:
                        has_written = True
                        link.write(command)
                    self._record(index * self._period_s, state, command)
                    sent = NO_MESSAGE if command is None else fingerprint(command)
                    baton.give(sent, Status.of(controller).to_bytes())
        finally:
            if has_written:
                leave_damping(link)

    def _controls(self, remote: Remote, remote_loss: str = "") -> Input:
        if self._settings.unattended:
            return Input(remote, lost=remote_loss)
        controls = self._devices.read(remote, self._terminal.keys(), self._controller.operator.walking)
        return replace(controls, lost=controls.lost or remote_loss)

    def _record(self, time_s: float, state: RobotState, command: MotorCommand | None) -> None:
        if self._recorder is not None:
            self._recorder.add(time_s, state, command, self._controller)
        if not self._settings.unattended:
            self._reporter.publish(state, Status.of(self._controller))


def _turns(baton: Baton, controller: Controller) -> Iterator[int]:
    """The fingerprint of each of the sim's steps. Between two trials the sim has the controller start afresh."""
    for turn in iter(baton.take, None):
        if turn == RESTART:
            controller.reset()
            baton.give(NO_MESSAGE)
        else:
            yield turn
