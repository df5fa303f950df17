"""The training terrain: which kinds there are, and how hard they get."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict, Iterable, Mapping, Tuple

from rpl_training.config.values import (
    Count,
    ImportString,
    Name,
    NonNegative,
    NonNegativePair,
    PositivePair,
    PositiveRange,
    Settings,
    Share,
)

OBSTACLE_KINDS = ("slopes", "stairs_up", "stairs_down", "stones")
KINDS = ("flat", *OBSTACLE_KINDS)
"""Flat tiles are open ground, on which robots roam, turn and stand. The others are lanes, which they cross."""
BUILDING_KINDS = ("high_steps", "gaps", "buildings", "hazards")
"""Beyond the paper's. Among hazards robots roam, and have to stop for what they cannot take."""
FORWARD_KINDS = ("high_steps", "gaps")
"""These are crossed forwards only."""

Shares = Dict[Name, NonNegative]
"""Each kind of terrain's share of the robots. Only their ratios count."""


@dataclass(frozen=True)
class TileRanges(Settings):
    """Ranges marked "by level" run from the easiest level to the hardest; the others are drawn uniformly."""

    slope: NonNegativePair = (0.0, 0.75)
    """Rise over run, by level."""
    bump_height_m: NonNegativePair = (0.01, 0.05)
    """The tallest bump on rough slopes and open ground, by level."""
    rough_share: Share = 0.5
    """Of slopes and open ground, this share has bumps."""
    riser_m: NonNegativePair = (0.03, 0.25)
    """The height of a step, by level."""
    tread_m: PositiveRange = (0.22, 0.35)
    """The depth of a step."""
    stone_side_m: PositivePair = (0.40, 0.25)
    """The largest side by level. Smaller stones, down to the last value, occur on every level."""
    stone_gap_m: NonNegativePair = (0.05, 0.70)
    """From edge to edge, by level."""
    staggered_share: Share = 0.4
    """Of the stones, this share has its two lanes half a stride apart."""
    stone_field_share: Share = 0.0
    """Of the stones, this share covers the lane's whole width, with gaps sideways too."""
    pit_depth_m: PositiveRange = (0.4, 2.5)
    """From the lane's lowest point down to the floor."""
    width_m: PositiveRange = (0.8, 3.0)
    """Of a lane."""
    obstacle_length_m: PositiveRange = (1.8, 3.0)
    """Of a lane's first obstacle. Stairs end after 10 steps, and stones after 6 pairs."""
    landing_length_m: PositiveRange = (0.6, 1.5)
    """Between two obstacles."""
    second_obstacle_share: Share = 0.5
    """Of the lanes, this share has a second, easier obstacle of any built-in kind."""
    second_obstacle_length_m: PositiveRange = (1.0, 1.6)
    variety_share: Share = 0.0
    """The chance of each of: nosings, open or uneven stairs; cross slopes; scattered stones; walls; a shallow floor."""
    ledge_m: PositivePair = (0.15, 0.58)
    """The height of a platform among the high steps, by level."""
    high_riser_m: PositivePair = (0.15, 0.4)
    """The height of a stair among the high steps, by level."""
    gap_m: PositivePair = (0.35, 0.98)
    """Of a single gap, by level."""
    beam_breadth_m: PositivePair = (0.55, 0.24)
    """By level."""


def by_level(ends: Tuple[float, float], difficulty: float) -> float:
    """The value of a range that is marked "by level", at a difficulty from 0 to 1."""
    return ends[0] + (ends[1] - ends[0]) * difficulty


_SHARES = {"flat": 0.15, "slopes": 0.15, "stairs_up": 0.2, "stairs_down": 0.2, "stones": 0.3}


@dataclass(frozen=True)
class TerrainConfig(Settings):
    """The mix of terrain, and its sizes by level."""

    shares: Shares = field(default_factory=_SHARES.copy)
    """Each kind's share of the robots and of the columns."""
    levels: Count = 10
    """Rows of the grid, from easiest to hardest."""
    columns: Count = 20
    """Of the grid. Each holds one kind."""
    tiles_per_cell: Count = 16
    """Robots do not meet, so a cell can hold many tiles. That stops the student memorising them."""
    ranges: TileRanges = TileRanges()
    obstacles: Dict[Name, ImportString] = field(default_factory=dict)
    """Further kinds of terrain: for each name, the `module:function` that draws its section."""
    courses: Dict[Name, str] = field(default_factory=dict)
    """Further kinds of terrain: for each name, a course file or a shipped course. It is the same on every level."""

    @property
    def obstacle_kinds(self) -> tuple[str, ...]:
        """All kinds but flat."""
        return kinds_of(self.shares, [*self.obstacles, *self.courses])[1:]


def kinds_of(shares: Mapping[str, float], own_kinds: Iterable[str]) -> tuple[str, ...]:
    """A task's kinds of terrain: the paper's, the user's own, and those of BUILDING_KINDS that `shares` names."""
    return tuple(dict.fromkeys([*KINDS, *own_kinds, *(kind for kind in BUILDING_KINDS if kind in shares)]))
