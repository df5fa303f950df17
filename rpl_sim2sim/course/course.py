"""The course that chains sections along a route. Training tiles are courses too."""

from __future__ import annotations

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from rpl_sim2sim.course.boxes import Box, Pose, block, moved
from rpl_sim2sim.course.route import Route, arc
from rpl_sim2sim.course.sections import FOOTHOLDS, Flat, Section, Site
from rpl_sim2sim.course.sides import Fitted, tightest_radius_m
from rpl_sim2sim.course.storeys import Lanes
from rpl_sim2sim.course.turns import Bend, FannedStairs
from rpl_sim2sim.errors import InputError

FLOOR_MARGIN_M = 8.0
"""How far the floor reaches past the sections."""
FLOOR_THICKNESS_M = 1.0


@dataclass(frozen=True)
class Course:
    """Sections laid end to end, from the origin and along +x until the first bend."""

    width: float
    sections: tuple[Section | Fitted, ...]
    floor: float | None = None
    """How far a floor lies under the lowest section. With None there is no floor."""

    def __post_init__(self) -> None:
        has_walls = any(fitted.walls != "none" for fitted in self._fitted)
        for number, (section, width_m) in enumerate(zip(self.bare_sections, self.widths_m), start=1):
            least_m = tightest_radius_m(width_m) if has_walls else width_m / 2
            if isinstance(section, Bend) and section.radius < least_m - 1e-9:
                raise InputError(f"section {number}: at this width 'radius' must be {least_m:g} or more")

    @cached_property
    def _fitted(self) -> list[Fitted]:
        return [section if isinstance(section, Fitted) else Fitted(section) for section in self.sections]

    @cached_property
    def bare_sections(self) -> list[Section]:
        """The sections, without what they are fitted with."""
        return [fitted.section for fitted in self._fitted]

    @cached_property
    def widths_m(self) -> list[float]:
        """Each section's width."""
        return [fitted.width or self.width for fitted in self._fitted]

    @cached_property
    def boundaries_m(self) -> list[float]:
        """The progress at which each section starts, and at which the last one ends."""
        return list(accumulate((section.length for section in self.sections), initial=0.0))

    @cached_property
    def boundaries_z_m(self) -> list[float]:
        """The height at which each section starts, and at which the last one ends."""
        return list(accumulate((float(s.height_m(np.array(s.length))) for s in self.bare_sections), initial=0.0))

    @cached_property
    def _arcs(self) -> list[list[tuple[float, Pose]]]:
        """For each section, distances and poses along its route, from its start to its end."""
        arcs = []
        start = Pose(0.0, 0.0, 0.0)
        for section in self.bare_sections:
            turn_rad = math.radians(section.angle) if isinstance(section, Bend) else 0.0
            arcs.append([(0.0, start), *arc(start, section.length, turn_rad)])
            start = arcs[-1][-1][1]
        return arcs

    @cached_property
    def route(self) -> Route:
        """The middle of the lane."""
        knots = [self._arcs[0][0]]
        for start_m, poses in zip(self.boundaries_m, self._arcs):
            knots += [(start_m + along_m, pose) for along_m, pose in poses[1:]]
        progress_m, poses_along = zip(*knots)
        return Route(progress_m, poses_along, self.height_m)

    @property
    def start_m(self) -> float:
        """The progress at which a robot starts."""
        return self.middle_m(0)

    @property
    def goal_m(self) -> float:
        """The progress past which a robot has completed the course."""
        return self.middle_m(-1)

    def middle_m(self, section_index: int) -> float:
        """The progress at the middle of a section."""
        return self.boundaries_m[:-1][section_index] + self.sections[section_index].length / 2

    def section_index(self, progress_m: float) -> int:
        """The section at `progress_m`; the first and the last count as endless."""
        return bisect_right(self.boundaries_m, progress_m, 1, len(self.sections)) - 1

    def height_m(self, progress_m: np.ndarray) -> np.ndarray:
        """The height of the walking surface, continued across gaps and past both ends."""
        height_m = np.full_like(progress_m, self.boundaries_z_m[0])
        for index in range(self.section_index(np.min(progress_m)), self.section_index(np.max(progress_m)) + 1):
            section = self.bare_sections[index]
            along_m = progress_m - self.boundaries_m[index]
            surface_m = self.boundaries_z_m[index] + section.height_m(np.clip(along_m, 0.0, section.length))
            height_m = np.where(along_m >= 0, surface_m, height_m)
        return height_m

    def height_at_m(self, progress_m: float) -> float:
        """`height_m` of one point, and much quicker. The fall check asks at every step."""
        if progress_m < 0:
            return self.boundaries_z_m[0]
        index = self.section_index(progress_m)
        section = self.bare_sections[index]
        along_m = min(progress_m - self.boundaries_m[index], section.length)
        return self.boundaries_z_m[index] + float(section.height_m(np.array(along_m)))

    def regions_m(self, label: str) -> list[tuple[float, float]]:
        """The progress at the start and at the end of each section that has `label`."""
        spans_m = zip(self.boundaries_m, self.boundaries_m[1:])
        return [span_m for span_m, s in zip(spans_m, self.bare_sections) if label in getattr(s, "labels", ())]

    def is_on(self, progress_m: np.ndarray | float, label: str, margin_m: float = 0.0) -> np.ndarray:
        """Whether each progress is within `margin_m` of a section that has `label`.

        The shipped kinds have the labels footholds, stairs, ledge, turn, door and dead_end.
        """
        if label not in self._region_ends_m:
            self._region_ends_m[label] = np.reshape(self.regions_m(label), (-1, 2)).T.copy()
        from_m, to_m = self._region_ends_m[label]
        return from_m.searchsorted(progress_m + margin_m, "right") > to_m.searchsorted(progress_m - margin_m)

    @cached_property
    def _region_ends_m(self) -> dict[str, np.ndarray]:
        """For each label that has been asked for, the starts and then the ends of its regions."""
        return {}

    def boxes(self, base_z_m: float) -> list[Box]:
        """The ground and then the barriers. Boxes that stand on something reach down to `base_z_m`."""
        return self.ground(base_z_m) + self.barriers(base_z_m)

    def ground(self, base_z_m: float) -> list[Box]:
        """The boxes that are for walking on. The floor, if there is one, is the last."""
        boxes = []
        for index, site in enumerate(self._sites(base_z_m)):
            boxes += self._in_place(index, self.bare_sections[index].boxes(site))
        if self.floor is not None:
            x_m, y_m, _ = zip(*(pose for poses in self._arcs for _, pose in poses))
            margin_m = FLOOR_MARGIN_M + max(self.widths_m) / 2
            top_z_m = min(self.boundaries_z_m) - self.floor
            spans_m = [(min(values) - margin_m, max(values) + margin_m) for values in (x_m, y_m)]
            boxes.append(block(spans_m[0], spans_m[1], (top_z_m - FLOOR_THICKNESS_M, top_z_m)))
        return boxes

    def barriers(self, base_z_m: float) -> list[Box]:
        """The boxes that are not for walking on: walls, rails, door frames and tables."""
        boxes = []
        for index, (fitted, site) in enumerate(zip(self._fitted, self._sites(base_z_m))):
            own = fitted.barriers(site)
            for other, along_m in ((index - 1, 0.0), (index + 1, fitted.length)):
                if 0 <= other < len(self.sections):
                    own += fitted.end_walls(site, along_m, self._fitted[other], self.widths_m[other])
            boxes += self._in_place(index, own)
        return boxes

    def _sites(self, base_z_m: float) -> list[Site]:
        if self.floor is not None:
            base_z_m = min(base_z_m, min(self.boundaries_z_m) - self.floor - FLOOR_THICKNESS_M / 2)
        sites = []
        for index, start in enumerate(zip(self.boundaries_m, self.boundaries_z_m, self.widths_m)):
            neighbours = self.bare_sections[max(index - 1, 0) : index + 2]
            between_flats = all(other.kind == Flat.kind for other in neighbours[::2])
            sites.append(Site(*start, base_z_m, between_flats))
        return sites

    def _in_place(self, index: int, boxes: list[Box]) -> list[Box]:
        """Move a section's boxes from along +x to where the route has got to."""
        start_m = self.boundaries_m[index]
        _, start = self._arcs[index][0]
        if start != (start_m, 0.0, 0.0):
            boxes = [moved(box, start, start_m) for box in boxes]
        return [self._lanes.with_headroom(box, index) for box in boxes] if self._may_cross_itself else boxes

    @cached_property
    def _may_cross_itself(self) -> bool:
        headings_rad = [poses[-1][1].heading_rad for poses in self._arcs]
        return max(0.0, *headings_rad) - min(0.0, *headings_rad) > math.pi + 1e-6

    @cached_property
    def _lanes(self) -> Lanes:
        return Lanes(self.route, self.boundaries_m, self.widths_m)

    def require_clear_lanes(self) -> None:
        """Raise InputError if the course turns so that one section stands in the lane of another."""
        if not any(isinstance(section, Bend) for section in self.bare_sections):
            return
        for index, site in enumerate(self._sites(min(self.boundaries_z_m) - FLOOR_THICKNESS_M)):
            self._require_covered_top(index)
            boxes = self.bare_sections[index].boxes(site) + self._fitted[index].barriers(site)
            for box in self._in_place(index, boxes):
                other = self._lanes.blocked_section(box, index)
                if other is not None:
                    raise InputError(f"section {index + 1} is in the way of section {other + 1}")

    def _require_covered_top(self, index: int) -> None:
        fan = self.bare_sections[index]
        if not isinstance(fan, FannedStairs):
            return
        top = index + (fan.rise > 0)
        depth_m = fan.depth_m(self.widths_m[index])
        beyond_m = self.boundaries_m[top] + np.linspace(0.01, depth_m, 50) * (1 if fan.rise > 0 else -1)
        top_z_m = max(self.boundaries_z_m[index] + fan.rise, self.boundaries_z_m[index + 1])
        if (self.height_m(beyond_m) < top_z_m - 1e-6).any() or self.is_on(beyond_m, FOOTHOLDS).any():
            raise InputError(
                f"section {index + 1}: it needs solid ground, no lower, for {depth_m:.2f} m beyond its top"
            )
