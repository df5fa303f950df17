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
    diverged: int
    overflows: int


class EpisodeStatistics:
    """Adds up on the device, so that only `take` waits for it."""

    def __init__(self, terrain: BoxTerrain) -> None:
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

    def take(self) -> Tally:
        """The counts since the last call."""
        episodes, successes, falls = self._outcomes.cpu().clone().view(-1, self._terrain.num_levels, 3).unbind(2)
        tally = Tally(episodes, successes, falls, *self._faults.tolist())
        self._outcomes.zero_()
        self._faults.zero_()
        return tally
