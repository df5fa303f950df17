"""What a section is, and the straight kinds that a robot walks on.

Fields are named as in course files: lengths in metres, measured horizontally, and angles in degrees.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, Tuple

import numpy as np

from rpl_sim2sim.course.boxes import Box, block, plate

RAMP_THICKNESS_M = 0.15
RAMP_END_THICKNESS_M = 0.02
TREAD_THICKNESS_M = 0.04
STONE_LANE_GAP_M = 0.05
FIELD_LANES_PER_SIDE = 3

Labels = Tuple[str, ...]
FOOTHOLDS = "footholds"
"""Labels ground where a foot cannot go just anywhere."""
STAIRS = "stairs"
LEDGE = "ledge"
"""Labels a single change of level, of any height."""
DEAD_END = "dead_end"
"""Labels what no robot can pass."""


class Site(NamedTuple):
    """Where a section is built: its start, the course's width, and the level that its boxes stand on."""

    x_m: float
    z_m: float
    width_m: float
    base_z_m: float
    between_flats: bool

    def slab(self, from_m: float, to_m: float, height_m: float = 0.0) -> Box:
        """A box of the course's width, over a span and up to a height that count from the section's start."""
        across = (-self.width_m / 2, self.width_m / 2)
        return block((self.x_m + from_m, self.x_m + to_m), across, (self.base_z_m, self.z_m + height_m))


class Section(Protocol):
    """A stretch of a course. It is built as if along +x, and the course moves it to where the route has got to.

    A section may also have `labels`, which name its region, and `barriers(site)`: boxes that are not for walking on.
    """

    @property
    def kind(self) -> str:
        """The name by which results and course files know it."""

    @property
    def length(self) -> float:
        """The horizontal length along the route, in metres."""

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""

    def boxes(self, site: Site) -> list[Box]:
        """The section's ground when it is built at `site`."""


class Level:
    """The part that all sections share whose route neither climbs nor descends."""

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return np.zeros_like(along_m)


@dataclass(frozen=True)
class Flat(Level):
    """Level ground."""

    kind: ClassVar[str] = "flat"
    length: float

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        return [site.slab(0.0, self.length)]


@dataclass(frozen=True)
class Slope:
    """A ramp, which descends if `angle` is negative."""

    kind: ClassVar[str] = "slope"
    angle: float
    length: float

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return along_m * math.tan(math.radians(self.angle))

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        if site.between_flats or self.angle == 0:
            return [self._plate(site, 0.0, self.length, RAMP_THICKNESS_M)]
        # A tilted plate's underside juts out past its high end. Only a flat hides that, so here the end is thin.
        jut_m = min(RAMP_THICKNESS_M * abs(math.sin(math.radians(self.angle))), self.length / 2)
        if self.angle < 0:
            spans = ((0.0, jut_m, RAMP_END_THICKNESS_M), (jut_m, self.length, RAMP_THICKNESS_M))
        else:
            spans = (
                (0.0, self.length - jut_m, RAMP_THICKNESS_M),
                (self.length - jut_m, self.length, RAMP_END_THICKNESS_M),
            )
        return [self._plate(site, *span) for span in spans]

    def _plate(self, site: Site, from_m: float, to_m: float, thickness_m: float) -> Box:
        incline_rad = math.radians(self.angle)
        middle_m = (from_m + to_m) / 2
        top_centre = (site.x_m + middle_m, 0.0, site.z_m + middle_m * math.tan(incline_rad))
        return plate(top_centre, ((to_m - from_m) / math.cos(incline_rad), site.width_m, thickness_m), incline_rad)


@dataclass(frozen=True)
class CrossSlope(Level):
    """Ground that is tilted about the route. Its left side is the higher if `angle` is positive."""

    kind: ClassVar[str] = "cross_slope"
    angle: float
    length: float

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        roll_rad = math.radians(self.angle)
        half_m = (self.length / 2, site.width_m / 2 / math.cos(roll_rad), RAMP_THICKNESS_M / 2)
        centre_m = (site.x_m + half_m[0], half_m[2] * math.sin(roll_rad), site.z_m - half_m[2] * math.cos(roll_rad))
        return [Box(centre_m, half_m, (math.cos(roll_rad / 2), math.sin(roll_rad / 2), 0.0, 0.0))]


