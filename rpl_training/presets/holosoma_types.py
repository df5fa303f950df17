"""Subclasses of Holosoma's configurations that carry RPL's settings. It accepts no other types in their place."""

from __future__ import annotations

from dataclasses import field
from typing import Dict

from holosoma.config_types.algo import DistillationAlgoConfig, PPOAlgoConfig
from holosoma.config_types.terrain import TerrainTermCfg
from pydantic.dataclasses import dataclass

from rpl_training.config.learners import DaggerConfig, PPOConfig
from rpl_training.config.terrain import TerrainConfig, TileRanges


@dataclass(frozen=True)
class BoxTerrainCfg(TerrainTermCfg):
    """`TerrainConfig` in Holosoma's words.

    Of Holosoma's own fields, `num_rows` is the levels, `num_cols` the columns and `terrain_config` the shares.
    The others are unused.
    """

    ranges: TileRanges = field(default_factory=TileRanges)
    tiles_per_cell: int = TerrainConfig.tiles_per_cell
    obstacles: Dict[str, str] = field(default_factory=dict)
    courses: Dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TwoActorPPOAlgo(PPOAlgoConfig):
    """An expert's learner."""

    config: PPOConfig


@dataclass(frozen=True)
class TwoActorDaggerAlgo(DistillationAlgoConfig):
    """A student's learner."""

    config: DaggerConfig
