"""The keyboard as a remote. A terminal reports no key releases, so speeds are set in steps and stay."""

from __future__ import annotations

from typing import Iterable

import numpy as np

from rpl_sim2sim.robot.remote import Button, Remote

STICK_STEP = 0.1
HOLD_STEPS = 4
"""How many control steps a key press holds its button."""
BUTTONS = {
    "g": Button.START,
    "x": Button.SELECT,
    "r": Button.R2,
    **{name: Button[name.upper()] for name in ("up", "down", "left", "right")},
    "f": Button.R1,
    "b": Button.L1,
    **dict(zip("1234", (Button.A, Button.B, Button.X, Button.Y))),
}
OPPOSITES = {Button.R1: Button.L1, Button.L1: Button.R1}
STICKS = {"a": (0, -1), "d": (0, 1), "w": (1, 1), "s": (1, -1), "q": (2, -1), "e": (2, 1)}
PURPOSES = {
    "g": "start",
    "x": "damp",
    "r": "walk or stand",
    **dict(zip("wsad", ("forward", "backward", "to the left", "to the right"))),
    **dict(zip("qe ", ("turn left", "turn right", "zero all speeds"))),
    **dict(zip(("up", "down", "left", "right"), ("higher", "lower", "waist left", "waist right"))),
    **dict(zip("fb", ("lean forward", "lean back"))),
    **dict(zip("1234", ("arms at rest", "arms carrying", "arms wide", "arms raised"))),
}


class Keyboard:
    """Remembers the speeds that have been typed, and holds each typed button for a moment."""

    def __init__(self) -> None:
        self._notches = np.zeros(3)
        self._steps_left: dict[Button, int] = {}

    def read(self, keys: Iterable[str], walking: bool) -> Remote:
        """The remote for this control step, given the keys typed since the last."""
        self._steps_left = {button: steps - 1 for button, steps in self._steps_left.items() if steps > 1}
        for key in keys:
            if key in BUTTONS:
                # Typing f and then b is not holding R1 and L1 together, which would damp the robot.
                self._steps_left.pop(OPPOSITES.get(BUTTONS[key], Button.NONE), None)
                self._steps_left[BUTTONS[key]] = HOLD_STEPS
            elif key in STICKS:
                stick, sign = STICKS[key]
                self._notches[stick] += sign
            elif key == " ":
                self._notches[:] = 0
        # A speed set earlier must not be waiting when the robot next walks.
        self._notches[:] = self._notches.clip(-1 / STICK_STEP, 1 / STICK_STEP) if walking else 0
        return Remote(sum(self._steps_left), *self._notches * STICK_STEP)
