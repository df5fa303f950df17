"""Merges Unitree's remote, a gamepad, the keyboard and teleoperation into one input."""

from __future__ import annotations

from typing import Callable

import numpy as np

from rpl_sim2sim.inputs.keyboard import Keyboard
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.inputs.pad import DEAD_ZONE, Pad
from rpl_sim2sim.inputs.terminal import Terminal
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.targets import TargetInbox
from rpl_sim2sim.transport.timing import ChangeWatch

FROZEN_REMOTE_S = 2.0
HELP = """\
                       Xbox pad      Unitree remote   Keyboard
  run the policy       Start         Start            g
  damping              Back          Select           x
  stand or walk        R2 (RT)       R2               r
  forward, sideways    left stick    left stick       w s, a d; space stops
  turn                 right stick   right stick      q e
  base height          D-pad up, down                 arrows up, down
  waist yaw            D-pad left, right              arrows left, right
  waist pitch          RB, LB        R1, L1           f b
  arms                 A rest, B carry, X wide, Y up  1 2 3 4"""


class Controls:
    def __init__(self, channel: Channel, say: Callable[[str], None]) -> None:
        self._say = say
        self._pad, self._inbox, self._keyboard = Pad(), TargetInbox(channel), Keyboard()
        self._remote_watch = ChangeWatch()
        self._remote_frozen = False
        self._terminal = Terminal()

    def read(self, remote: Remote, walking: bool) -> Input:
        """`remote` is the last message from Unitree's."""
        lost, was_connected = "", self._pad.is_connected
        pad = self._pad.read()
        if self._pad.is_connected != was_connected:
            self._say("the gamepad is gone" if was_connected else "a gamepad is connected")
            lost = "the gamepad is gone" if was_connected else ""

        # The remote's last message stays when it dies, and carries no age. A hand is never quite that still.
        frozen = self._remote_watch.age_s(remote) > FROZEN_REMOTE_S
        if frozen and not self._remote_frozen and np.abs(remote[1:]).max() > DEAD_ZONE:
            lost = f"the remote has not changed for {FROZEN_REMOTE_S:g} s"
        self._remote_frozen = frozen

        targets, silenced = self._inbox.read()
        devices = [pad, self._keyboard.read(self._terminal.keys(), walking), Remote() if frozen else remote]
        buttons = int(np.bitwise_or.reduce([device.buttons for device in devices]))
        merged = Remote(buttons, *np.sum([device[1:] for device in devices], axis=0).clip(-1, 1))
        return Input(merged, targets, "teleoperation has gone silent" if silenced else lost)

    def close(self) -> None:
        self._terminal.close()
        self._inbox.close()
