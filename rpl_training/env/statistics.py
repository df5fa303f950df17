"""Counts how episodes end, on the device."""

from __future__ import annotations

from typing import NamedTuple

import torch

from rpl_training.terrain.term import BoxTerrain


class Tally(NamedTuple):
    """Counts since the last tally. The tensors are [kind, level]."""

    episodes: torch.Tensor
    successes: torch.Tensor
    falls: torch.Tensor
    mean_episode_steps: float
    """Of the episodes that ended. This and the next are NaN if none did."""
    mean_returns: tuple[float, ...]
    """Each actor's rewards, summed over an episode."""
    diverged: int
    overflows: int


class EpisodeStatistics:
    """Adds up on the device, so that only `take` waits for it."""

    def __init__(self, terrain: BoxTerrain, returns: torch.Tensor) -> None:
        """`returns` [robot, actor] is where to sum up each present episode's rewards."""
        self._returns = returns
        self._episode_sums = returns.new_zeros(1 + returns.shape[1])
        self._terrain = terrain
        self._outcomes = torch.zeros(len(terrain.kinds) * terrain.num_levels, 3, device=terrain.kind.device)
        self._faults = torch.zeros(2, dtype=torch.long, device=terrain.kind.device)

    def record(
        self,
        ended: torch.Tensor,
        succeeded: torch.Tensor,
        fell: torch.Tensor,
        diverged: torch.Tensor,
        overflowed: torch.Tensor,
    ) -> None:
        """Count one control step. Each argument is a mask of robots."""
        cell = self._terrain.kind * self._terrain.num_levels + self._terrain.level
        self._outcomes.index_add_(0, cell, torch.stack([ended, succeeded, fell], dim=1).float())
        self._faults.add_(torch.stack([diverged, overflowed]).sum(dim=1))

    def record_rewards(self, rewards: torch.Tensor, episode_steps: torch.Tensor, ended: torch.Tensor) -> None:
        """Add one control step's rewards [robot, actor]. `episode_steps` counts this step too."""
        self._returns.copy_(torch.where(episode_steps[:, None] > 1, self._returns, 0.0) + rewards)
        totals = torch.cat([episode_steps[:, None].float(), self._returns], dim=1)
        self._episode_sums.add_((totals * ended[:, None]).sum(dim=0))

    def take(self) -> Tally:
        """The counts since the last call."""
        episodes, successes, falls = self._outcomes.cpu().clone().view(-1, self._terrain.num_levels, 3).unbind(2)
        steps, *returns = (self._episode_sums.cpu() / episodes.sum()).tolist()
        tally = Tally(episodes, successes, falls, steps, tuple(returns), *self._faults.tolist())
        self._outcomes.zero_()
        self._episode_sums.zero_()
        self._faults.zero_()
        return tally
