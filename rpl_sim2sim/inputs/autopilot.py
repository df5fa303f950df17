"""An operator who takes the robot along a course, with nothing but the remote."""

from __future__ import annotations

import numpy as np

from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.follower import RouteFollower
from rpl_sim2sim.course.sections import FOOTHOLDS
from rpl_sim2sim.inputs.operator import sticks_for
from rpl_sim2sim.robot.remote import Remote


class Autopilot:
    """The sticks for one walk along a course."""

    def __init__(self, course: Course, direction: str, speed_m_s: float) -> None:
        self.follower = RouteFollower(course.route, speed_m_s, direction, course.start_m)
        self._course = course

    def steer(self, position_m: np.ndarray, yaw_rad: float) -> Remote:
        """The sticks that follow the route. Over stones, gaps and beams they command no turning, as in training."""
        may_turn = self.follower.is_returning or not self._course.is_on(self.follower.progress_m, FOOTHOLDS)
        return sticks_for(*self.follower.velocity(position_m, yaw_rad, may_turn))
