"""An operator who takes the robot along a course, with nothing but the remote."""

from __future__ import annotations

import math

import numpy as np

from rpl_sim2sim.course.sections import Course, Stones
from rpl_sim2sim.course.steering import FACING_RAD, follow_lane, turn_towards
from rpl_sim2sim.inputs.operator import sticks_for
from rpl_sim2sim.robot.remote import Remote


def steer(course: Course, direction: str, speed_m_s: float, position_m: np.ndarray, yaw_rad: float) -> Remote:
    """The sticks that follow the course's centre line. Over stones they command no turning, as in training."""
    facing_rad = FACING_RAD[direction]
    forward_m_s, leftward_m_s = follow_lane(speed_m_s, position_m[1], math.cos(facing_rad), math.sin(facing_rad))
    is_over_stones = isinstance(course.sections[course.section_index(position_m[0])], Stones)
    yaw_rate_rad_s = 0.0 if is_over_stones else turn_towards(np.float64(facing_rad - yaw_rad))
    return sticks_for(forward_m_s, leftward_m_s, yaw_rate_rad_s)
