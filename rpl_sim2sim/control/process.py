"""The policy process: the controller on a channel, in real time or in lockstep."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from rpl_sim2sim.control.controller import Controller
from rpl_sim2sim.control.guard import GuardedLink
from rpl_sim2sim.control.recorder import Recorder
from rpl_sim2sim.inputs.controls import HELP, Controls
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.transport.bindings import open_link
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.frames import DepthFrames
from rpl_sim2sim.transport.link import LAST_COMMAND_S, Link
from rpl_sim2sim.transport.lockstep import NO_MESSAGE, Baton, await_delivery
from rpl_sim2sim.transport.timing import ChangeWatch, Pacer

STALE_STATE_S = 0.05

Step = Callable[[RobotState, Remote, str], "MotorCommand | None"]


@dataclass(frozen=True)
class Settings:
    channel: Channel
    transport: str
    lockstep: bool
    unattended: bool
    """Only the remote on DDS gives input."""
    record: Path | None


def run_policy(network: Network, settings: Settings, say: Callable[[str], None]) -> None:
    """Runs until interrupted, or in lockstep until the sim ends. However it ends, a started robot is left damping."""
    channel, description = settings.channel, network.description
    with ExitStack() as stack:
        stack.enter_context(channel.claim("policy"))
        frames = stack.enter_context(closing(DepthFrames(channel, description.depth_shape)))
        controller = Controller(network, frames.read_new, say)
        recorder = (
            None if settings.record is None else stack.enter_context(closing(Recorder(settings.record, description)))
        )
        controls = None if settings.unattended else stack.enter_context(closing(Controls(channel, say)))

        def step(state: RobotState, remote: Remote, link_fault: str) -> MotorCommand | None:
            walking = controller.operator.intent.walking
            command = controller.step(state, controls.read(remote, walking) if controls else Input(remote), link_fault)
            if recorder:
                recorder.add(state, command, controller)
            return command

        say(f"on {channel}. Nothing is sent until you start it.\n{HELP}")
        if settings.lockstep:
            _take_turns(step, open_link(channel, settings.transport), channel)
        else:
            _keep_time(step, settings, description.control_period_s, say)


def _keep_time(step: Step, settings: Settings, period_s: float, say: Callable[[str], None]) -> None:
    link = GuardedLink(settings.channel, settings.transport)
    pacer, watch, heard = Pacer(period_s), ChangeWatch(), False
    try:
        while True:
            state, remote = link.read()
            stale = watch.age_s(state) > STALE_STATE_S
            if not heard and state.is_valid and not stale:
                say("the robot's state is arriving")
            heard = state.is_valid and not stale
            fault = f"no state is arriving on {settings.channel}" if stale else ""
            command = step(state, remote, "the control loop stalled" if link.tripped else fault)
            if command is not None:
                link.write(command)
            pacer.wait()
    finally:
        link.close()
        say(f"the control loop woke late by {pacer.lateness()}")


def _take_turns(step: Step, link: Link, channel: Channel) -> None:
    command = None
    try:
        with closing(Baton.await_sim(channel)) as baton:
            while (turn := baton.take()) is not None:
                command = step(*await_delivery(link.read, turn, channel), "")
                if command is not None:
                    link.write(command)
                baton.give(NO_MESSAGE if command is None else fingerprint(command))
    finally:
        if command is not None:
            link.write(MotorCommand.damping())
            time.sleep(LAST_COMMAND_S)
