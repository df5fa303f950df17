"""Where each robot is on its tile's route. Terms ask this for progress, offset, heading and region."""

from __future__ import annotations

import numpy as np
import torch
from holosoma.envs.base_task.base_task import BaseTask
from scipy.ndimage import minimum_filter1d

from rpl_sim2sim.course import FOOTHOLDS
from rpl_training.ops.tensors import assign_where, into_heading
from rpl_training.terrain.tile import LONGEST_ROUTE_M, SHALLOW_FLOOR_M, Tile

BIN_M = 0.05
BINS = round(LONGEST_ROUTE_M / BIN_M)
LOWEST_WITHIN_M = 0.2
FOOTHOLD_MARGINS_M = (0.0, 0.6, 1.4)
"""For being on footholds, near them, and in sight of them."""
_MIDDLES_M = (np.arange(BINS) + 0.5) * BIN_M


class Routes:
    """Properties have a leading axis of robots, and hold as of the last `follow` or `start`."""

    def __init__(self, env: BaseTask) -> None:
        self._tile = env.terrain.tile
        self._table = torch.tensor(np.array([_bins(tile) for tile in env.terrain.tiles]), device=env.device).float()
        """[tile, bin, column], with the columns of `_bins`."""
        self.progress_m = env.buffer("route.progress")
        self.offset_m = env.buffer("route.offset")
        """To the left of the route."""
        self._here = env.buffer("route.here", self._table.shape[2])
        self.sees_footholds = env.buffer("route.sees_footholds", dtype=torch.bool)

    @property
    def heading_rad(self) -> torch.Tensor:
        """The route's own, from the tile's x axis."""
        return self._here[:, 3]

    @property
    def curvature_per_m(self) -> torch.Tensor:
        """How sharply the route turns left just ahead."""
        return self._here[:, 4]

    @property
    def on_footholds(self) -> torch.Tensor:
        """Who is over stones, a gap or a beam."""
        return self._here[:, 6] > 2

    @property
    def near_footholds(self) -> torch.Tensor:
        """Who is over them, or about a stride away."""
        return self._here[:, 6] > 1

    def start(self, mask: torch.Tensor, progress_m: torch.Tensor, offset_m: torch.Tensor) -> torch.Tensor:
        """Put the masked robots at a place on their route. Returns the point on the ground, as [robot, 3]."""
        self._set(torch.where(mask, progress_m, self.progress_m))
        assign_where(self.offset_m, mask, offset_m)
        ahead_m = progress_m - _middle_m(progress_m)
        shift_m = into_heading(torch.stack([ahead_m, offset_m], dim=1), -self.heading_rad)
        return torch.cat([self._here[:, :2] + shift_m, self._here[:, 2:3]], dim=1)

    def follow(self, position_m: torch.Tensor) -> None:
        """Move each robot's place on to `position_m` [robot, 3], which is near the last one."""
        progress_m, offset_m = self._project(position_m[:, None], self.progress_m[:, None])
        self._set(progress_m[:, 0].nan_to_num())
        self.offset_m.copy_(offset_m[:, 0])

    def lowest_surface_m(self, points_m: torch.Tensor) -> torch.Tensor:
        """The lowest walking surface within a short way of `points_m` [robot, point, 3]. Pits do not count."""
        progress_m, _ = self._project(points_m, self.progress_m[:, None])
        progress_m, _ = self._project(points_m, progress_m)
        return self._rows(progress_m)[..., 5]

    def _set(self, progress_m: torch.Tensor) -> None:
        self.progress_m.copy_(progress_m)
        self._here.copy_(self._rows(progress_m[:, None])[:, 0])
        self.sees_footholds.copy_(self._here[:, 6] > 0)

    def _project(self, points_m: torch.Tensor, near_m: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Progress and offset along the route's tangent at `near_m`. On a straight they are exact."""
        rows = self._rows(near_m)
        ahead_m, leftward_m = into_heading(points_m[..., :2] - rows[..., :2], rows[..., 3]).unbind(2)
        return _middle_m(near_m) + ahead_m, leftward_m

    def _rows(self, progress_m: torch.Tensor) -> torch.Tensor:
        return self._table[self._tile.long()[:, None], _bin(progress_m)]


def _bins(tile: Tile) -> np.ndarray:
    """For each bin: x, y, z, heading, curvature, the lowest z nearby, and how many foothold margins it is within."""
    course = tile.course
    progress_m = tile.origin_m + _MIDDLES_M
    points_m, heading_rad = course.route.sample(progress_m)
    lowest_m = minimum_filter1d(points_m[:, 2], size=2 * round(LOWEST_WITHIN_M / BIN_M) + 1)
    if course.floor is not None:
        floor_m = min(course.boundaries_z_m) - course.floor
        lowest_m = np.where(lowest_m - floor_m <= SHALLOW_FLOOR_M, floor_m, lowest_m)
    margins = sum(course.is_on(progress_m, FOOTHOLDS, margin_m).astype(int) for margin_m in FOOTHOLD_MARGINS_M)
    return np.column_stack([points_m, heading_rad, course.route.curvature_per_m(progress_m), lowest_m, margins])


def _bin(progress_m: torch.Tensor) -> torch.Tensor:
    return (progress_m / BIN_M).long().clamp(0, BINS - 1)


def _middle_m(progress_m: torch.Tensor) -> torch.Tensor:
    return (_bin(progress_m) + 0.5) * BIN_M
