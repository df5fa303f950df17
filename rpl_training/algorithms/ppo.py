"""Two-actor PPO: the lower and the upper body share the simulation, and nothing else."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.algorithms.actor_critic import ActorCritic, Batch, estimate_advantages
from rpl_training.algorithms.optimiser import GuardedAdam
from rpl_training.algorithms.trainer import Trainer
from rpl_training.config.checks import check_expert
from rpl_training.config.learners import PPOConfig
from rpl_training.networks.layers import working_dtype
from rpl_training.ops import files, mirror, ranks
from rpl_training.ops.joints import PARTS
from rpl_training.presets import records


class TwoActorPPO(Trainer):
    """Trains an expert, and leaves its actors as a teacher."""

    section = "expert"
    checkpoint_kind = files.EXPERT_CHECKPOINT
    config: PPOConfig

    def setup(self) -> None:
        env = self.env
        config = self.config
        device = self.device
        check_expert(config, env.num_envs)
        if not env.reward_manager.active_terms:
            raise InputError("an expert learns from rewards, and this preset has none with a weight")
        self.rollout_steps = steps = config.rollout_steps
        self.observations = env.reset_all()
        mirrors = {group: env.observation_manager.mirror(group) for group in self.observations}
        self.agents = {
            part: ActorCritic(
                getattr(config, part), mirrors, mirror.joints(joints)(env).to(device), env.robots.scan_grid.points
            )
            for part, joints in PARTS.items()
        }
        self.networks = nn.ModuleDict(self.agents).to(device)
        self.optimisers = {
            part: GuardedAdam(agent, config.learning_rate, config) for part, agent in self.agents.items()
        }

        zeros = partial(torch.zeros, device=device)
        robots = env.num_envs
        # The networks round their inputs to this anyway.
        dtype = working_dtype(device)
        self._seen = {g: zeros(steps + 1, *x.shape, dtype=dtype) for g, x in self.observations.items()}
        self._mean = zeros(robots, env.num_dof)
        self._action = zeros(robots, env.num_dof)
        self._log_std = zeros(env.num_dof)
        self._means = zeros(steps, robots, env.num_dof)
        self._actions = zeros(steps, robots, env.num_dof)
        self._ended = zeros(steps, robots, dtype=torch.bool)
        self._timed_out = zeros(steps, robots, dtype=torch.bool)
        self._rewards = zeros(steps, robots, len(PARTS))
        self._advantages = {part: zeros(steps, robots) for part in PARTS}
        self._returns = {part: zeros(steps, robots) for part in PARTS}
        self._entropy_weight = {part: zeros(()) for part in PARTS}
        self._highest_rate = torch.tensor(config.learning_rate_range[1], device=device)
        self._errors = {part: zeros(3) for part in PARTS}
        self._picked = zeros(steps * robots // config.minibatches, dtype=torch.long)

        self._act = env.graphs.replayed(torch.no_grad()(env.graphs.fused(self._sample_actions)))
        self._loss = env.graphs.fused(self._minibatch_loss)
        self._updates = {part: self.replayed_update(partial(self._update, part)) for part in PARTS}

    def iterate(self) -> None:
        self._collect()
        lowest, highest = self.config.learning_rate_range
        if self.config.settling_share:
            unsettled = min((1 - self.share_done) / self.config.settling_share, 1.0)
            self._highest_rate.fill_(lowest * (highest / lowest) ** unsettled)
        steps = np.inf if self.is_fine_tuning else self.counters.inherited_steps + self.counters.steps
        for part, agent in self.agents.items():
            self._assess(part)
            weight = np.interp(steps, self.config.entropy_annealing_steps, agent.config.entropy_weight)
            self._entropy_weight[part].fill_(float(weight))
            for _ in range(agent.config.epochs):
                order = torch.randperm(self._ended.numel(), device=self.device)
                for picked in order.split(len(self._picked))[: self.config.minibatches]:
                    self._picked.copy_(picked)
                    self._updates[part]()

    @torch.no_grad()
    def _collect(self) -> None:
        self._log_std.copy_(torch.cat([agent.log_std for agent in self.agents.values()]))
        for step in range(self.rollout_steps):
            self._store_observations(step)
            self._act()
            _, rewards, ended, extras = self.env.step({"actions": self._action})
            self._means[step] = self._mean
            self._actions[step] = self._action
            self._rewards[step] = rewards
            self._ended[step] = ended
            self._timed_out[step] = extras["time_outs"]
        self._store_observations(self.rollout_steps)

    def _store_observations(self, step: int) -> None:
        for group, values in self.observations.items():
            self._seen[group][step] = values

    def _sample_actions(self) -> None:
        mean = torch.cat([agent.actor(self.observations) for agent in self.agents.values()], dim=1)
        self._mean.copy_(mean)
        self._action.copy_(mean + self._log_std.exp() * torch.randn_like(mean))

    @torch.no_grad()
    def _assess(self, part: str) -> None:
        """Fill in one actor's advantages and returns."""
        agent = self.agents[part]
        cut_off = self._ended
        values = agent.value({group: seen.flatten(0, 1) for group, seen in self._seen.items()})
        values = values.view(self.rollout_steps + 1, -1)
        rewards = self._rewards[..., list(PARTS).index(part)]
        if agent.config.reward_floor_per_s is not None:
            rewards = rewards.clamp(min=agent.config.reward_floor_per_s * self.env.dt)
        if agent.config.fall_reward is not None:
            cut_off = self._timed_out
            rewards = torch.where(self._ended & ~cut_off, agent.config.fall_reward, rewards)
        advantages = estimate_advantages(
            rewards, values, self._ended, cut_off, agent.config.discount, self.config.gae_lambda
        )
        self._returns[part].copy_(advantages + values[:-1])
        mean = advantages.mean()
        ranks.average([mean])
        variance = (advantages - mean).square().mean()
        ranks.average([variance])
        self._advantages[part].copy_((advantages - mean) / (variance.sqrt() + 1e-6))

    def _minibatch_loss(self, part: str) -> tuple[torch.Tensor, torch.Tensor]:
        agent = self.agents[part]
        joints = PARTS[part]

        def pick(stored: torch.Tensor) -> torch.Tensor:
            return stored.flatten(0, 1)[self._picked]

        batch = Batch(
            {
                g: pick(seen)
                for g, seen in self._seen.items()
                if g in agent.config.actor_groups + agent.config.critic_groups
            },
            pick(self._actions)[:, joints],
            pick(self._means)[:, joints],
            self._log_std[joints],
            pick(self._advantages[part]),
            pick(self._returns[part]),
        )
        return agent.loss(batch, self.config, self._entropy_weight[part])

    def _update(self, part: str) -> None:
        loss, errors = self._loss(part)
        ranks.average([errors])
        self._errors[part].copy_(errors)
        low, high = self.config.kl_range
        rate = self.optimisers[part].learning_rate
        step = self.config.learning_rate_factor
        factor = torch.where(errors[0] > high, 1 / step, torch.where(errors[0] < low, step, 1.0))
        rate.mul_(factor).clamp_(min=self.config.learning_rate_range[0]).clamp_(max=self._highest_rate)
        self.optimisers[part].step(loss)

    def metrics(self) -> dict[str, torch.Tensor]:
        scalars: dict[str, torch.Tensor] = {}
        for part, agent in self.agents.items():
            scalars.update(zip((f"{part}/kl", f"{part}/value_error", f"{part}/mirror_error"), self._errors[part]))
            scalars[f"{part}/action_std"] = agent.log_std.exp().mean()
        return scalars

    def checkpoint_extras(self) -> dict[str, Any]:
        return {"teacher": teachers.from_agents(self.agents, self.env, records.task_of(self.record))}

    def finish(self) -> Path:
        files.write(self.log_dir / teachers.FILE_NAME, files.TEACHER, self.checkpoint_extras()["teacher"])
        return self.log_dir / teachers.FILE_NAME
