"""What any section can be fitted with: a width of its own, and walls and rails along its sides."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.course.boxes import Box, Pose, block, moved, plate, span
from rpl_sim2sim.course.sections import Section, Site
from rpl_sim2sim.course.turns import Bend

SIDES = {"none": (), "left": (1.0,), "right": (-1.0,), "both": (1.0, -1.0)}
"""The sign of y on each side that a word names."""
WALL_THICKNESS_M = 0.1
"""A wall stands outside the section's width."""
WALL_HEIGHT_M = 2.2
RAIL_THICKNESS_M = 0.04
"""A rail stands inside the section's width."""
RAIL_HEIGHT_M = 0.95
POST_SPACING_M = 2.5
INNER_CORNER_DEG = 45.0


def tightest_radius_m(width_m: float) -> float:
    """The radius of a half turn whose two lanes have just one wall's thickness between them."""
    return (width_m + WALL_THICKNESS_M) / 2


class _Edge(NamedTuple):
    """A straight piece of a section's side, and the shares of the section's length at which it starts and ends."""

    start: Pose
    length_m: float
    shares: tuple[float, float]


@dataclass(frozen=True)
class Fitted:
    """A section with its own width, walls or rails. `walls` and `rails` are none, left, right or both."""

    section: Section
    width: float | None = None
    walls: str = "none"
    rails: str = "none"

    @property
    def kind(self) -> str:
        """The section's kind."""
        return self.section.kind

    @property
    def length(self) -> float:
        """The section's length along the route, in metres."""
        return self.section.length

    def barriers(self, site: Site) -> list[Box]:
        """The walls and rails, and what the section itself puts in the way."""
        boxes = list(self.section.barriers(site)) if hasattr(self.section, "barriers") else []
        if self.walls == self.rails == "none":
            return boxes
        middle_m, end_m = self.section.height_m(np.array([0.5, 1.0]) * self.length).tolist()
        wall_z_m = (site.base_z_m, site.z_m + max(0.0, middle_m, end_m) + WALL_HEIGHT_M)
        for side in SIDES[self.walls]:
            for edge in self._edges(site, side):
                boxes.append(
                    moved(block((0.0, edge.length_m), span(0.0, side * WALL_THICKNESS_M), wall_z_m), edge.start)
                )
        for side in SIDES[self.rails]:
            for edge in self._edges(site, side):
                from_z_m, to_z_m = (site.z_m + RAIL_HEIGHT_M + share * end_m for share in edge.shares)
                rail = _rail(edge.length_m, side, from_z_m, to_z_m, site.base_z_m)
                # A wall carries its rail, which then needs no posts.
                boxes += [moved(box, edge.start) for box in (rail[:1] if side in SIDES[self.walls] else rail)]
        return boxes

    def end_walls(self, site: Site, along_m: float, neighbour: Fitted, neighbour_width_m: float) -> list[Box]:
        """The walls that close one end of this section, at `along_m`, where a narrower walled section meets it."""
        if site.width_m - neighbour_width_m <= 2 * WALL_THICKNESS_M:
            return []
        end = self.section.pose(along_m / self.length) if isinstance(self.section, Bend) else Pose(along_m, 0.0, 0.0)
        top_z_m = site.z_m + (float(self.section.height_m(np.array(along_m))) if along_m else 0.0) + WALL_HEIGHT_M
        ahead_m = span(0.0, WALL_THICKNESS_M if along_m else -WALL_THICKNESS_M)
        return [
            moved(
                block(ahead_m, span(side * neighbour_width_m / 2, side * site.width_m / 2), (site.base_z_m, top_z_m)),
                end._replace(x_m=site.x_m + end.x_m),
            )
            for side in SIDES[self.walls]
            if side in SIDES[neighbour.walls]
        ]

    def _edges(self, site: Site, side: float) -> list[_Edge]:
        bend = self.section
        aside_m = side * site.width_m / 2
        if not isinstance(bend, Bend):
            return [_Edge(Pose(site.x_m, aside_m, 0.0), self.length, (0.0, 1.0))]
        if side != bend.side:
            # Outside, the pieces touch the lane's arc and meet in corners beyond it.
            reach_m = (bend.radius + site.width_m / 2) * math.tan(math.radians(abs(bend.angle)) / bend.corners / 2)
            corners = [bend.pose(i / bend.corners).point_m(reach_m, aside_m) for i in range(bend.corners)]
            points_m = [(0.0, aside_m), *corners, bend.pose(1.0).point_m(0.0, aside_m)]
            shares = [0.0, *((i + 0.5) / bend.corners for i in range(bend.corners)), 1.0]
        elif bend.radius - site.width_m / 2 > WALL_THICKNESS_M:
            shares = np.linspace(0.0, 1.0, math.ceil(abs(bend.angle) / INNER_CORNER_DEG) + 1).tolist()
            points_m = [bend.pose(share).point_m(0.0, aside_m) for share in shares]
        else:
            return []
        return [
            _Edge(Pose(site.x_m + x0, y0, math.atan2(y1 - y0, x1 - x0)), math.hypot(x1 - x0, y1 - y0), between)
            for (x0, y0), (x1, y1), between in zip(points_m, points_m[1:], zip(shares, shares[1:]))
        ]


def _rail(length_m: float, side: float, from_z_m: float, to_z_m: float, base_z_m: float) -> list[Box]:
    """A bar along +x, and then its posts."""
    climb_m = to_z_m - from_z_m
    top_centre_m = (length_m / 2, -side * RAIL_THICKNESS_M / 2, from_z_m + climb_m / 2)
    size_m = (math.hypot(length_m, climb_m), RAIL_THICKNESS_M, RAIL_THICKNESS_M)
    boxes = [plate(top_centre_m, size_m, math.atan2(climb_m, length_m))]
    bays = math.ceil(length_m / POST_SPACING_M)
    for post in range(bays + 1):
        x_m = post / bays * (length_m - RAIL_THICKNESS_M)
        top_z_m = from_z_m + post / bays * climb_m - RAIL_THICKNESS_M / 2
        boxes.append(block((x_m, x_m + RAIL_THICKNESS_M), span(0.0, -side * RAIL_THICKNESS_M), (base_z_m, top_z_m)))
    return boxes
