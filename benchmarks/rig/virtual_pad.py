"""An SDL virtual gamepad. It exists only within this process, and needs SDL started by a `Pad`."""

from __future__ import annotations

import ctypes
from pathlib import Path

GAME_CONTROLLER = 1
AXES = ("leftx", "lefty", "rightx", "righty", "lefttrigger", "righttrigger")
BUTTONS = (
    *("a", "b", "x", "y", "back", "guide", "start", "leftstick", "rightstick", "leftshoulder", "rightshoulder"),
    *("dpup", "dpdown", "dpleft", "dpright"),
)


class VirtualPad:
    def __init__(self, shift: int = 0) -> None:
        """`shift` renumbers the raw axes and buttons, as another model or driver would."""
        library = next(
            line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "libSDL2-2" in line
        )
        self._sdl = sdl = ctypes.CDLL(library)
        self._axes = {name: (index + shift) % len(AXES) for index, name in enumerate(AXES)}
        self._buttons = {name: (index + shift) % len(BUTTONS) for index, name in enumerate(BUTTONS)}
        self._index = sdl.SDL_JoystickAttachVirtual(GAME_CONTROLLER, len(AXES), len(BUTTONS), 0)
        sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        self._joystick = ctypes.c_void_p(sdl.SDL_JoystickOpen(self._index))
        sdl.SDL_GameControllerMappingForDeviceIndex.restype = ctypes.c_char_p
        guid = sdl.SDL_GameControllerMappingForDeviceIndex(self._index).decode().split(",")[0]
        # SDL 2.26 files mappings without these four digits, which are a checksum of the pad's name.
        guid = f"{guid[:4]}0000{guid[8:]}"
        bindings = [f"{n}:a{i}" for n, i in self._axes.items()] + [f"{n}:b{i}" for n, i in self._buttons.items()]
        sdl.SDL_GameControllerAddMapping(",".join([guid, "virtual", *bindings]).encode())
        for axis in AXES:
            self.set(axis, -1.0 if axis.endswith("trigger") else 0.0)

    def set(self, control: str, value: float) -> None:
        """Axes run from -1 to 1, rightwards and downwards; a trigger rests at -1."""
        if control in self._axes:
            self._sdl.SDL_JoystickSetVirtualAxis(self._joystick, self._axes[control], round(32767 * value))
        else:
            self._sdl.SDL_JoystickSetVirtualButton(self._joystick, self._buttons[control], int(value))

    def unplug(self) -> None:
        self._sdl.SDL_JoystickDetachVirtual(self._index)
        self._sdl.SDL_JoystickClose(self._joystick)
