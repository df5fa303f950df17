"""The terrain term: a grid of levels by columns, and which tile each robot is on."""

from __future__ import annotations

from typing import Any, Mapping

import numpy as np
import torch
from holosoma.envs.base_task.base_task import BaseTask
from holosoma.managers.utils import resolve_callable
from scipy.ndimage import minimum_filter1d

from rpl_sim2sim.errors import InputError
from rpl_training.config.terrain import KINDS, TileRanges
from rpl_training.config.tree import parse
from rpl_training.ops.tensors import assign_where
from rpl_training.presets.holosoma_types import BoxTerrainCfg
from rpl_training.terrain.scene import upload_tiles
from rpl_training.terrain.tiles import TileFactory

PROFILE_STEP_M = 0.05
PROFILE_BINS = 256
STONES_MARGIN_M = 0.6


class BoxTerrain:
    """Its properties and queries answer for each robot, about the tile that it is on."""

    def __init__(self, cfg: BoxTerrainCfg, env: BaseTask) -> None:
        self.num_levels = cfg.num_rows
        self._device = env.device
        self.kinds = tuple(dict.fromkeys([*KINDS, *cfg.obstacles]))
        columns = self._apportion(cfg.terrain_config, cfg.num_cols)
        self._tiles_per_kind = dict(zip(self.kinds, columns * cfg.tiles_per_cell))
        self.kinds_with_tiles = tuple(kind for kind, count in self._tiles_per_kind.items() if count)
        self._require_tiles(cfg.terrain_config)
        try:
            obstacles = {name: resolve_callable(path, context="obstacle") for name, path in cfg.obstacles.items()}
        except ValueError as error:
            raise InputError(str(error)) from error
        factory = TileFactory(
            parse(TileRanges, cfg.ranges, "terrain.ranges"), np.random.default_rng(env.seed), obstacles
        )
        self.tiles = [
            factory.draw(kind, level / max(self.num_levels - 1, 1))
            for level in range(self.num_levels)
            for kind, count in self._tiles_per_kind.items()
            for _ in range(count)
        ]
        self.boxes = upload_tiles([tile.boxes for tile in self.tiles], env.device)
        self._tiles_per_level = len(self.tiles) // self.num_levels
        self._kind_tile_count = self._table(list(self._tiles_per_kind.values()))
        self._kind_first_tile = self._kind_tile_count.cumsum(0) - self._kind_tile_count
        self._goal_x_m = self._table([tile.goal_x_m for tile in self.tiles]).float()
        self._steepest_slope = self._table([tile.steepest_slope for tile in self.tiles]).float()

        if any(PROFILE_BINS * PROFILE_STEP_M < tile.goal_x_m < np.inf for tile in self.tiles):
            raise InputError(f"a lane's goal must be within {PROFILE_BINS * PROFILE_STEP_M:g} m; shorten its obstacles")
        x_m = (np.arange(PROFILE_BINS) + 0.5) * PROFILE_STEP_M
        surface_m = np.array([tile.course.height_m(x_m) for tile in self.tiles])
        self._lowest_surface_m = self._table(minimum_filter1d(surface_m, size=9, axis=1)).float()
        self._over_stones = self._table([tile.course.has_stones(x_m) for tile in self.tiles])
        self._near_stones = self._table([tile.course.has_stones(x_m, STONES_MARGIN_M) for tile in self.tiles])
        self._has_stones = self._over_stones.any(dim=1)

        self.kind = env.buffer("terrain.kind", dtype=torch.long)
        self.level = env.buffer("terrain.level", dtype=torch.long)
        self.tile = env.buffer("terrain.tile", dtype=torch.int32)
        self.env_origins = torch.zeros(env.num_envs, 3, device=env.device)
        self.robots_of_kind: dict[str, slice] = {}
        self.assign_kinds(cfg.terrain_config)

    def setup(self) -> None:
        """Holosoma calls this; the tiles are needed earlier, by the simulator."""

    def assign_kinds(self, shares: Mapping[str, float]) -> None:
        """Give each kind one contiguous block of robots. They move there at their next reset."""
        counts = self._apportion(shares, len(self.kind))
        self._require_tiles(shares)
        self.robots_of_kind = {}
        for index, (kind, count, end) in enumerate(zip(self.kinds, counts.tolist(), counts.cumsum().tolist())):
            if count:
                self.robots_of_kind[kind] = slice(end - count, end)
                self.kind[end - count : end] = index

    def draw_tiles(self, mask: torch.Tensor) -> None:
        """Move the masked robots to a random tile of their kind and level."""
        variant = (torch.rand(self.kind.shape, device=self._device) * self._kind_tile_count[self.kind]).long()
        tile = self.level * self._tiles_per_level + self._kind_first_tile[self.kind] + variant
        assign_where(self.tile, mask, tile.int())

    @property
    def is_open_ground(self) -> torch.Tensor:
        """Which robots roam, instead of crossing a lane."""
        return self.is_kind("flat")

    def is_kind(self, *names: str) -> torch.Tensor:
        """Which robots are on any of these kinds."""
        return torch.stack([self.kind == self.kinds.index(name) for name in names]).any(dim=0)

    @property
    def goal_x_m(self) -> torch.Tensor:
        """Where each robot's lane counts as crossed."""
        return self._goal_x_m[self.tile.long()]

    @property
    def steepest_slope(self) -> torch.Tensor:
        """Rise over run of the steepest slope on each robot's tile."""
        return self._steepest_slope[self.tile.long()]

    @property
    def has_stones(self) -> torch.Tensor:
        """Whose tile has stepping stones anywhere."""
        return self._has_stones[self.tile.long()]

    def lowest_surface_m(self, x_m: torch.Tensor) -> torch.Tensor:
        """The lowest walking surface within 0.2 m of each of x_m [robot, point]. Pits do not count."""
        return self._lowest_surface_m[self.tile.long()[:, None], _bin(x_m)]

    def over_stones(self, x_m: torch.Tensor) -> torch.Tensor:
        """Whose position `x_m` is over stepping stones."""
        return self._over_stones[self.tile.long(), _bin(x_m)]

    def near_stones(self, x_m: torch.Tensor) -> torch.Tensor:
        """Whose position `x_m` is over stepping stones, or within STONES_MARGIN_M of them."""
        return self._near_stones[self.tile.long(), _bin(x_m)]

    def _require_tiles(self, shares: Mapping[str, float]) -> None:
        for kind, share in shares.items():
            if share and kind not in self.kinds_with_tiles:
                raise InputError(f"the terrain has no column of {kind}; raise its share or terrain.columns")

    def _apportion(self, shares: Mapping[str, float], total: int) -> np.ndarray:
        """Whole counts per kind that follow the shares and sum to `total`."""
        unknown = sorted(set(shares) - set(self.kinds))
        if unknown:
            raise InputError(f"unknown terrain kinds {unknown}; the kinds are {', '.join(self.kinds)}")
        cumulative = np.cumsum([0.0] + [shares.get(kind, 0.0) for kind in self.kinds])
        return np.diff(np.round(cumulative / cumulative[-1] * total)).astype(int)

    def _table(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(np.asarray(values), device=self._device)


def _bin(x_m: torch.Tensor) -> torch.Tensor:
    return (x_m / PROFILE_STEP_M).long().clamp(0, PROFILE_BINS - 1)
