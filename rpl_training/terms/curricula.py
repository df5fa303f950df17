"""Curricula. Their `reset` sees the episodes that have just ended, before anything of them is cleared."""

from __future__ import annotations

import torch
from holosoma.managers.curriculum.base import CurriculumTermBase

from rpl_training.ops.tensors import assign_where, uniform


class TerrainLevels(CurriculumTermBase):
    """Up after a success, down after anything else. Past the top, a robot goes back to a random level.

    Params: `start_levels` (how many of the lowest ones robots start on), `lowest_return_share` (of the levels) and
    `forgiven_lag_m`: a robot that runs out of time less than this behind its command keeps its level.
    """

    def setup(self) -> None:
        terrain = self.env.terrain
        terrain.level.random_(min(self.cfg.params["start_levels"], terrain.num_levels))

    def reset(self, mask: torch.Tensor) -> None:
        terrain = self.env.terrain
        forgiven = self.env.time_out_buf & (self.env.command.lag_m < self.cfg.params["forgiven_lag_m"])
        level = (terrain.level + torch.where(self.env.succeeded, 1, forgiven.long() - 1)).clamp(min=0)
        lowest_return = int(self.cfg.params["lowest_return_share"] * terrain.num_levels)
        returned = torch.randint_like(level, lowest_return, terrain.num_levels)
        assign_where(terrain.level, mask, torch.where(level < terrain.num_levels, level, returned))

    def step(self) -> None:
        """Levels change only between episodes."""


class RandomLevels(CurriculumTermBase):
    """For a student, whose teacher can take any level. Under `TerrainLevels` it would spend minutes on the easy ones.

    Params: `hard_bias`. A level's chance grows as its difficulty to that power.
    """

    def setup(self) -> None:
        """The learner draws the first levels."""

    def reset(self, mask: torch.Tensor) -> None:
        terrain = self.env.terrain
        difficulty = uniform((0, 1), mask) ** (1 / (1 + self.cfg.params["hard_bias"]))
        assign_where(terrain.level, mask, (difficulty * terrain.num_levels).long().clamp(max=terrain.num_levels - 1))

    def step(self) -> None:
        """Levels change only between episodes."""


class HandForceScale(CurriculumTermBase):
    """Params: `start`, and the `change` up after an episode of `survival_s` or more, and down after a shorter one."""

    def setup(self) -> None:
        self.env.hand_forces.scale.fill_(self.cfg.params["start"])

    def reset(self, mask: torch.Tensor) -> None:
        env, params = self.env, self.cfg.params
        coped = env.succeeded | (env.episode_length_buf * env.dt >= params["survival_s"])
        change = torch.where(coped, params["change"], -params["change"])
        assign_where(env.hand_forces.scale, mask, (env.hand_forces.scale + change).clamp(0, 1))

    def step(self) -> None:
        """The scale changes only between episodes."""


class PenaltyRamp(CurriculumTermBase):
    """Penalties grow from `start` to full over `steps` control steps: at full weight, a beginner stops moving."""

    def setup(self) -> None:
        self.env.reward_manager.penalty_scale.fill_(self.cfg.params["start"])

    def reset(self, mask: torch.Tensor) -> None:
        """The ramp is the same for all robots."""

    def step(self) -> None:
        params, scale = self.cfg.params, self.env.reward_manager.penalty_scale
        scale.copy_((scale + (1 - params["start"]) / params["steps"]).clamp(max=1))
