"""The policy process: the controller on a channel, in real time or in lockstep."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from rpl_sim2sim.control.controller import Controller
from rpl_sim2sim.control.guard import GuardedLink
from rpl_sim2sim.control.recorder import Recorder
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.inputs.controls import HELP, Controls
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.inputs.terminal import Terminal
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import Telemetry
from rpl_sim2sim.transport.bindings import open_link
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.frames import DepthFrames
from rpl_sim2sim.transport.link import LAST_COMMAND_S
from rpl_sim2sim.transport.lockstep import NO_MESSAGE, RESTART, Baton, await_delivery
from rpl_sim2sim.transport.timing import ChangeWatch, Pacer

STALE_STATE_S = 0.05

Step = Callable[[float, RobotState, Remote, str, Telemetry], "MotorCommand | None"]


@dataclass(frozen=True)
class ProcessSettings:
    """Where and how the policy process runs."""

    channel: Channel
    transport: str = "far"
    """The DDS binding: far or sdk2py."""
    lockstep: bool = False
    """Take turns with a simulator, instead of keeping time."""
    unattended: bool = False
    """Only the remote on DDS gives input."""
    record: Path | None = None


def run_policy(policy: Policy, settings: ProcessSettings, say: Callable[[str], None]) -> None:
    """Run until interrupted, or in lockstep until the sim ends. However it ends, a started robot is left damping."""
    channel = settings.channel
    description = policy.description
    controller = Controller(policy, say)
    with ExitStack() as stack:
        stack.enter_context(channel.claim("policy"))
        frames = stack.enter_context(closing(DepthFrames(channel, description.depth_shape)))
        recorder = None
        if settings.record is not None:
            recorder = stack.enter_context(closing(Recorder(settings.record, description)))
        if not settings.unattended:
            devices = stack.enter_context(closing(Controls(channel, say)))
            terminal = stack.enter_context(closing(Terminal()))

        def step(
            time_s: float, state: RobotState, remote: Remote, link_fault: str, telemetry: Telemetry
        ) -> MotorCommand | None:
            controls = Input(remote)
            if not settings.unattended:
                controls = devices.read(remote, terminal.keys(), controller.operator.walking)
            command = controller.step(state, frames.read_new(), controls, link_fault, telemetry)
            if recorder is not None:
                recorder.add(time_s, state, command, controller)
            return command

        say(f"on {channel}. Nothing is sent until you start it.\n{HELP}")
        if settings.lockstep:
            _take_turns(step, settings, controller)
        else:
            _keep_time(step, settings, description.control_period_s, say)


def _keep_time(step: Step, settings: ProcessSettings, period_s: float, say: Callable[[str], None]) -> None:
    link = GuardedLink(settings.channel, settings.transport)
    pacer = Pacer(period_s)
    watch = ChangeWatch()
    heard = False
    started_s = time.monotonic()
    try:
        while True:
            state, remote = link.read()
            stale = watch.age_s(state) > STALE_STATE_S
            if not heard and state.is_valid and not stale:
                say("the robot's state is arriving")
            heard = state.is_valid and not stale
            fault = f"no state is arriving on {settings.channel}" if stale else ""
            if link.tripped:
                fault = "the control loop stalled"
            command = step(time.monotonic() - started_s, state, remote, fault, link.telemetry)
            if command is not None:
                link.write(command)
            pacer.wait()
    finally:
        link.close()
        say(f"the control loop woke late by {pacer.lateness()}")


def _take_turns(step: Step, settings: ProcessSettings, controller: Controller) -> None:
    period_s = controller.policy.description.control_period_s
    link = open_link(settings.channel, settings.transport)
    command = None
    try:
        with closing(Baton.await_sim(settings.channel)) as baton:
            for index, turn in enumerate(_turns(baton, controller)):
                state, remote = await_delivery(link.read, turn, settings.channel)
                command = step(index * period_s, state, remote, "", link.read_telemetry())
                if command is not None:
                    link.write(command)
                baton.give(NO_MESSAGE if command is None else fingerprint(command), Status.of(controller).to_bytes())
    finally:
        if command is not None:
            link.write(MotorCommand.damping())
            time.sleep(LAST_COMMAND_S)


def _turns(baton: Baton, controller: Controller) -> Iterator[int]:
    """The fingerprint of each of the sim's steps. Between two trials the sim has the controller start afresh."""
    for turn in iter(baton.take, None):
        if turn == RESTART:
            controller.reset()
            baton.give(NO_MESSAGE)
        else:
            yield turn
