"""Cuts the commanded speed before ground that is beyond the envelope. An expert is only ever given the cut command."""

from __future__ import annotations

import math

import torch
from holosoma.managers.command.base import CommandTermBase

from rpl_sim2sim.policy import obstruction
from rpl_training.config.commands import RefusalConfig
from rpl_training.config.tree import parse
from rpl_training.ops.tensors import assign_where, uniform
from rpl_training.terrain.ways import WayProbes

LESSON_WEIGHTS = (0.5, 0.3, 0.1, 0.1)
"""Of the ways that a student is taught about in each frame: the asked one, one beside it, and two at random."""
LESSON_WAYS = len(LESSON_WEIGHTS)
BESIDE_RAD = 0.8
CAUSE_WEIGHT = 0.1


class Refusal(CommandTermBase):
    """Its params are the fields of a `RefusalConfig`.

    The true terrain makes the cut for strays. Any robot may go by its student's judgement instead, as a real one does.
    """

    def setup(self) -> None:
        env = self.env
        self.settings = parse(RefusalConfig, self.cfg.params, "commands.refusal")
        self.asked = self._probes(env.buffer("refusal.asked_heading", 1))
        """The way that each robot was last asked to go."""
        self._taught = self._probes(torch.zeros(env.num_envs, LESSON_WAYS, device=env.device))
        self.lesson = torch.zeros(env.num_envs, LESSON_WAYS, 3, device=env.device)
        """The heading, free distance and cause of some ways, as of the last `draw_lesson`."""
        self._lesson_weights = torch.tensor(LESSON_WEIGHTS, device=env.device)
        self.judgement = torch.zeros(env.num_envs, *obstruction.OUTPUT_SHAPE, device=env.device)
        """A student's `obstructions`. The learner sets it anew for each frame."""
        self.goes_by_judgement = env.buffer("refusal.goes_by_judgement", dtype=torch.bool)
        self._stop_m = env.buffer("refusal.stop")
        self._sight_m = env.buffer("refusal.sight")
        self._directions = torch.arange(obstruction.DIRECTIONS, device=env.device)
        distances = torch.arange(obstruction.DISTANCES, device=env.device)
        self._distances_m = obstruction.NEAREST_M + obstruction.SPACING_M * distances
        self._causes = torch.arange(len(obstruction.CAUSES), device=env.device)

    def _probes(self, heading_rad: torch.Tensor) -> WayProbes:
        sim = self.env.simulator
        return WayProbes(sim.scene, sim.body_names.index("pelvis"), heading_rad, self.settings.envelope)

    def reset(self, mask: torch.Tensor) -> None:
        assign_where(self._stop_m, mask, uniform(self.settings.stop_m, mask))
        assign_where(self._sight_m, mask, uniform(self.settings.sight_m, mask))
        assign_where(self.asked.heading_rad, mask, 0.0)
        assign_where(self.goes_by_judgement, mask, False)

    def step(self) -> None:
        """The locomotion command asks for the cut."""

    def measure(self) -> None:
        """Probe the true terrain along the way that was last asked for."""
        self.asked.measure(self.env.route.sees_footholds)

    def allowed_speed_m_s(self, asked_m_s: torch.Tensor) -> torch.Tensor:
        """The speed limit in the direction of the planar `asked_m_s`. The true terrain is known one step late."""
        heading_rad = torch.atan2(asked_m_s[:, 1:], asked_m_s[:, :1])
        true_m = self.asked.free_m[:, 0]
        is_same_way = (heading_rad - self.asked.heading_rad)[:, 0].cos() > 0.9
        # Routes are passable. If they could be refused, an expert would learn to turn aside and be paid for standing.
        is_noticed = is_same_way & (true_m < self._sight_m) & self.env.command.straying
        noticed_m = torch.where(is_noticed, true_m, obstruction.LOOK_M)
        judged_m = obstruction.free_distance_m(self._towards(self.judgement, heading_rad)[:, 0])
        self.asked.heading_rad.copy_(heading_rad)
        return obstruction.allowed_speed_m_s(torch.where(self.goes_by_judgement, judged_m, noticed_m), self._stop_m)

    def draw_lesson(self) -> None:
        """Probe new ways for `lesson`."""
        taught = self._taught
        taught.heading_rad.uniform_(-math.pi, math.pi)
        taught.heading_rad[:, :1] = self.asked.heading_rad
        taught.heading_rad[:, 1:2].mul_(BESIDE_RAD / math.pi).add_(self.asked.heading_rad)
        taught.measure(self.env.route.sees_footholds)
        torch.stack([taught.heading_rad, taught.free_m, taught.cause], dim=2, out=self.lesson)

    def error(self, judgements: torch.Tensor, lessons: torch.Tensor) -> torch.Tensor:
        """The mean cross entropy of `judgements` [sample, direction, logit] on `lessons` [sample, way, 3]."""
        heading_rad, free_m, cause = lessons.unbind(2)
        blocked_logits, cause_logits = self._towards(judgements, heading_rad).split(obstruction.DISTANCES, dim=2)
        is_blocked = (free_m[..., None] < self._distances_m).float()
        distance_error = torch.nn.functional.binary_cross_entropy_with_logits(
            blocked_logits, is_blocked, reduction="none"
        )
        cause_error = -(cause_logits.log_softmax(dim=2) * (cause[..., None] == self._causes)).sum(dim=2)
        by_way = distance_error.mean(dim=2) + CAUSE_WEIGHT * cause_error * is_blocked[..., -1]
        return (by_way * self._lesson_weights).sum(dim=1).mean()

    def _towards(self, judgements: torch.Tensor, heading_rad: torch.Tensor) -> torch.Tensor:
        return obstruction.towards(judgements[:, None], heading_rad[..., None], self._directions)
