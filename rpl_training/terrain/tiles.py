"""Draws terrain tiles. A lane is a short course: a start, an obstacle, often a second one, and an end."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Callable, Mapping

import numpy as np

from rpl_sim2sim.course import Box, Course, CrossSlope, Fitted, Flat, Section, Slope, Stairs, StoneField, Stones
from rpl_sim2sim.course.boxes import block, plate
from rpl_sim2sim.course.sections import STONE_LANE_GAP_M
from rpl_training.config.terrain import BUILDING_KINDS, OBSTACLE_KINDS, TileRanges, by_level
from rpl_training.config.values import Range
from rpl_training.terrain.buildings import BuildingTiles
from rpl_training.terrain.course_files import stretches
from rpl_training.terrain.tile import END_LENGTH_M, SHALLOW_FLOOR_M, START_LENGTH_M, Tile

Obstacle = Callable[[float, float, np.random.Generator], Section]
"""Draws a section from a difficulty of 0 to 1 and a suggested length in metres."""

OPEN_GROUND_HALF_SIDE_M = 30.0
FIELD_SIDE_GAP_M = 0.2
"""The widest gap between a field's lanes, on the hardest level."""
SHALLOW_PIT_M = (0.08, SHALLOW_FLOOR_M)
CROSS_SLOPE_DEG = (2.0, 17.0)
"""By level."""


class TileFactory:
    """Draws tiles of the built-in kinds, and of the kinds that `obstacles` and `courses` name."""

    def __init__(
        self,
        ranges: TileRanges,
        rng: np.random.Generator,
        obstacles: Mapping[str, Obstacle] | None = None,
        courses: Mapping[str, str] | None = None,
    ) -> None:
        self._obstacles = obstacles or {}
        self._stretches = {kind: stretches(course) for kind, course in (courses or {}).items()}
        self._buildings = BuildingTiles(ranges, rng)
        self._ranges = ranges
        self._rng = rng

    def draw(self, kind: str, difficulty: float) -> Tile:
        """A random tile; `difficulty` runs from 0 to 1."""
        if kind in self._stretches:
            return self._stretches[kind][self._rng.integers(len(self._stretches[kind]))]
        if kind in BUILDING_KINDS and kind not in self._obstacles:
            return getattr(self._buildings, kind)(difficulty)
        return self._open_ground(difficulty) if kind == "flat" else self._lane(kind, difficulty)

    def _varies(self) -> bool:
        return bool(self._ranges.variety_share) and self._rng.random() < self._ranges.variety_share

    def _open_ground(self, difficulty: float) -> Tile:
        side = (-OPEN_GROUND_HALF_SIDE_M, OPEN_GROUND_HALF_SIDE_M)
        course = Course(2 * OPEN_GROUND_HALF_SIDE_M, (Flat(OPEN_GROUND_HALF_SIDE_M),))
        boxes = [block(side, side, (-1.0, 0.0))]
        if self._rng.random() < self._ranges.rough_share:
            boxes += self._bumps(course, (START_LENGTH_M, START_LENGTH_M + 2.0), 4.0, 0.0, difficulty)
        return Tile(course, boxes)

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
        pit_m = rng.uniform(*(SHALLOW_PIT_M if self._varies() and rng.random() < 0.5 else ranges.pit_depth_m))
        sides = self._buildings.sides(walled_share=0.4) if self._varies() and width_m > 1.0 else {}
        fitted = [Fitted(section, **sides) if sides else section for section in (*sections[1:], Flat(END_LENGTH_M))]
        course = Course(width_m, (sections[0], *fitted), pit_m)

        bumps = []
        for section, start_m in zip(course.bare_sections, course.boundaries_m):
            if isinstance(section, Slope) and rng.random() < ranges.rough_share:
                span_m = (start_m + 0.25, start_m + section.length - 0.25)
                bumps += self._bumps(course, span_m, 0.6, math.radians(section.angle), difficulty)
        tile = Tile.of(course)
        return replace(tile, boxes=tile.boxes + bumps)

    def _obstacle(self, kind: str, difficulty: float, length_m: float) -> Section:
        ranges = self._ranges
        rng = self._rng
        if kind in self._obstacles:
            return self._obstacles[kind](difficulty, length_m, rng)
        # The jitter fills the space between levels.
        jittered = difficulty * rng.uniform(0.85, 1.0)
        if kind == "slopes" and self._varies():
            return CrossSlope(by_level(CROSS_SLOPE_DEG, jittered) * rng.choice((-1, 1)), length_m)
        if kind == "slopes":
            return Slope(math.degrees(math.atan(by_level(ranges.slope, jittered))) * rng.choice((-1, 1)), length_m)
        if kind == "stones":
            # A third of the draws fall below the smallest side, so that this hardest size is common.
            largest_m = by_level(ranges.stone_side_m, difficulty)
            smallest_m = ranges.stone_side_m[1]
            side_m = smallest_m + (largest_m - smallest_m) * max(rng.uniform(-0.5, 1.0), 0.0)
            gap_m = by_level(ranges.stone_gap_m, jittered)
            stagger = rng.choice((-0.5, 0.5)) if rng.random() < ranges.staggered_share else 0.0
            stones = (int(np.clip(round(length_m / (side_m + gap_m)), 1, 6)), side_m, gap_m, stagger)
            if ranges.stone_field_share and rng.random() < ranges.stone_field_share:
                field = StoneField(*stones, by_level((STONE_LANE_GAP_M, FIELD_SIDE_GAP_M), jittered))
                if not self._varies():
                    return field
                # A scattered stone may be further from the last, so the gaps begin narrower.
                scatter_m, uneven_m = rng.uniform(0, 0.06, 2)
                seed = int(rng.integers(1 << 30))
                return replace(field, gap=max(gap_m - 2 * scatter_m, 0), scatter=scatter_m, uneven=uneven_m, seed=seed)
            return Stones(*stones)
        tread_m = rng.uniform(*ranges.tread_m)
        rise_m = by_level(ranges.riser_m, jittered) * (1 if kind == "stairs_up" else -1)
        stairs = Stairs(int(np.clip(round(length_m / tread_m), 1, 10)), rise_m, tread_m)
        return self._buildings.varied(stairs) if self._varies() else stairs

    def _bumps(self, course: Course, span_m: Range, width_m: float, incline_rad: float, difficulty: float) -> list[Box]:
        """Low slabs scattered over the surface."""
        rng = self._rng
        tallest_m = by_level(self._ranges.bump_height_m, difficulty)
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
