"""Driving a simulated robot by hand."""

from __future__ import annotations

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Iterable

from rpl_sim2sim.cli.voice import voice
from rpl_sim2sim.inputs.controls import HELP, Controls
from rpl_sim2sim.inputs.terminal import Terminal
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.sim.session import Session
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.transport.channel import Channel, claim_free_channel

if TYPE_CHECKING:
    from rpl_sim2sim.viewers.window import Window

BAND_STEPS_M = {"7": 0.02, "8": -0.02}
BAND_HELP = "9 releases the band, or hangs the robot at the start again; 7 shortens it and 8 lengthens it"


class Band:
    """The keys that work the elastic band. The robot begins in it."""

    def __init__(self, simulation: Simulation, direction: str) -> None:
        self._simulation = simulation
        self._direction = direction
        self._say = voice("sim")
        simulation.hang(direction)
        self._say(f"keys in the window or here: {BAND_HELP}")

    def obey(self, keys: Iterable[str]) -> None:
        """Act on the band's keys among these."""
        world = self._simulation.world
        for key in keys:
            if key == "9" and world.is_hanging:
                world.release()
                self._say("released")
            elif key == "9":
                self._simulation.hang(self._direction)
                self._say("hanging")
            elif key in BAND_STEPS_M and world.is_hanging:
                self._say(f"the band holds the pelvis at {world.lift(BAND_STEPS_M[key]):.3f} m")


def hold_for_driving(simulation: Simulation, direction: str, window: Window | None) -> None:
    """Run the robot and its band until interrupted. The driver's controls go to the policy process."""
    with closing(Terminal()) as terminal:
        band = Band(simulation, direction)
        while True:
            band.obey(terminal.keys() + ([] if window is None else window.keys()))
            simulation.step(Remote())


def drive_session(session: Session, direction: str, window: Window, channel: Channel | None) -> None:
    """Obey pad, keyboard and teleoperation until interrupted. Without a `channel`, a free one is taken."""
    say = voice("policy")
    with ExitStack() as stack:
        channel = _claim(channel, stack)
        devices = stack.enter_context(closing(Controls(channel, say)))
        terminal = stack.enter_context(closing(Terminal()))
        place = "no teleoperation, for want of shared memory"
        if channel is not None:
            place = f"teleoperation is on channel {channel.number}"
        say(f"{place}. The robot is limp until you start it.\n{HELP}")
        band = Band(session, direction)
        walking = False
        while True:
            keys = terminal.keys()
            band.obey(keys + window.keys())
            status = session.step(devices.read(Remote(), keys, walking)).status
            walking = status is not None and status.is_asked_to_walk


def _claim(channel: Channel | None, stack: ExitStack) -> Channel | None:
    """The channel for teleoperation. One that was not asked for is no reason to fail."""
    if channel is None:
        try:
            channel, claim = claim_free_channel()
        except OSError:
            return None
        stack.enter_context(claim)
    stack.enter_context(channel.claim("policy"))
    return channel
