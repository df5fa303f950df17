"""The terrain term: a grid of levels by columns, and which tile each robot is on."""

from __future__ import annotations

from typing import Any, Mapping

import numpy as np
import torch
from holosoma.envs.base_task.base_task import BaseTask
from holosoma.managers.utils import resolve_callable

from rpl_sim2sim.course import FOOTHOLDS
from rpl_sim2sim.errors import InputError
from rpl_training.config.terrain import BUILDING_KINDS, TileRanges, kinds_of
from rpl_training.config.tree import parse
from rpl_training.ops.tensors import assign_where
from rpl_training.presets.holosoma_types import BoxTerrainCfg
from rpl_training.terrain.scene import upload_tiles
from rpl_training.terrain.tile import LONGEST_ROUTE_M
from rpl_training.terrain.tiles import TileFactory


class BoxTerrain:
    """Its properties and queries answer for each robot, about the tile that it is on."""

    def __init__(self, cfg: BoxTerrainCfg, env: BaseTask) -> None:
        self.num_levels = cfg.num_rows
        self._device = env.device
        self.kinds = kinds_of(cfg.terrain_config, [*cfg.obstacles, *cfg.courses])
        columns = self._apportion(cfg.terrain_config, cfg.num_cols)
        self._tiles_per_kind = dict(zip(self.kinds, columns * cfg.tiles_per_cell))
        self.kinds_with_tiles = tuple(kind for kind, count in self._tiles_per_kind.items() if count)
        self._require_tiles(cfg.terrain_config)
        try:
            obstacles = {name: resolve_callable(path, context="obstacle") for name, path in cfg.obstacles.items()}
        except ValueError as error:
            raise InputError(str(error)) from error
        ranges = parse(TileRanges, cfg.ranges, "terrain.ranges")
        factory = TileFactory(ranges, np.random.default_rng(env.seed), obstacles, cfg.courses)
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
        if any(LONGEST_ROUTE_M < tile.goal_m < np.inf for tile in self.tiles):
            raise InputError(f"a lane's goal must be within {LONGEST_ROUTE_M:g} m; shorten its obstacles")
        self._goal_m = self._table([tile.goal_m for tile in self.tiles]).float()
        self._run_up_m = self._table([tile.run_up_m for tile in self.tiles]).float()
        self._steepest_slope = self._table([tile.steepest_slope for tile in self.tiles]).float()
        self._highest_step_m = self._table([tile.highest_step_m for tile in self.tiles]).float()
        self._has_walls = self._table([tile.has_walls for tile in self.tiles])
        self._has_stones = self._table([bool(tile.course.regions_m(FOOTHOLDS)) for tile in self.tiles])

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
        """Which robots are on level ground without end."""
        return self.is_kind("flat")

    def is_kind(self, *names: str) -> torch.Tensor:
        """Which robots are on any of these kinds."""
        indices = [self.kinds.index(name) if name in self.kinds else -1 for name in names]
        return torch.stack([self.kind == index for index in indices]).any(dim=0)

    @property
    def goal_m(self) -> torch.Tensor:
        """The progress at which each robot has arrived. It is infinite where robots roam."""
        return self._goal_m[self.tile.long()]

    @property
    def run_up_m(self) -> torch.Tensor:
        """How far before its first obstacle each robot may be put."""
        return self._run_up_m[self.tile.long()]

    @property
    def highest_step_m(self) -> torch.Tensor:
        """Of the stairs and platforms on each robot's tile."""
        return self._highest_step_m[self.tile.long()]

    @property
    def has_walls(self) -> torch.Tensor:
        """Whose route has walls or rails along it."""
        return self._has_walls[self.tile.long()]

    @property
    def steepest_slope(self) -> torch.Tensor:
        """Rise over run of the steepest slope on each robot's tile."""
        return self._steepest_slope[self.tile.long()]

    @property
    def has_stones(self) -> torch.Tensor:
        """Whose tile has stones, a gap or a beam anywhere."""
        return self._has_stones[self.tile.long()]

    def _require_tiles(self, shares: Mapping[str, float]) -> None:
        for kind, share in shares.items():
            if share and kind not in self.kinds_with_tiles:
                raise InputError(f"the terrain has no column of {kind}; raise its share or terrain.columns")

    def _apportion(self, shares: Mapping[str, float], total: int) -> np.ndarray:
        """Whole counts per kind that follow the shares and sum to `total`."""
        known = dict.fromkeys([*self.kinds, *BUILDING_KINDS])
        unknown = sorted(set(shares) - set(self.kinds))
        if unknown:
            raise InputError(f"unknown terrain kinds {unknown}; the kinds are {', '.join(known)}")
        cumulative = np.cumsum([0.0] + [shares.get(kind, 0.0) for kind in self.kinds])
        return np.diff(np.round(cumulative / cumulative[-1] * total)).astype(int)

    def _table(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(np.asarray(values), device=self._device)
