"""Driving a simulated robot by hand."""

from __future__ import annotations

import itertools
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Iterable

from rpl_sim2sim.cli.screen import Screen
from rpl_sim2sim.cli.voice import voice
from rpl_sim2sim.control.report import Reporter, read_report
from rpl_sim2sim.inputs.controls import HELP, Controls
from rpl_sim2sim.inputs.keyboard import PURPOSES, Keyboard
from rpl_sim2sim.inputs.terminal import Terminal
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.sim.session import Session
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.transport.channel import Channel, claim_free_channel

BAND_STEPS_M = {"7": 0.02, "8": -0.02}
BAND_HELP = "9 releases the band, or hangs the robot at the start again; 7 shortens it and 8 lengthens it"
KEYS = {**PURPOSES, "9": "release, or hang again", "7": "shorten the band", "8": "lengthen the band"}
TREMOR = 1e-5
"""A policy process takes a stick that is perfectly still for a lost remote."""


class Band:
    """The keys that work the elastic band. The robot begins in it."""

    def __init__(self, simulation: Simulation, direction: str) -> None:
        self._simulation = simulation
        self._direction = direction
        self._say = voice("sim")
        simulation.hang(direction)
        self._say(f"keys on the screen or here: {BAND_HELP}")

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


def hold_for_driving(simulation: Simulation, direction: str, screen: Screen, channel: Channel) -> None:
    """Run the robot and its band until interrupted. The screen's keys are the simulated robot's remote."""
    with closing(Terminal()) as terminal:
        band = Band(simulation, direction)
        keyboard = Keyboard()
        for step in itertools.count():
            keys = screen.keys()
            band.obey(terminal.keys() + keys)
            report = read_report(channel)
            is_walking = report is not None and report.status.is_asked_to_walk
            if screen.has_lost_driver() and is_walking:
                keys = [" ", "r"]
            remote = keyboard.read(keys, is_walking)
            simulation.step(Remote(remote.buttons, *(stick * (1 - TREMOR * (step % 7)) for stick in remote[1:])))


def drive_session(session: Session, direction: str, screen: Screen, channel: Channel | None) -> None:
    """Obey pad, keyboard and teleoperation until interrupted. Without a `channel`, a free one is taken."""
    say = voice("policy")
    with ExitStack() as stack:
        channel = _claim(channel, stack)
        devices = stack.enter_context(closing(Controls(channel, say)))
        terminal = stack.enter_context(closing(Terminal()))
        reporter = None
        place = "no teleoperation, for want of shared memory"
        if channel is not None:
            reporter = stack.enter_context(closing(Reporter(channel)))
            place = f"teleoperation is on channel {channel.number}"
        say(f"{place}. The robot is limp until you start it.\n{HELP}")
        band = Band(session, direction)
        walking = False
        while True:
            keys = terminal.keys() + screen.keys()
            band.obey(keys)
            controls = devices.read(Remote(), keys, walking)
            snapshot = session.step(
                replace(controls, lost="the page is closed") if screen.has_lost_driver() else controls
            )
            assert snapshot.status is not None
            walking = snapshot.status.is_asked_to_walk
            if reporter is not None:
                reporter.publish(snapshot.state, snapshot.status)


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
