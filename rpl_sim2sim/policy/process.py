"""The policy process: the controller on a channel, in real time or in lockstep."""

from __future__ import annotations

import time
from contextlib import closing
from typing import Callable

from rpl_sim2sim.policy.controller import Controller, Mode
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.dds import PolicyLink
from rpl_sim2sim.transport.frames import DepthFrames
from rpl_sim2sim.transport.lockstep import NO_MESSAGE, Baton, await_delivery
from rpl_sim2sim.transport.messages import MotorCommand, fingerprint
from rpl_sim2sim.transport.timing import ChangeWatch, Pacer

STALE_STATE_S = 0.06
LAST_COMMAND_S = 0.05
"""The binding sends from a timer, which needs a moment to get the last command out."""


def run_policy(network: Network, channel: Channel, lockstep: bool, say: Callable[[str], None]) -> None:
    """Runs until interrupted, or in lockstep until the sim ends. However it ends, a started robot is left damping."""
    with channel.claim("policy"), closing(DepthFrames(channel, network.description.depth_shape)) as frames:
        link = PolicyLink(channel)
        controller = Controller(network, frames.read_new, say)
        say(f"waiting for a robot and its Start button on channel {channel.number} (lo, port base {channel.port_base})")
        try:
            if lockstep:
                _take_turns(controller, link, channel)
            else:
                _keep_time(controller, link, network.description.control_period_s)
        finally:
            if controller.mode is not Mode.IDLE:
                link.write(MotorCommand.damping())
                time.sleep(LAST_COMMAND_S)


def _keep_time(controller: Controller, link: PolicyLink, period_s: float) -> None:
    pacer, watch = Pacer(period_s), ChangeWatch()
    while True:
        state = link.read_state()
        command = controller.step(state if watch.age_s(state) < STALE_STATE_S else None, link.read_remote())
        if command is not None:
            link.write(command)
        pacer.wait()


def _take_turns(controller: Controller, link: PolicyLink, channel: Channel) -> None:
    with closing(Baton.await_sim(channel)) as baton:
        while (turn := baton.take()) is not None:
            state, remote = await_delivery(lambda: (link.read_state(), link.read_remote()), turn, channel)
            command = controller.step(state, remote)
            if command is not None:
                link.write(command)
            baton.give(NO_MESSAGE if command is None else fingerprint(command))
