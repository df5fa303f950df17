"""Where a course comes back over itself: makes room for the lower storey, and finds what is still in its way."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from rpl_sim2sim.course.boxes import Box, rotation
from rpl_sim2sim.course.route import Route

SLAB_THICKNESS_M = 0.2
HEADROOM_M = 2.2
BODY_HEIGHTS_M = (0.03, 0.5, 1.0, 1.5)
"""A lane is blocked by what reaches any of these heights over it."""
SPACING_M = 0.08
LANE_SHARES = (-0.4, 0.0, 0.4)


class Lanes:
    """Points all over a course's walking surface."""

    def __init__(self, route: Route, boundaries_m: Sequence[float], widths_m: Sequence[float]) -> None:
        progress_m = np.arange(SPACING_M / 2, route.length_m, SPACING_M).repeat(len(LANE_SHARES))
        self._section = np.searchsorted(boundaries_m, progress_m) - 1
        offset_m = np.take(widths_m, self._section) * np.resize(LANE_SHARES, len(progress_m))
        self._points_m, heading_rad = route.sample(progress_m)
        self._points_m[:, 0] -= offset_m * np.sin(heading_rad)
        self._points_m[:, 1] += offset_m * np.cos(heading_rad)

    def with_headroom(self, box: Box, section: int) -> Box:
        """`box` of that section, without the part that reaches down into a lane of a lower storey."""
        blocked = self._blocked(box, section)
        if not len(blocked) or any(box.quat_wxyz[1:3]):
            return box
        top_m = box.centre_m[2] + box.half_size_m[2]
        lane_z_m = self._points_m[blocked, 2].max()
        bottom_m = min(lane_z_m + HEADROOM_M, top_m - SLAB_THICKNESS_M)
        if bottom_m <= lane_z_m + BODY_HEIGHTS_M[-1]:
            return box
        half_size_m = (*box.half_size_m[:2], (top_m - bottom_m) / 2)
        return Box((*box.centre_m[:2], (top_m + bottom_m) / 2), half_size_m, box.quat_wxyz)

    def blocked_section(self, box: Box, section: int) -> int | None:
        """The index of a section whose lane `box` of that `section` is in, if there is one."""
        return next(iter(self._section[self._blocked(box, section)].tolist()), None)

    def _blocked(self, box: Box, section: int) -> np.ndarray:
        """The indices of the points that `box` blocks. Those of its own section and its neighbours do not count."""
        to_world = rotation(box)
        reach_m = np.abs(to_world) @ box.half_size_m
        is_near = (np.abs(self._points_m[:, :2] - box.centre_m[:2]) < reach_m[:2]).all(axis=1)
        near = np.flatnonzero(is_near & (np.abs(self._section - section) > 1))
        bodies_m = self._points_m[near, None] + np.outer(BODY_HEIGHTS_M, (0, 0, 1))
        return near[(np.abs((bodies_m - box.centre_m) @ to_world) < box.half_size_m).all(axis=2).any(axis=1)]
