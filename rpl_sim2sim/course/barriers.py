"""The sections in which something stands across the way: a door, a wall and a table. Their ground is level."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from rpl_sim2sim.course.boxes import Box, block
from rpl_sim2sim.course.sections import DEAD_END, Flat, Labels, Site

LINTEL_HEIGHT_M = 0.3
TABLE_TOP_THICKNESS_M = 0.04
TABLE_LEG_SIDE_M = 0.05


@dataclass(frozen=True)
class Door(Flat):
    """A wall across the course, `length` thick, with an opening in the middle and a lintel over that."""

    kind: ClassVar[str] = "door"
    labels: ClassVar[Labels] = ("door",)
    length: float = 0.12
    opening: float = 0.8
    height: float = 2.0

    def barriers(self, site: Site) -> list[Box]:
        """The lintel, and the wall to each side of the opening."""
        along_m = (site.x_m, site.x_m + self.length)
        jamb_m = self.opening / 2
        edge_m = max(site.width_m / 2, jamb_m + self.length)
        lintel_z_m = site.z_m + self.height
        return [
            block(along_m, (-edge_m, edge_m), (lintel_z_m, lintel_z_m + LINTEL_HEIGHT_M)),
            block(along_m, (jamb_m, edge_m), (site.z_m, lintel_z_m)),
            block(along_m, (-edge_m, -jamb_m), (site.z_m, lintel_z_m)),
        ]


@dataclass(frozen=True)
class Wall(Flat):
    """A wall across the course, `length` thick."""

    kind: ClassVar[str] = "wall"
    labels: ClassVar[Labels] = (DEAD_END,)
    length: float = 0.2
    height: float = 2.0

    def barriers(self, site: Site) -> list[Box]:
        """The wall."""
        return [site._replace(base_z_m=site.z_m).slab(0.0, self.length, self.height)]


@dataclass(frozen=True)
class Table(Flat):
    """A top on four legs, `length` deep. It is `breadth` wide, or as wide as the course if that is less."""

    kind: ClassVar[str] = "table"
    labels: ClassVar[Labels] = (DEAD_END,)
    length: float = 0.7
    height: float = 0.75
    breadth: float = 1.4

    def barriers(self, site: Site) -> list[Box]:
        """The top and the legs."""
        edge_m = min(self.breadth, site.width_m) / 2
        far_m = site.x_m + self.length
        underside_z_m = site.z_m + self.height - TABLE_TOP_THICKNESS_M
        top = block((site.x_m, far_m), (-edge_m, edge_m), (underside_z_m, site.z_m + self.height))
        legs = [
            block((x_m, x_m + TABLE_LEG_SIDE_M), (y_m, y_m + TABLE_LEG_SIDE_M), (site.z_m, underside_z_m))
            for x_m in (site.x_m, far_m - TABLE_LEG_SIDE_M)
            for y_m in (-edge_m, edge_m - TABLE_LEG_SIDE_M)
        ]
        return [top, *legs]
