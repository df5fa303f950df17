"""Curricula. Their `reset` sees the episodes that have just ended, before anything of them is cleared."""

from __future__ import annotations

import torch
from holosoma.managers.curriculum.base import CurriculumTermBase

from rpl_training.config.curriculum import (
    HandForceScaleConfig,
    PenaltyRampConfig,
    RandomLevelsConfig,
    TerrainLevelsConfig,
)
from rpl_training.config.tree import parse
from rpl_training.ops import ranks
from rpl_training.ops.tensors import assign_where, uniform


class TerrainLevels(CurriculumTermBase):
    """Up after a success, down after anything but straying. Past the top, a robot goes back to a random level."""

    def setup(self) -> None:
        self.settings = parse(TerrainLevelsConfig, self.cfg.params, "curriculum.terrain_levels")
        terrain = self.env.terrain
        terrain.level.random_(min(self.settings.start_levels, terrain.num_levels))

    def reset(self, mask: torch.Tensor) -> None:
        terrain = self.env.terrain
        command = self.env.command
        forgiven = (self.env.time_out_buf & (command.lag_m < self.settings.forgiven_lag_m)) | command.straying
        change = torch.where(self.env.succeeded, 1, forgiven.long() - 1)
        level = (terrain.level + change).clamp(min=0)
        lowest_return = int(self.settings.lowest_return_share * terrain.num_levels)
        returned = torch.randint_like(level, lowest_return, terrain.num_levels)
        assign_where(terrain.level, mask, torch.where(level < terrain.num_levels, level, returned))

    def step(self) -> None:
        """Levels change only between episodes."""


class RandomLevels(CurriculumTermBase):
    """For a student, whose teacher can take any level. Under `TerrainLevels` it would stay long on the easy ones."""

    def setup(self) -> None:
        self.settings = parse(RandomLevelsConfig, self.cfg.params, "curriculum.random_levels")

    def reset(self, mask: torch.Tensor) -> None:
        terrain = self.env.terrain
        difficulty = uniform((0, 1), mask) ** (1 / (1 + self.settings.hard_bias))
        assign_where(terrain.level, mask, (difficulty * terrain.num_levels).long().clamp(max=terrain.num_levels - 1))

    def step(self) -> None:
        """Levels change only between episodes."""


class HandForceScale(CurriculumTermBase):
    """A robot's hand forces grow while it survives its episodes, and shrink when it does not."""

    def setup(self) -> None:
        self.settings = parse(HandForceScaleConfig, self.cfg.params, "curriculum.hand_force_scale")
        self.env.hand_forces.scale.fill_(self.settings.start)

    def reset(self, mask: torch.Tensor) -> None:
        env = self.env
        coped = env.succeeded | (env.episode_length_buf * env.dt >= self.settings.survival_s)
        change = torch.where(coped, self.settings.change, -self.settings.change)
        assign_where(env.hand_forces.scale, mask, (env.hand_forces.scale + change).clamp(0, 1))

    def step(self) -> None:
        """The scale changes only between episodes."""


class PenaltyRamp(CurriculumTermBase):
    """Penalties grow to full weight over a number of steps, which is summed over all robots of all ranks."""

    def setup(self) -> None:
        settings = parse(PenaltyRampConfig, self.cfg.params, "curriculum.penalty_ramp")
        self.env.reward_manager.penalty_scale.fill_(settings.start)
        control_steps = settings.duration_steps / (self.env.num_envs * ranks.count())
        self._rise_per_step = (1 - settings.start) / control_steps

    def reset(self, mask: torch.Tensor) -> None:
        """The ramp is the same for all robots."""

    def step(self) -> None:
        scale = self.env.reward_manager.penalty_scale
        scale.copy_((scale + self._rise_per_step).clamp(max=1))
