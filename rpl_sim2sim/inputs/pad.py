"""A gamepad, read through SDL's named controls, so that wired and Bluetooth pads agree."""

from __future__ import annotations

import math
import os
import warnings
from typing import Any

from rpl_sim2sim.robot.remote import Button, Remote

DEAD_ZONE = 0.15
TRIGGER_DOWN, TRIGGER_UP = 0.6, 0.3
_BUTTONS = {
    "START": Button.START,
    "BACK": Button.SELECT,
    "LEFTSHOULDER": Button.L1,
    "RIGHTSHOULDER": Button.R1,
    **{name: Button[name] for name in "ABXY"},
    **{f"DPAD_{name}": Button[name] for name in ("UP", "DOWN", "LEFT", "RIGHT")},
}


class Pad:
    """The first pad that is plugged in, whenever that happens."""

    def __init__(self) -> None:
        # SDL reads these as it loads: no window is needed, and signals stay Python's.
        os.environ.update(SDL_VIDEODRIVER="dummy", SDL_NO_SIGNAL_HANDLERS="1", PYGAME_HIDE_SUPPORT_PROMPT="1")
        os.environ.update(SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS="1")
        # A pygame that was built from source warns that it draws slowly. It draws nothing here.
        warnings.filterwarnings("ignore", "Your system is avx2 capable")
        import pygame
        from pygame._sdl2 import controller

        self._pygame = pygame
        self._controllers = controller
        pygame.display.init()
        controller.init()
        self._pad: controller.Controller | None = None
        self._trusted = False
        self._trigger_held = False

    @property
    def is_connected(self) -> bool:
        """Whether there was a pad at the last `read`."""
        return self._pad is not None

    def read(self) -> Remote:
        """The pad's controls now; at rest if there is no pad. Never waits."""
        self._pygame.event.clear()
        if self._pad is not None and not self._pad.attached():
            self._pad.quit()
            self._pad = None
            return Remote()
        if self._pad is None:
            found = filter(self._controllers.is_controller, range(self._controllers.get_count()))
            self._pad = next(map(self._controllers.Controller, found), None)
            self._trusted = False
            # Its controls are valid only after the next round of events.
            return Remote()
        remote = self._controls(self._pad)
        # What is held while a pad connects was not meant for the robot.
        self._trusted |= remote == Remote()
        return remote if self._trusted else Remote()

    def _controls(self, pad: Any) -> Remote:
        def axis(name: str) -> float:
            return max(pad.get_axis(getattr(self._pygame, f"CONTROLLER_AXIS_{name}")) / 32767, -1.0)

        def stick(name: str) -> float:
            return math.copysign(max(abs(axis(name)) - DEAD_ZONE, 0.0) / (1 - DEAD_ZONE), axis(name))

        # Two thresholds, or a trigger resting near one would switch the mode back and forth.
        self._trigger_held = axis("TRIGGERRIGHT") > (TRIGGER_UP if self._trigger_held else TRIGGER_DOWN)
        held = (
            bit for name, bit in _BUTTONS.items() if pad.get_button(getattr(self._pygame, f"CONTROLLER_BUTTON_{name}"))
        )
        triggers = Button.R2 * self._trigger_held + Button.L2 * (axis("TRIGGERLEFT") > TRIGGER_DOWN)
        return Remote(int(sum(held) + triggers), stick("LEFTX"), -stick("LEFTY"), stick("RIGHTX"))
