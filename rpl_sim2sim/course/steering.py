"""The steering law that holds a lane's centre line. Training and the autopilot share it, on tensors and on arrays."""

from __future__ import annotations

import math
from typing import Any

CENTRING_GAIN_PER_S = 1.0
MAX_CENTRING_SPEED_M_S = 0.3
HEADING_GAIN_PER_S = 1.5
MAX_YAW_RATE_RAD_S = 1.0
FACING_RAD = {"forward": 0.0, "backward": math.pi, "left": -math.pi / 2, "right": math.pi / 2}
"""Where the robot faces while it travels along +x in each direction of its own."""


def wrap_angle(angle_rad: Any) -> Any:
    """The same angle, from -pi to pi."""
    return (angle_rad + math.pi) % (2 * math.pi) - math.pi


def turn_towards(heading_error_rad: Any, gain_per_s: float = HEADING_GAIN_PER_S) -> Any:
    """The yaw rate that removes a heading error (target minus actual)."""
    return (gain_per_s * wrap_angle(heading_error_rad)).clip(-MAX_YAW_RATE_RAD_S, MAX_YAW_RATE_RAD_S)


def follow_lane(speed_m_s: Any, offset_m: Any, facing_cos: Any, facing_sin: Any) -> tuple[Any, Any]:
    """Forward and leftward velocity that move a robot along +x and back to y = 0, whichever way it is to face."""
    across_m_s = (-CENTRING_GAIN_PER_S * offset_m).clip(-MAX_CENTRING_SPEED_M_S, MAX_CENTRING_SPEED_M_S)
    return facing_cos * speed_m_s + facing_sin * across_m_s, facing_cos * across_m_s - facing_sin * speed_m_s
