"""Holosoma's managers, changed where a CUDA graph needs it: masks for indices, and buffers that stay in place."""

from __future__ import annotations

from typing import Any

import torch
from holosoma.managers.observation import ObservationManager
from holosoma.managers.randomization import RandomizationManager
from holosoma.managers.reward import RewardManager

from rpl_sim2sim.errors import InputError
from rpl_training.ops import mirror
from rpl_training.ops.joints import PARTS
from rpl_training.terms.task import Task


class Observations(ObservationManager):
    """A flat group is its frames, oldest first, and a frame is the terms in the order of the configuration.

    A new episode's history repeats its first frame. Groups with `concatenate=False` hold sensors with a rate of their
    own, which the task drives.
    """

    def setup(self) -> None:
        flat = {name: group for name, group in self.cfg.groups.items() if group.concatenate}
        self.sensors = {
            name: sensor for group in self.cfg.groups for name, sensor in self._term_instances[group].items()
        }
        for sensor in self.sensors.values():
            sensor.setup()
        self.term_sizes = {
            name: {term: self._compute_term(name, term, cfg).shape[1] for term, cfg in group.terms.items()}
            for name, group in flat.items()
        }
        self.groups = {
            name: self.env.buffer(f"observation.{name}", group.history_length * sum(self.term_sizes[name].values()))
            for name, group in flat.items()
        }

    def update(self, starting: torch.Tensor) -> None:
        """Add a frame to every flat group. For the `starting` robots it fills the whole history."""
        for name, history in self.groups.items():
            group = self.cfg.groups[name]
            frame = torch.cat([self._observe(name, term) for term in group.terms], dim=1)
            frame = frame.clamp(-self.cfg.clip_observations, self.cfg.clip_observations)
            shifted = torch.cat([history[:, frame.shape[1] :], frame], dim=1)
            history.copy_(torch.where(starting[:, None], frame.repeat(1, group.history_length), shifted))

    def _observe(self, group: str, term: str) -> torch.Tensor:
        cfg = self.cfg.groups[group].terms[term]
        value = self._compute_term(group, term, cfg)
        if self.cfg.groups[group].enable_noise and cfg.noise > 0:
            value = self._apply_noise(value, cfg.noise)
        value = value * cfg.scale
        return value if cfg.clip is None else value.clamp(*cfg.clip)

    def mirror(self, group: str) -> mirror.Mirror:
        """The left-right mirror of a whole flat group."""
        frame = []
        for name, term in self._term_funcs[group].items():
            size = self.term_sizes[group][name]
            if not hasattr(term, "mirror_rule") or len(term.mirror_rule(self.env).source) != size:
                raise InputError(f"the observation {name} needs @mirrored, with a rule for its {size} values")
            frame.append(term.mirror_rule(self.env))
        return mirror.concatenate(frame * self.cfg.groups[group].history_length).to(self.device)


class Rewards(RewardManager):
    """Sums each actor's terms. A term's tags name its actor, and "penalty" puts it under the penalty ramp."""

    def __init__(self, cfg: Any, env: Task, device: str) -> None:
        super().__init__(cfg, env, device)
        terms = self._term_cfgs
        for name, term in zip(self._term_names, terms):
            if not set(term.tags) & set(PARTS):
                raise InputError(f"the reward term '{name}' needs a tag that names its actor: {' or '.join(PARTS)}")
        self._callables = {**self._term_funcs, **self._term_instances}
        self._weights = torch.tensor([term.weight for term in terms], device=device)
        self._is_penalty = torch.tensor(["penalty" in term.tags for term in terms], device=device)
        self._belongs = torch.tensor([[part in term.tags for term in terms] for part in PARTS], device=device)
        self.penalty_scale = env.buffer("reward.penalty_scale", shared=True).fill_(1.0)
        self.term_totals = torch.zeros(len(terms), device=device)
        """Each term's mean rate over the robots, summed over steps until a reader clears it."""

    def compute(self, dt: float) -> torch.Tensor:
        """This step's reward, as [robot, actor]."""
        if not self._term_names:
            return torch.zeros_like(self.env.rew_buf)
        terms = zip(self._term_names, self._term_cfgs)
        values = torch.stack([self._callables[name](self.env, **cfg.params).float() for name, cfg in terms], dim=1)
        weights = self._weights * torch.where(self._is_penalty, self.penalty_scale, 1.0)
        rates = torch.where(self.env.robots.diverged[:, None], 0.0, values * weights)
        self.term_totals += rates.mean(dim=0)
        return dt * (rates[:, None] * self._belongs).sum(dim=2)

    def reset(self, mask: torch.Tensor) -> None:
        for term in self._term_instances.values():
            term.reset(mask)


class Randomization(RandomizationManager):
    """Terms are functions that draw on the device; Holosoma's own sampler works on the host."""

    def setup(self) -> None:
        for name, cfg in self.cfg.setup_terms.items():
            self._setup_funcs[name](self.env, **cfg.params)

    def reset(self, mask: torch.Tensor) -> None:
        for name, cfg in self.cfg.reset_terms.items():
            self._reset_funcs[name](self.env, mask, **cfg.params)

    def step(self) -> None:
        for name, cfg in self.cfg.step_terms.items():
            self._step_funcs[name](self.env, **cfg.params)
