"""Unitree's wireless remote, which every other input device imitates."""

from __future__ import annotations

import enum
import struct
from typing import NamedTuple


class Button(enum.IntFlag):
    """Bits of Unitree's remote."""

    NONE = 0
    R1 = 1 << 0
    L1 = 1 << 1
    START = 1 << 2
    SELECT = 1 << 3
    R2 = 1 << 4
    L2 = 1 << 5
    A = 1 << 8
    B = 1 << 9
    X = 1 << 10
    Y = 1 << 11
    UP = 1 << 12
    RIGHT = 1 << 13
    DOWN = 1 << 14
    LEFT = 1 << 15


STOPS = (int(Button.SELECT), int(Button.L2 | Button.B), int(Button.L1 | Button.R1))
"""What damps the robot in unitree_rl_gym, in unitree_rl_lab and in Holosoma. Here each of them does."""
_STATE_BYTES = struct.Struct("<2xHff8xf")


def is_stop(buttons: int) -> bool:
    """Whether these buttons include one of the STOPS."""
    return any(int(buttons) & stop == stop for stop in STOPS)


class Remote(NamedTuple):
    """The buttons that are down, and the sticks. Sticks run from -1 to 1, rightwards and upwards."""

    buttons: int = 0
    left_x: float = 0.0
    left_y: float = 0.0
    right_x: float = 0.0

    @classmethod
    def from_bytes(cls, wireless_remote: bytes) -> Remote:
        """Decode the 40 bytes that the robot's state has under this name."""
        buttons, left_x, right_x, left_y = _STATE_BYTES.unpack_from(wireless_remote)
        return cls(buttons, left_x, left_y, right_x)
