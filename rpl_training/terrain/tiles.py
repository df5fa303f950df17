"""Draws terrain tiles. A tile is a short course along +x: a start, an obstacle, often a second one, and an end."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable, Mapping

import numpy as np

from rpl_sim2sim.course.boxes import Box, block, plate
from rpl_sim2sim.course.sections import STONE_LANE_GAP_M, Course, Flat, Section, Site, Slope, Stairs, Stones
from rpl_training.config.terrain import OBSTACLE_KINDS, TileRanges
from rpl_training.config.values import Range

Obstacle = Callable[[float, float, np.random.Generator], Section]
"""Draws a section from a difficulty of 0 to 1 and a suggested length in metres."""

START_LENGTH_M = 2.4
END_LENGTH_M = 3.0
GOAL_PAST_OBSTACLE_M = 0.6
OPEN_GROUND_HALF_SIDE_M = 30.0
FIELD_LANES_PER_SIDE = 3
FIELD_SIDE_GAP_M = 0.2
"""The widest gap between a field's lanes, on the hardest level."""


@dataclass(frozen=True)
class StoneField(Stones):
    """The two lanes of stones, and more of them to either side."""

    side_gap: float = STONE_LANE_GAP_M

    def boxes(self, site: Site) -> list[Box]:
        pitch_m = self.size + self.side_gap
        lanes = range(int(np.clip(site.width_m / 2 // pitch_m, 1, FIELD_LANES_PER_SIDE)))
        return [
            box._replace(centre_m=(x_m, math.copysign((lane + 0.5) * pitch_m, y_m), z_m))
            for box in super().boxes(site)
            for x_m, y_m, z_m in [box.centre_m]
            for lane in lanes
        ]


@dataclass(frozen=True)
class Tile:
    """One robot's world. Its episode succeeds at `goal_x_m`, which open ground has at infinity."""

    course: Course
    boxes: list[Box]
    goal_x_m: float
    steepest_slope: float


class TileFactory:
    """Draws tiles of the built-in kinds, and of the kinds that `obstacles` names."""

    def __init__(
        self, ranges: TileRanges, rng: np.random.Generator, obstacles: Mapping[str, Obstacle] | None = None
    ) -> None:
        self._obstacles = obstacles or {}
        self._ranges = ranges
        self._rng = rng

    def draw(self, kind: str, difficulty: float) -> Tile:
        """A random tile; `difficulty` runs from 0 to 1."""
        return self._open_ground(difficulty) if kind == "flat" else self._lane(kind, difficulty)

    def _open_ground(self, difficulty: float) -> Tile:
        side = (-OPEN_GROUND_HALF_SIDE_M, OPEN_GROUND_HALF_SIDE_M)
        course = Course(2 * OPEN_GROUND_HALF_SIDE_M, (Flat(OPEN_GROUND_HALF_SIDE_M),))
        boxes = [block(side, side, (-1.0, 0.0))]
        if self._rng.random() < self._ranges.rough_share:
            boxes += self._bumps(course, (START_LENGTH_M, START_LENGTH_M + 2.0), 4.0, 0.0, difficulty)
        return Tile(course, boxes, goal_x_m=math.inf, steepest_slope=0.0)

    def _lane(self, kind: str, difficulty: float) -> Tile:
        ranges = self._ranges
        rng = self._rng
        sections = [Flat(START_LENGTH_M), self._obstacle(kind, difficulty, rng.uniform(*ranges.obstacle_length_m))]
        if rng.random() < ranges.second_obstacle_share:
            other_kind = OBSTACLE_KINDS[rng.integers(len(OBSTACLE_KINDS))]
            length_m = rng.uniform(*ranges.second_obstacle_length_m)
            second = self._obstacle(other_kind, difficulty * rng.uniform(0.4, 1.0), length_m)
            sections += [Flat(rng.uniform(*ranges.landing_length_m)), second]
        # Log-uniform, because narrow lanes are the ones that look different from each other.
        width_m = math.exp(rng.uniform(*np.log(ranges.width_m)))
        course = Course(width_m, (*sections, Flat(END_LENGTH_M)))

        floor_z_m = min(course.boundaries_z_m) - rng.uniform(*ranges.pit_depth_m)
        floor = block((-5.0, course.boundaries_x_m[-1] + 5.0), (-8.0, 8.0), (floor_z_m - 1.0, floor_z_m))
        boxes = [*course.boxes(floor_z_m), floor]
        steepest_slope = 0.0
        for section, start_m in zip(course.sections, course.boundaries_x_m):
            if isinstance(section, Slope):
                incline_rad = math.radians(section.angle)
                steepest_slope = max(steepest_slope, abs(math.tan(incline_rad)))
                if rng.random() < ranges.rough_share:
                    span_m = (start_m + 0.25, start_m + section.length - 0.25)
                    boxes += self._bumps(course, span_m, 0.6, incline_rad, difficulty)
        return Tile(course, boxes, course.boundaries_x_m[-2] + GOAL_PAST_OBSTACLE_M, steepest_slope)

    def _obstacle(self, kind: str, difficulty: float, length_m: float) -> Section:
        ranges = self._ranges
        rng = self._rng
        if kind in self._obstacles:
            return self._obstacles[kind](difficulty, length_m, rng)
        # The jitter fills the space between levels.
        jittered = difficulty * rng.uniform(0.85, 1.0)
        if kind == "slopes":
            return Slope(math.degrees(math.atan(_by_level(ranges.slope, jittered))) * rng.choice((-1, 1)), length_m)
        if kind == "stones":
            # A third of the draws fall below the smallest side, so that this hardest size is common.
            largest_m = _by_level(ranges.stone_side_m, difficulty)
            smallest_m = ranges.stone_side_m[1]
            side_m = smallest_m + (largest_m - smallest_m) * max(rng.uniform(-0.5, 1.0), 0.0)
            gap_m = _by_level(ranges.stone_gap_m, jittered)
            stagger = rng.choice((-0.5, 0.5)) if rng.random() < ranges.staggered_share else 0.0
            stones = (int(np.clip(round(length_m / (side_m + gap_m)), 1, 6)), side_m, gap_m, stagger)
            if ranges.stone_field_share and rng.random() < ranges.stone_field_share:
                return StoneField(*stones, _by_level((STONE_LANE_GAP_M, FIELD_SIDE_GAP_M), jittered))
            return Stones(*stones)
        tread_m = rng.uniform(*ranges.tread_m)
        rise_m = _by_level(ranges.riser_m, jittered) * (1 if kind == "stairs_up" else -1)
        return Stairs(int(np.clip(round(length_m / tread_m), 1, 10)), rise_m, tread_m)

    def _bumps(self, course: Course, span_m: Range, width_m: float, incline_rad: float, difficulty: float) -> list[Box]:
        """Low slabs scattered over the surface."""
        rng = self._rng
        tallest_m = _by_level(self._ranges.bump_height_m, difficulty)
        x_m = rng.uniform(*span_m, size=math.ceil(3 * (span_m[1] - span_m[0])))
        top_m = course.height_m(x_m) + tallest_m * rng.uniform(0.3, 1.0, len(x_m))
        return [
            plate(
                (x, width_m * rng.uniform(-0.5, 0.5), z),
                (rng.uniform(0.2, 0.4), rng.uniform(0.2, 0.4), 0.1),
                incline_rad,
                yaw_rad=rng.uniform(0, math.pi),
            )
            for x, z in zip(x_m, top_m)
        ]


def _by_level(ends: Range, difficulty: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * difficulty
