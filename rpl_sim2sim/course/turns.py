"""The sections in which the route bends: a level landing, and fanned steps."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rpl_sim2sim.course.boxes import Box, Pose, block, moved, span
from rpl_sim2sim.course.sections import STAIRS, Labels, Level, Site

TURN = "turn"
"""Labels the sections in which the route bends."""
WEDGE_TIP_M = 0.08
"""Boxes cannot fill a sharp wedge. This near to its tip, they jut out of it."""


@dataclass(frozen=True)
class Bend:
    """A section whose route is an arc about a pivot. It turns left if `angle` is positive."""

    angle: float
    radius: float
    """From the pivot to the route. A half turn sets two lanes twice this far apart, from middle to middle."""

    @property
    def length(self) -> float:
        """The length along the route, in metres."""
        return self.radius * self._sweep_rad

    @property
    def side(self) -> float:
        """1 if the pivot is on the left, and -1 if it is on the right."""
        return math.copysign(1.0, self.angle)

    @property
    def corners(self) -> int:
        """How many corners the outer edge has."""
        return math.ceil(abs(self.angle) / 90)

    @property
    def _sweep_rad(self) -> float:
        return math.radians(abs(self.angle))

    def pose(self, share: float) -> Pose:
        """The route after this share of the bend, seen from its start."""
        turned_rad = share * self._sweep_rad
        aside_m = self.radius * (1 - math.cos(turned_rad))
        return Pose(self.radius * math.sin(turned_rad), self.side * aside_m, self.side * turned_rad)

    def _slab(
        self, site: Site, share: float, ahead_m: tuple[float, float], out_m: tuple[float, float], height_m: float = 0.0
    ) -> Box:
        """A box in line with the route at `share`. It spans `ahead_m` from there, and `out_m` from the pivot."""
        across_m = span(self.side * (self.radius - out_m[0]), self.side * (self.radius - out_m[1]))
        pose = self.pose(share)
        box = block(ahead_m, across_m, (site.base_z_m, site.z_m + height_m))
        return moved(box, pose._replace(x_m=site.x_m + pose.x_m))


@dataclass(frozen=True)
class Turn(Level, Bend):
    """A level landing, which reaches in to the pivot. It is square for a quarter turn, and oblong for a half turn."""

    kind: ClassVar[str] = "turn"
    labels: ClassVar[Labels] = (TURN,)

    def boxes(self, site: Site) -> list[Box]:
        """The section's boxes when it is built at `site`."""
        outer_m = self.radius + site.width_m / 2
        if abs(self.angle) == 90:
            return [self._slab(site, 0.0, (0.0, outer_m), (0.0, outer_m))]
        if abs(self.angle) == 180:
            return [self._slab(site, 0.0, (0.0, outer_m), (-outer_m, outer_m))]
        if self.corners == 1:
            return self._wedge(site, outer_m)
        edge_m = outer_m * math.tan(self._sweep_rad / 4)
        return [
            self._slab(site, 0.0, (0.0, edge_m), (0.0, outer_m)),
            self._slab(site, 0.5, (-edge_m, edge_m), (edge_m / math.tan(self._sweep_rad / 2), outer_m)),
            self._slab(site, 1.0, (-edge_m, 0.0), (0.0, outer_m)),
        ]

    def _wedge(self, site: Site, outer_m: float) -> list[Box]:
        """Pairs of boxes that shrink towards the pivot, so that none juts into the sections on either side."""
        boxes = []
        while outer_m > max(self.radius - site.width_m / 2, 0.0):
            edge_m = outer_m * math.tan(self._sweep_rad / 2)
            inner_m = edge_m / math.tan(self._sweep_rad)
            out_m = (inner_m if inner_m > WEDGE_TIP_M else 0.0, outer_m)
            boxes += [self._slab(site, 0.0, (0.0, edge_m), out_m), self._slab(site, 1.0, (-edge_m, 0.0), out_m)]
            outer_m = out_m[0]
        return boxes


@dataclass(frozen=True)
class FannedStairs(Bend):
    """Steps whose risers all point at the pivot, as the winders of a staircase do."""

    kind: ClassVar[str] = "fanned_stairs"
    labels: ClassVar[Labels] = (STAIRS, TURN)
    steps: int
    rise: float

    @property
    def corners(self) -> int:
        """How many corners the outer edge has."""
        return self.steps

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return self.rise * np.minimum(np.floor(along_m / self.length * self.steps) + 1, self.steps)

    def depth_m(self, width_m: float) -> float:
        """How far each step's box reaches from its riser. That of the top step reaches on under the next section."""
        return (self.radius + width_m / 2) * math.sin(self._sweep_rad / self.steps)

    def boxes(self, site: Site) -> list[Box]:
        """One box for each step. It shows a wedge, and the rest of it lies under the higher steps."""
        step_rad = self._sweep_rad / self.steps
        out_m = ((self.radius - site.width_m / 2) * math.cos(step_rad), self.radius + site.width_m / 2)
        depth_m = self.depth_m(site.width_m)
        ahead_m = (0.0, depth_m) if self.rise > 0 else (-depth_m, 0.0)
        first_edge = 0 if self.rise > 0 else 1
        return [
            self._slab(site, (first_edge + i) / self.steps, ahead_m, out_m, (i + 1) * self.rise)
            for i in range(self.steps)
        ]
