"""Draws the tiles that are not the paper's: high steps, gaps and beams, staircases between walls, and hazards."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rpl_sim2sim.course import (
    Beam,
    Box,
    Course,
    Door,
    FannedStairs,
    Fitted,
    Flat,
    Gap,
    Platform,
    Section,
    Stairs,
    Step,
    Table,
    Turn,
    Wall,
    plate,
    tightest_radius_m,
)
from rpl_training.config.terrain import TileRanges, by_level
from rpl_training.terrain.tile import END_LENGTH_M, START_LENGTH_M, Tile

SIDES = ("none", "left", "right", "both")
HOUSE_WIDTH_M = (0.9, 1.6)
HOUSE_RISER_M = (0.1, 0.23)
"""By level."""
DEEP_M = (0.65, 3.0)
"""A floor this far down cannot be stepped onto."""
CLEAR_AROUND_START_M = 1.0


class BuildingTiles:
    """Each public method draws a tile of the kind that it is named for, from a difficulty of 0 to 1."""

    def __init__(self, ranges: TileRanges, rng: np.random.Generator) -> None:
        self._ranges = ranges
        self._rng = rng

    def high_steps(self, difficulty: float) -> Tile:
        """A platform, or a short flight of high stairs up and another down."""
        rng = self._rng
        if rng.random() < 0.55:
            height_m = by_level(self._ranges.ledge_m, self._jittered(difficulty))
            sections: list[Section] = [Platform(height_m, rng.uniform(0.7, 2.0))]
        else:
            rise_m = by_level(self._ranges.high_riser_m, self._jittered(difficulty)) * rng.choice((-1, 1))
            flights = [Stairs(int(rng.integers(2, 7)), sign * rise_m, rng.uniform(0.26, 0.42)) for sign in (1, -1)]
            sections = [flights[0], Flat(rng.uniform(0.6, 1.4)), flights[1]]
        return Tile.of(self._course(self._width_m(), sections, floor_m=rng.choice((0.0, rng.uniform(0.0, 2.0)))))

    def gaps(self, difficulty: float) -> Tile:
        """One or two gaps, or a beam."""
        rng = self._rng
        if rng.random() < 0.2:
            breadth_m = by_level(self._ranges.beam_breadth_m, self._jittered(difficulty))
            sections: list[Section] = [Beam(rng.uniform(1.5, 3.5), breadth_m)]
        else:
            first, second = (Gap(by_level(self._ranges.gap_m, self._jittered(difficulty))) for _ in range(2))
            sections = [first, Flat(rng.uniform(0.8, 2.0)), second]
            del sections[rng.choice((1, 3)) :]
        return Tile.of(self._course(self._width_m(), sections, floor_m=rng.uniform(*DEEP_M)))

    def buildings(self, difficulty: float) -> Tile:
        """Often a door, and then two flights with a turn between them. Most have walls or rails."""
        rng = self._rng
        width_m = rng.uniform(*HOUSE_WIDTH_M)
        rise_m = by_level(HOUSE_RISER_M, difficulty * rng.uniform(0.6, 1.0)) * rng.choice((-1, 1))
        sections: list[Section] = []
        if rng.random() < 0.5:
            opening_m = min(by_level((1.0, 0.75), self._jittered(difficulty)), width_m)
            door = Door(rng.uniform(0.08, 0.3), opening_m, rng.uniform(1.9, 2.2))
            sections += [Flat(rng.uniform(0.2, 0.8)), door, Flat(rng.uniform(0.5, 1.2))]
        tread_m = rng.uniform(0.24, 0.32)
        first, second = (self.varied(Stairs(int(rng.integers(2, 8)), rise_m, tread_m)) for _ in range(2))
        angle_deg = float(rng.choice((90, 180, rng.uniform(30, 150)), p=(0.3, 0.5, 0.2)) * rng.choice((-1, 1)))
        radius_m = tightest_radius_m(width_m) + max(rng.uniform(-0.3, 0.3), 0.0)
        bend: Section = Turn(angle_deg, radius_m)
        if rng.random() < 0.25:
            bend = FannedStairs(angle_deg, radius_m, max(round(bend.length / rng.uniform(0.25, 0.35)), 2), rise_m)
        if rng.random() < 0.1:
            sections += [Flat(1.0), Turn(angle_deg, radius_m), Flat(1.0)]
        else:
            sections += [first, bend, second]
        sides = self.sides(walled_share=0.6)
        fitted = [Fitted(section, **sides) for section in (*sections, Flat(END_LENGTH_M))]
        floor_m = rng.choice((0.0, rng.uniform(0.0, 2.5)))
        return Tile.of(Course(width_m, (Flat(START_LENGTH_M), *fitted), floor_m))

    def hazards(self, difficulty: float) -> Tile:
        """Something that may or may not be passable, on ground that robots roam. Every level has every size."""
        rng = self._rng
        width_m = math.exp(rng.uniform(math.log(1.0), math.log(8.0)))
        sections: list[Section] = [Flat(rng.uniform(0.2, 1.2))]
        if rng.random() < 0.15:
            flight = Stairs(int(rng.integers(1, 5)), rng.uniform(*HOUSE_RISER_M) * rng.choice((-1, 1)), 0.28)
            sections += [flight, Flat(rng.uniform(0.6, 1.5))]
        hazard = self._hazard()
        sides = self.sides(walled_share=0.3) if rng.random() < 0.4 else {}
        fitted = [Fitted(section, **sides) for section in (*sections, hazard, Flat(END_LENGTH_M))]
        floor_m = rng.uniform(*DEEP_M) if hazard.kind == Gap.kind or rng.random() < 0.6 else rng.uniform(0.0, 0.6)
        tile = Tile.of(Course(width_m, (Flat(START_LENGTH_M), *fitted), floor_m), has_goal=False)
        return replace(tile, boxes=tile.boxes + self._clutter(tile.course))

    def varied(self, stairs: Stairs) -> Stairs:
        """The flight as a builder might make it: with nosings, open risers or uneven steps."""
        rng = self._rng
        return replace(
            stairs,
            open_risers=bool(rng.random() < 0.25),
            nosing=rng.uniform(0.015, 0.04) * (rng.random() < 0.4),
            uneven=rng.uniform(0.01, 0.04) * (rng.random() < 0.35),
            seed=int(rng.integers(1 << 30)),
        )

    def sides(self, walled_share: float) -> dict[str, Any]:
        """The walls and rails of a `Fitted` section. `walled_share` of them have a wall on both sides."""
        rng = self._rng
        walls = "both" if rng.random() < walled_share else SIDES[rng.integers(len(SIDES) - 1)]
        return {"walls": walls, "rails": SIDES[rng.integers(len(SIDES))] if rng.random() < 0.5 else "none"}

    def _hazard(self) -> Section:
        """Half of the steps and gaps are of about the envelope's size, since those are the hardest to judge."""
        rng = self._rng
        is_close_call = rng.random() < 0.5
        step_m = rng.uniform(0.25, 0.8) if is_close_call else rng.uniform(0.6, 3.0)
        choices: dict[Section, float] = {
            Wall(rng.uniform(0.08, 0.5), rng.uniform(1.1, 2.5)): 0.17,
            Table(rng.uniform(0.4, 1.0), rng.uniform(0.6, 1.0), rng.uniform(0.6, 2.5)): 0.1,
            Step(rng.uniform(0.25, 1.0)): 0.15,
            Step(-step_m): 0.25,
            Gap(rng.uniform(0.65, 1.3) if is_close_call else rng.uniform(1.1, 3.0)): 0.25,
            Stairs(4, rng.uniform(0.3, 0.55) * rng.choice((-1, 1)), rng.uniform(0.25, 0.4)): 0.08,
        }
        return list(choices)[rng.choice(len(choices), p=list(choices.values()))]

    def _clutter(self, course: Course) -> list[Box]:
        """Blocks, furniture and posts at any angle, the more the wider the ground is."""
        rng = self._rng
        boxes = []
        for _ in range(rng.poisson(0.8 * course.width)):
            x_m = rng.uniform(-1.0, course.boundaries_m[-1])
            y_m = rng.uniform(-0.5, 0.5) * course.width
            sides_m = np.exp(rng.uniform(math.log(0.1), math.log(1.2), 2))
            height_m = rng.choice((rng.uniform(0.05, 0.3), rng.uniform(0.6, 2.0)))
            if x_m > START_LENGTH_M + 1.0 or abs(y_m) > CLEAR_AROUND_START_M + math.hypot(*sides_m) / 2:
                top_m = (x_m, y_m, course.height_at_m(x_m) + height_m)
                boxes.append(plate(top_m, (sides_m[0], sides_m[1], height_m + 0.5), 0.0, rng.uniform(0, math.pi)))
        return boxes

    def _course(self, width_m: float, sections: list[Section], floor_m: float) -> Course:
        return Course(width_m, (Flat(START_LENGTH_M), *sections, Flat(END_LENGTH_M)), floor_m)

    def _width_m(self) -> float:
        return math.exp(self._rng.uniform(*np.log(self._ranges.width_m)))

    def _jittered(self, difficulty: float) -> float:
        return difficulty * self._rng.uniform(0.88, 1.0)
