"""Makes tiles of a user's course file. Each is a stretch from one flat to a later one."""

from __future__ import annotations

import numpy as np

from rpl_sim2sim.course import Course, Flat, load_course
from rpl_sim2sim.errors import InputError
from rpl_training.terrain.scene import as_arrays
from rpl_training.terrain.tile import GOAL_PAST_OBSTACLE_M, LONGEST_ROUTE_M, START_LENGTH_M, Tile

SHORTEST_FLAT_M = 0.6
STANDING_ROOM_M = 0.3
STRETCH_M = 6.0
"""A stretch ends at the last flat within this distance, or else at the first one beyond."""
BASE_DEPTH_M = 2.0
KEPT_WITHIN_M = 4.0
"""A tile has the boxes that come this near to its stretch of the route."""


def stretches(name_or_file: str) -> list[Tile]:
    """A tile for each flat on which a robot can start, if an obstacle follows it."""
    course = load_course(name_or_file)
    boxes = course.boxes(min(course.boundaries_z_m) - BASE_DEPTH_M)
    centre_m, half_size_m, _ = as_arrays(boxes)
    radius_m = np.linalg.norm(half_size_m, axis=1)
    tiles = []
    flats_m = _flats_m(course)
    for index, (from_m, to_m) in enumerate(flats_m):
        goals_m = [min(start + GOAL_PAST_OBSTACLE_M, end - STANDING_ROOM_M) for start, end in flats_m[index + 1 :]]
        goals_m = goals_m or [course.boundaries_m[-1] - STANDING_ROOM_M]
        goal_m = max([goals_m[0], *(goal for goal in goals_m if goal < to_m + STRETCH_M)])
        sections = course.bare_sections[course.section_index(to_m) : course.section_index(goal_m) + 1]
        if goal_m <= to_m or all(section.kind == Flat.kind for section in sections):
            continue
        origin_m = to_m - START_LENGTH_M
        if goal_m - origin_m > LONGEST_ROUTE_M:
            raise InputError(
                f"{name_or_file}: training needs a flat of {SHORTEST_FLAT_M} m within every"
                f" {LONGEST_ROUTE_M - START_LENGTH_M - GOAL_PAST_OBSTACLE_M:g} m, and there is none after {to_m:g} m"
            )
        points_m, _ = course.route.sample(np.arange(origin_m, goal_m, 0.5))
        apart_m = np.linalg.norm(centre_m[:, None, :2] - points_m[:, :2], axis=2).min(axis=1) - radius_m
        near = [box for box, distance_m in zip(boxes, apart_m) if distance_m < KEPT_WITHIN_M]
        tiles.append(Tile(course, near, goal_m - origin_m, origin_m, run_up_m=to_m - from_m - STANDING_ROOM_M))
    if not tiles:
        raise InputError(f"{name_or_file} is all flat, which the terrain kind flat already is")
    return tiles


def _flats_m(course: Course) -> list[tuple[float, float]]:
    spans_m = zip(course.bare_sections, course.boundaries_m, course.boundaries_m[1:])
    return [(start, end) for s, start, end in spans_m if s.kind == Flat.kind and s.length >= SHORTEST_FLAT_M]
