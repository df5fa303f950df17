"""One of PPO's two agents: an actor for a part of the body, its critic, and their loss."""

from __future__ import annotations

import math
from typing import Mapping, NamedTuple

import torch
from torch import nn

from rpl_training.config.learners import ActorConfig, PPOConfig
from rpl_training.networks.expert import ExpertNetwork
from rpl_training.ops.mirror import Mirror


class Batch(NamedTuple):
    """Samples of a rollout. `means` and `log_std` are those of the policy that collected them."""

    observations: dict[str, torch.Tensor]
    actions: torch.Tensor
    means: torch.Tensor
    log_std: torch.Tensor
    advantages: torch.Tensor
    returns: torch.Tensor


class ActorCritic(nn.Module):
    """A Gaussian actor and its critic, both trained on every sample and on its mirror image."""

    def __init__(
        self,
        config: ActorConfig,
        group_mirrors: Mapping[str, Mirror],
        action_mirror: Mirror,
        scan_shape: tuple[int, int],
    ) -> None:
        super().__init__()
        self.config = config
        self._group_mirrors = group_mirrors
        self._action_mirror = action_mirror
        sizes = {name: len(mirror.source) for name, mirror in group_mirrors.items()}
        joints = len(action_mirror.source)
        self.actor = ExpertNetwork(
            {g: sizes[g] for g in config.actor_groups}, scan_shape, config.hidden_sizes, joints, 0.05
        )
        self.critic = ExpertNetwork({g: sizes[g] for g in config.critic_groups}, scan_shape, config.hidden_sizes, 1)
        self.raw_log_std = nn.Parameter(torch.full((joints,), math.log(config.initial_std)))

    @property
    def log_std(self) -> torch.Tensor:
        """Equal on the left and the right, so that a mirrored action is as likely as the original."""
        return (self.raw_log_std + self.raw_log_std[self._action_mirror.source]) / 2

    def value(self, observations: Mapping[str, torch.Tensor]) -> torch.Tensor:
        """The expected return of each sample."""
        return self.critic(observations)[:, 0] * self.config.value_scale

    def loss(self, batch: Batch, ppo: PPOConfig, entropy_weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The loss, and [KL divergence from the rollout's policy, value error, mirror error] for the record."""
        count = len(batch.actions)
        mirror = self._action_mirror
        log_std = self.log_std
        both = {g: torch.cat([x, self._group_mirrors[g].apply(x)]) for g, x in batch.observations.items()}
        means = self.actor(both)
        log_prob = _log_prob(torch.cat([batch.actions, mirror.apply(batch.actions)]), means, log_std)
        ratio = (log_prob - _log_prob(batch.actions, batch.means, batch.log_std).repeat(2)).clamp(max=3).exp()
        clipped = ratio.clamp(1 - ppo.clip_ratio, 1 + ppo.clip_ratio)
        advantages = batch.advantages.repeat(2)
        surrogate = torch.minimum(ratio * advantages, clipped * advantages).mean()
        mirror_error = (means[count:] - mirror.apply(means[:count]).detach()).square().mean()

        # The critic sees each sample once: half of them as they were and half mirrored.
        window = slice(count // 2, count // 2 + count)
        values = self.value({group: x[window] for group, x in both.items()})
        value_error = ((values - batch.returns.repeat(2)[window]) / self.config.value_scale).square().mean()

        spread = ((2 * batch.log_std).exp() + (batch.means - means[:count]).square()) / (2 * log_std).exp()
        divergence = (log_std - batch.log_std + (spread - 1) / 2).sum(dim=1).mean()
        errors = ppo.value_weight * value_error + ppo.mirror_weight * mirror_error
        loss = errors - surrogate - entropy_weight * log_std.sum()
        return loss, torch.stack([divergence, value_error, mirror_error]).detach()


def _log_prob(actions: torch.Tensor, means: torch.Tensor, log_std: torch.Tensor) -> torch.Tensor:
    """The log density of Gaussian actions, up to a constant."""
    return (-0.5 * ((actions - means) / log_std.exp()).square() - log_std).sum(dim=1)


def estimate_advantages(
    rewards: torch.Tensor, values: torch.Tensor, ended: torch.Tensor, cut_off: torch.Tensor, discount: float, lam: float
) -> torch.Tensor:
    """GAE over [step, robot]; `values` has one step more. An episode that was cut off is worth its last value."""
    next_values = torch.where(ended, values[:-1] * cut_off, values[1:])
    advantages = rewards + discount * next_values - values[:-1]
    carried = discount * lam * ~ended
    for step in reversed(range(len(rewards) - 1)):
        advantages[step].addcmul_(carried[step], advantages[step + 1])
    return advantages
