"""The steering law that follows a route. Training and the autopilot share it, on tensors and on arrays."""

from __future__ import annotations

import math
from typing import Any

CENTRING_GAIN_PER_S = 1.0
MAX_CENTRING_SPEED_M_S = 0.3
HEADING_GAIN_PER_S = 1.5
MAX_YAW_RATE_RAD_S = 1.0
BEND_YAW_RATE_RAD_S = 0.6
"""A bend is taken so slowly that it needs no more than this, which leaves some yaw rate for corrections."""
FACING_RAD = {"forward": 0.0, "backward": math.pi, "left": -math.pi / 2, "right": math.pi / 2}
"""Where the robot faces, from the route's heading, while it travels in each direction of its own."""
FACING_ERRORS_RAD = (0.35, 0.8)
"""A robot that faces further than the first from the way slows down. Past the second it turns on the spot."""


def wrap_angle(angle_rad: Any) -> Any:
    """The same angle, from -pi to pi."""
    return (angle_rad + math.pi) % (2 * math.pi) - math.pi


def turn_towards(heading_error_rad: Any, gain_per_s: float = HEADING_GAIN_PER_S) -> Any:
    """The yaw rate that removes a heading error (target minus actual)."""
    return (gain_per_s * wrap_angle(heading_error_rad)).clip(-MAX_YAW_RATE_RAD_S, MAX_YAW_RATE_RAD_S)


def speed_share(heading_error_rad: Any) -> Any:
    """How much of its speed a robot keeps while it turns to face the way. The error is from -pi to pi."""
    slowing_rad, stopped_rad = FACING_ERRORS_RAD
    return ((stopped_rad - abs(heading_error_rad)) / (stopped_rad - slowing_rad)).clip(0.0, 1.0)


def follow_lane(speed_m_s: Any, offset_m: Any, facing_cos: Any, facing_sin: Any) -> tuple[Any, Any]:
    """Forward and leftward velocity that move a robot along the route and back to it, whichever way it is to face."""
    across_m_s = (-CENTRING_GAIN_PER_S * offset_m).clip(-MAX_CENTRING_SPEED_M_S, MAX_CENTRING_SPEED_M_S)
    return facing_cos * speed_m_s + facing_sin * across_m_s, facing_cos * across_m_s - facing_sin * speed_m_s


def slow_for_bend(speed_m_s: Any, curvature_per_m: Any) -> Any:
    """The speed at which to take a bend. On a straight, whose curvature is 0, it is `speed_m_s`."""
    return speed_m_s / (abs(speed_m_s * curvature_per_m) / BEND_YAW_RATE_RAD_S).clip(1.0, None)


def turn_with_bend(yaw_rate_rad_s: Any, speed_m_s: Any, curvature_per_m: Any) -> Any:
    """The yaw rate of `turn_towards`, plus that at which the route itself turns at this speed."""
    return (yaw_rate_rad_s + speed_m_s * curvature_per_m).clip(-MAX_YAW_RATE_RAD_S, MAX_YAW_RATE_RAD_S)
