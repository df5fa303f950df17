"""The terrain term's settings."""

from __future__ import annotations

from dataclasses import field
from typing import Dict

from holosoma.config_types.terrain import TerrainTermCfg
from pydantic.dataclasses import dataclass

from rpl_training.terrain.tiles import TileRanges


@dataclass(frozen=True)
class BoxTerrainCfg(TerrainTermCfg):
    """Of Holosoma's fields, `num_rows` is the number of levels, and `terrain_config` each kind's share of the robots
    and of the `num_cols` columns. The others are unused.
    """

    ranges: TileRanges = field(default_factory=TileRanges)
    tiles_per_cell: int = 16
    """Robots do not meet, so each cell of the grid can hold many tiles. That stops the student memorising them."""
    obstacles: Dict[str, str] = field(default_factory=dict)
    """Further kinds of terrain: for each name, `module:function` of a `tiles.Obstacle`."""
