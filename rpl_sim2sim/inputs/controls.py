"""Merges Unitree's remote, a gamepad, the keyboard and teleoperation into one input."""

from __future__ import annotations

import importlib.util
from typing import Callable, Iterable

import numpy as np

from rpl_sim2sim.inputs.keyboard import Keyboard
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.inputs.pad import Pad
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.targets import TargetInbox

HELP = """\
                       Xbox pad      Unitree remote   Keyboard
  run the policy       Start         Start            g
  damping              Back          Select           x
    or                 LT+B, LB+RB   L2+B, L1+R1
  stand or walk        R2 (RT)       R2               r
  forward, sideways    left stick    left stick       w s, a d; space stops
  turn                 right stick   right stick      q e
  base height          D-pad up, down                 arrows up, down
  waist yaw            D-pad left, right              arrows left, right
  waist pitch          RB, LB        R1, L1           f b
  arms                 A rest, B carry, X wide, Y up  1 2 3 4"""
NO_PYGAME = "no gamepad will be read. For one, install SDL 2's headers, and in RPL's checkout: pip install '.[pad]'"


class Controls:
    """All the operator's devices. Teleoperation arrives on `channel`, so without one there is none."""

    def __init__(self, channel: Channel | None, say: Callable[[str], None]) -> None:
        self._say = say
        self._pad = Pad() if importlib.util.find_spec("pygame") else None
        if self._pad is None:
            say(NO_PYGAME)
        self._keyboard = Keyboard()
        self._inbox = None if channel is None else TargetInbox(channel)

    def read(self, remote: Remote, keys: Iterable[str], walking: bool) -> Input:
        """This step's input, given the last message of Unitree's remote and the keys typed since the last step."""
        pad, pad_loss = self._read_pad()
        targets, silenced = ({}, False) if self._inbox is None else self._inbox.read()
        devices = [pad, self._keyboard.read(keys, walking), remote]
        buttons = int(np.bitwise_or.reduce([device.buttons for device in devices]))
        sticks = np.sum([device[1:] for device in devices], axis=0).clip(-1, 1)
        lost = "teleoperation has gone silent" if silenced else pad_loss
        return Input(Remote(buttons, *sticks), targets, lost)

    def _read_pad(self) -> tuple[Remote, str]:
        """Its controls, and a message if it has just been lost."""
        if self._pad is None:
            return Remote(), ""
        was_connected = self._pad.is_connected
        pad = self._pad.read()
        if self._pad.is_connected == was_connected:
            return pad, ""
        news = "the gamepad is gone" if was_connected else "a gamepad is connected"
        self._say(news)
        return pad, news if was_connected else ""

    def close(self) -> None:
        """Stop listening for teleoperation."""
        if self._inbox is not None:
            self._inbox.close()
