"""Turns where a robot is into the velocity that takes it along a route. The autopilot and `Teleop` both use it."""

from __future__ import annotations

import math
from typing import Sequence

import numpy as np

from rpl_sim2sim.course.route import Route
from rpl_sim2sim.course.steering import (
    FACING_RAD,
    follow_lane,
    slow_for_bend,
    speed_share,
    turn_towards,
    turn_with_bend,
    wrap_angle,
)
from rpl_sim2sim.errors import InputError

LOST_M = 2.0


class RouteFollower:
    """Follows one route, once. It remembers its progress, so a route may pass over itself."""

    def __init__(self, route: Route, speed_m_s: float = 0.7, direction: str = "forward", from_m: float = 0.0) -> None:
        """`direction` is the way in which the robot walks, and `from_m` is about where on the route it starts."""
        if direction not in FACING_RAD:
            raise InputError(f"the direction must be one of {', '.join(FACING_RAD)}; got {direction!r}")
        if not 0 < speed_m_s < math.inf:
            raise InputError(f"the speed must be above 0; got {speed_m_s}")
        self.progress_m = from_m
        """How far along the route the robot was last seen."""
        self.offset_m = 0.0
        """How far to the left of the route it was."""
        self.is_returning = False
        """Set this to turn round and follow the route back."""
        self._route = route
        self._speed_m_s = speed_m_s
        self._facing_rad = FACING_RAD[direction]

    @property
    def has_arrived(self) -> bool:
        """Whether the robot has passed the route's end or, on its way back, the start."""
        return self.progress_m <= 0 if self.is_returning else self.progress_m >= self._route.length_m

    def velocity(
        self, position_m: Sequence[float] | np.ndarray, yaw_rad: float, may_turn: bool = True
    ) -> tuple[float, float, float]:
        """Forward and leftward in m/s, then the yaw rate in rad/s, for a pelvis with this pose in the route's frame.

        All are zero once the robot has arrived, and while it is over LOST_M from the route.
        """
        if np.shape(position_m) not in ((2,), (3,)) or not np.isfinite([*position_m, yaw_rad]).all():
            raise InputError(f"a pose needs a finite x, y and yaw; got {position_m} and {yaw_rad}")
        self.progress_m, self.offset_m, heading_rad = self._route.locate(position_m, self.progress_m)
        if self.has_arrived or abs(self.offset_m) > LOST_M:
            return 0.0, 0.0, 0.0
        sign = -1.0 if self.is_returning else 1.0
        error_rad = np.float64(wrap_angle(heading_rad + math.pi * self.is_returning + self._facing_rad - yaw_rad))
        share = speed_share(error_rad) if may_turn else 1.0
        curvature_per_m = self._route.curvature_per_m(np.array(self.progress_m), sign)
        speed_m_s = slow_for_bend(self._speed_m_s, curvature_per_m)
        facing = math.cos(self._facing_rad), math.sin(self._facing_rad)
        forward_m_s, leftward_m_s = follow_lane(speed_m_s, np.float64(sign * self.offset_m), *facing)
        yaw_rate_rad_s = turn_with_bend(turn_towards(error_rad), share * speed_m_s, curvature_per_m) * may_turn
        return float(share * forward_m_s), float(share * leftward_m_s), float(yaw_rate_rad_s)
