"""The kinds of section and the course that chains them along x. Training tiles are courses too.

Fields are named as in course files: lengths in metres, measured horizontally, and angles in degrees.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Union

import numpy as np

from rpl_sim2sim.course.boxes import Box, block, plate

RAMP_THICKNESS_M = 0.15
RAMP_END_THICKNESS_M = 0.02
STONE_LANE_GAP_M = 0.05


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


@dataclass(frozen=True)
class Flat:
    """Level ground."""

    kind: ClassVar[str] = "flat"
    length: float

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return np.zeros_like(along_m)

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
class Stairs:
    """Each step is a riser followed by a tread."""

    kind: ClassVar[str] = "stairs"
    steps: int
    rise: float
    tread: float

    @property
    def length(self) -> float:
        """The horizontal length, in metres."""
        return self.steps * self.tread

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return self.rise * np.minimum(np.floor(along_m / self.tread) + 1, self.steps)

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        return [site.slab(i * self.tread, (i + 1) * self.tread, (i + 1) * self.rise) for i in range(self.steps)]


@dataclass(frozen=True)
class Stones:
    """Pairs of square stones, with `gap` from edge to edge before each pair and after the last."""

    kind: ClassVar[str] = "stones"
    count: int
    size: float
    gap: float
    stagger: float = 0.0
    """The right lane's shift along the course, as a share of size + gap."""

    @property
    def length(self) -> float:
        """The horizontal length, in metres."""
        return self.count * (self.size + self.gap) + self.gap

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return np.zeros_like(along_m)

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


Section = Union[Flat, Slope, Stairs, Stones]


@dataclass(frozen=True)
class Course:
    """Sections laid end to end from x = 0 and z = 0, centred on y = 0."""

    width: float
    sections: tuple[Section, ...]

    @cached_property
    def boundaries_x_m(self) -> list[float]:
        """Where each section starts, and where the last one ends."""
        return np.cumsum([0.0] + [section.length for section in self.sections]).tolist()

    @cached_property
    def boundaries_z_m(self) -> list[float]:
        """The height at which each section starts, and at which the last one ends."""
        return np.cumsum([0.0] + [float(s.height_m(np.array(s.length))) for s in self.sections]).tolist()

    def middle_x_m(self, section_index: int) -> float:
        """Where the middle of a section is."""
        return self.boundaries_x_m[:-1][section_index] + self.sections[section_index].length / 2

    def section_index(self, x_m: float) -> int:
        """The section at `x_m`; the first and the last count as endless."""
        return bisect_right(self.boundaries_x_m, x_m, 1, len(self.sections)) - 1

    def height_m(self, x_m: np.ndarray) -> np.ndarray:
        """The height of the walking surface, continued across gaps and past both ends."""
        height_m = np.zeros_like(x_m)
        met = slice(self.section_index(np.min(x_m)), self.section_index(np.max(x_m)) + 1)
        for section, start_m, start_z_m in zip(self.sections[met], self.boundaries_x_m[met], self.boundaries_z_m[met]):
            along_m = np.clip(x_m - start_m, 0.0, section.length)
            height_m = np.where(x_m >= start_m, start_z_m + section.height_m(along_m), height_m)
        return height_m

    def height_at_m(self, x_m: float) -> float:
        """`height_m` of one point, and much quicker. The fall check asks at every step."""
        if x_m < 0:
            return 0.0
        index = self.section_index(x_m)
        section = self.sections[index]
        along_m = min(x_m - self.boundaries_x_m[index], section.length)
        return self.boundaries_z_m[index] + float(section.height_m(np.array(along_m)))

    def has_stones(self, x_m: np.ndarray, margin_m: float = 0.0) -> np.ndarray:
        """Whether each point is within `margin_m` of a section of stones."""
        near = np.zeros_like(x_m, dtype=bool)
        for section, start_m in zip(self.sections, self.boundaries_x_m):
            if isinstance(section, Stones):
                near |= (x_m >= start_m - margin_m) & (x_m <= start_m + section.length + margin_m)
        return near

    def boxes(self, base_z_m: float) -> list[Box]:
        """The boxes of all sections. Those that stand on something reach down to `base_z_m`."""
        boxes = []
        for index, (section, x_m, z_m) in enumerate(zip(self.sections, self.boundaries_x_m, self.boundaries_z_m)):
            neighbours = self.sections[max(index - 1, 0) : index + 2]
            between_flats = all(isinstance(other, Flat) for other in neighbours[::2])
            boxes += section.boxes(Site(x_m, z_m, self.width, base_z_m, between_flats))
        return boxes
