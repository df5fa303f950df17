"""Unitree's wireless remote, which every other input device imitates."""

from __future__ import annotations

import enum
from typing import NamedTuple


class Button(enum.IntFlag):
    """Bits of Unitree's remote."""

    NONE = 0
    R1 = 1 << 0
    L1 = 1 << 1
    START = 1 << 2
    SELECT = 1 << 3
    R2 = 1 << 4
    A = 1 << 8
    B = 1 << 9
    X = 1 << 10
    Y = 1 << 11
    UP = 1 << 12
    RIGHT = 1 << 13
    DOWN = 1 << 14
    LEFT = 1 << 15


class Remote(NamedTuple):
    """The buttons that are down, and the sticks. Sticks run from -1 to 1, rightwards and upwards."""

    buttons: int = 0
    left_x: float = 0.0
    left_y: float = 0.0
    right_x: float = 0.0
