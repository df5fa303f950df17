"""How the task gets harder as the robots learn."""

from __future__ import annotations

from dataclasses import dataclass

from rpl_training.config.values import Count, NonNegative, Settings, Share, ShareBelowOne, Steps


@dataclass(frozen=True)
class TerrainLevelsConfig(Settings):
    """A robot goes up a level after a success, and down after anything else."""

    start_levels: Count = 1
    """An expert's robots start on this many of the lowest levels. A student's start on all."""
    lowest_return_share: ShareBelowOne = 0.3
    """Past the top, a robot returns to a random level, no lower than this share of the levels."""
    forgiven_lag_m: NonNegative = 0.0
    """A robot that runs out of time less than this behind its command keeps its level."""


@dataclass(frozen=True)
class RandomLevelsConfig(Settings):
    """Levels that are drawn anew for each episode."""

    hard_bias: NonNegative = 0.4
    """A level's chance grows as its difficulty to this power."""


@dataclass(frozen=True)
class HandForceScaleConfig(Settings):
    """Each robot's share of the drawn hand forces."""

    start: Share = 0.1
    change: Share = 0.05
    """Up after an episode that the robot survived, and down after another."""
    survival_s: NonNegative = 4.2
    """An episode of this length counts as survived."""


@dataclass(frozen=True)
class PenaltyRampConfig(Settings):
    """The ramped rewards grow to full weight, at which a beginner would stop moving."""

    start: Share = 0.2
    duration_steps: Steps = 196_608_000


@dataclass(frozen=True)
class CurriculumConfig(Settings):
    """Terrain levels, hand forces and the penalty ramp."""

    levels_are_random: bool = False
    """Use `random_levels` in place of `terrain_levels`."""
    terrain_levels: TerrainLevelsConfig = TerrainLevelsConfig()
    random_levels: RandomLevelsConfig = RandomLevelsConfig()
    hand_force_scale: HandForceScaleConfig = HandForceScaleConfig()
    penalty_ramp: PenaltyRampConfig = PenaltyRampConfig()