@dataclass(frozen=True)
class Stairs:
    """Each step is a riser followed by a tread."""

    kind: ClassVar[str] = "stairs"
    labels: ClassVar[Labels] = (STAIRS,)
    steps: int
    rise: float
    tread: float
    open_risers: bool = False
    nosing: float = 0.0
    """How far each tread juts out over the one below."""
    uneven: float = 0.0
    """The most by which a step's rise, and its tread, differ from the stated ones. The whole flight keeps its size."""
    seed: int = 0

    @property
    def length(self) -> float:
        """The horizontal length, in metres."""
        return self.steps * self.tread

    @cached_property
    def _profile_m(self) -> np.ndarray:
        """Two rows: where each riser is, and the level before it. The last column is the flight's end."""
        profile_m = np.outer((self.tread, self.rise), np.arange(self.steps + 1))
        if self.uneven:
            profile_m[:, 1:-1] += np.random.default_rng(self.seed).uniform(-0.5, 0.5, (2, self.steps - 1)) * self.uneven
        return profile_m

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        risers_m, levels_m = self._profile_m
        edges_m = risers_m[:-1] - math.copysign(self.nosing, self.rise)
        return levels_m[np.searchsorted(edges_m, along_m, side="right")]

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        risers_m, levels_m = self._profile_m.tolist()
        steps = list(zip(risers_m, risers_m[1:], levels_m[1:]))
        boxes = [] if self.open_risers else [site.slab(from_m, to_m, level_m) for from_m, to_m, level_m in steps]
        if not (self.open_risers or self.nosing):
            return boxes

        def board(from_m: float, to_m: float, level_m: float) -> Box:
            return site._replace(base_z_m=site.z_m + level_m - TREAD_THICKNESS_M).slab(from_m, to_m, level_m)

        if self.rise > 0:
            return boxes + [board(from_m - self.nosing, to_m, level_m) for from_m, to_m, level_m in steps]
        # Going down, the first nosing belongs to the ground before the flight, and the last tread has none.
        boxes += [board(0.0, self.nosing, 0.0)] if self.nosing else []
        return boxes + [board(start, min(end + self.nosing, self.length), level) for start, end, level in steps]


@dataclass(frozen=True)
class Step:
    """One change of level, which is a drop if `rise` is negative, and then `length` of level ground."""

    kind: ClassVar[str] = "step"
    labels: ClassVar[Labels] = (LEDGE,)
    rise: float
    length: float = 1.0

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return np.full(np.shape(along_m), self.rise)

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        return [site.slab(0.0, self.length, self.rise)]


@dataclass(frozen=True)
class Platform:
    """A box across the course: up at its start, and down again at its end."""

    kind: ClassVar[str] = "platform"
    labels: ClassVar[Labels] = (LEDGE,)
    height: float
    length: float

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return np.where(along_m < self.length, self.height, 0.0)

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        return [site.slab(0.0, self.length, self.height)]


@dataclass(frozen=True)
class Stones(Level):
    """Pairs of square stones, with `gap` from edge to edge before each pair and after the last."""

    kind: ClassVar[str] = "stones"
    labels: ClassVar[Labels] = (FOOTHOLDS,)
    count: int
    size: float
    gap: float
    stagger: float = 0.0
    """The right lane's shift along the course, as a share of size + gap."""

    @property
    def length(self) -> float:
        """The horizontal length, in metres."""
        return self.count * (self.size + self.gap) + self.gap

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        pitch_m = self.size + self.gap
        inner_m = STONE_LANE_GAP_M / 2
        left = (inner_m, inner_m + self.size)
        right = (-inner_m - self.size, -inner_m)
        stones = []
        for across, shift in ((left, 0.0), (right, self.stagger)):
            for i in range(self.count):
                start_m = self.gap + (i + shift) * pitch_m
                # A shifted stone must not reach into the sections on either side.
                from_m = max(start_m, 0.0)
                to_m = min(start_m + self.size, self.length)
                if to_m - from_m > 1e-6:
                    stones.append(block((site.x_m + from_m, site.x_m + to_m), across, (site.base_z_m, site.z_m)))
        return stones


@dataclass(frozen=True)
class StoneField(Stones):
    """Stones in as many lanes as the width holds, up to three to each side of the route."""

    kind: ClassVar[str] = "stone_field"
    side_gap: float = STONE_LANE_GAP_M
    """From edge to edge between lanes."""
    scatter: float = 0.0
    """The most by which a stone is out of its place, along the route and across it."""
    uneven: float = 0.0
    """The most by which a stone is higher or lower than the route."""
    seed: int = 0

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        pitch_m = self.size + self.side_gap
        lanes = min(max(int(site.width_m / 2 // pitch_m), 1), FIELD_LANES_PER_SIDE)
        places = [(stone, (lane + 0.5) * pitch_m) for stone in super().boxes(site) for lane in range(lanes)]
        reach_m = (self.scatter, self.scatter, self.uneven)
        shifts_m = np.random.default_rng(self.seed).uniform(-1, 1, (len(places), 3)) * reach_m
        stones = []
        for (stone, aside_m), (ahead_m, leftward_m, up_m) in zip(places, shifts_m.tolist()):
            x_m, y_m, z_m = stone.centre_m
            half_length_m = stone.half_size_m[0]
            x_m = min(max(x_m + ahead_m, site.x_m + half_length_m), site.x_m + self.length - half_length_m)
            stones.append(stone._replace(centre_m=(x_m, math.copysign(aside_m, y_m) + leftward_m, z_m + up_m)))
        return stones


@dataclass(frozen=True)
class Gap(Level):
    """No ground at all."""

    kind: ClassVar[str] = "gap"
    labels: ClassVar[Labels] = (FOOTHOLDS,)
    length: float

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        return []


@dataclass(frozen=True)
class Beam(Level):
    """Level ground along the route that is only `breadth` wide."""

    kind: ClassVar[str] = "beam"
    labels: ClassVar[Labels] = (FOOTHOLDS,)
    length: float
    breadth: float

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        return [site._replace(width_m=self.breadth).slab(0.0, self.length)]
