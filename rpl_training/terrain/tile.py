"""One robot's world in training: a stretch of a course, as boxes."""

from __future__ import annotations

import math
from dataclasses import dataclass

from rpl_sim2sim.course.boxes import Box
from rpl_sim2sim.course.course import Course

START_LENGTH_M = 2.4
"""The progress at which every tile's first obstacle begins."""
END_LENGTH_M = 3.0
GOAL_PAST_OBSTACLE_M = 0.6
LONGEST_ROUTE_M = 16.0
SHALLOW_FLOOR_M = 0.25
"""A floor that is no further than this under stones is ground too: stepping on it is no fall."""


@dataclass(frozen=True)
class Tile:
    """Its episode succeeds at the progress `goal_m`. Where that is infinite, robots roam instead."""

    course: Course
    boxes: list[Box]
    goal_m: float = math.inf
    origin_m: float = 0.0
    """The course's progress where the tile's is zero."""
    run_up_m: float = START_LENGTH_M
    """How far before the first obstacle a robot may be put."""

    @classmethod
    def of(cls, course: Course, has_goal: bool = True) -> Tile:
        """A whole course that has a floor, begins with START_LENGTH_M of flat, and ends with a flat."""
        goal_m = course.boundaries_m[-2] + GOAL_PAST_OBSTACLE_M if has_goal else math.inf
        return cls(course, course.boxes(base_z_m=0.0), goal_m)

    @property
    def steepest_slope(self) -> float:
        """Rise over run."""
        angles_deg = [getattr(s, "angle", 0.0) for s in self.course.bare_sections if s.kind.endswith("slope")]
        return math.tan(math.radians(max(map(abs, angles_deg), default=0.0)))

    @property
    def highest_step_m(self) -> float:
        """Of its stairs, steps and platforms."""
        sections = self.course.bare_sections
        return max(abs(getattr(s, "height" if s.kind == "platform" else "rise", 0.0)) for s in sections)

    @property
    def has_walls(self) -> bool:
        """Whether there are walls or rails along its route."""
        return any({getattr(s, "walls", "none"), getattr(s, "rails", "none")} != {"none"} for s in self.course.sections)
