"""Two-actor DAgger: the student drives, and the teacher of each robot's terrain says what it should have done."""

from __future__ import annotations

import math
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Sequence

import torch

from rpl_sim2sim.policy.description import PolicyDescription
from rpl_training.algorithms import teachers
from rpl_training.algorithms.optimiser import GuardedAdam
from rpl_training.algorithms.trainer import Trainer
from rpl_training.config.learners import DaggerConfig
from rpl_training.networks import export
from rpl_training.networks.layers import working_dtype
from rpl_training.networks.student import Student
from rpl_training.ops.files import CHECKPOINT_NAME
from rpl_training.ops.joints import PARTS
from rpl_training.terrain.tiles import OBSTACLE_KINDS


class TwoActorDagger(Trainer):
    checkpoint_kind = export.STUDENT_CHECKPOINT
    config: DaggerConfig
    num_teachers = len(OBSTACLE_KINDS)

    def setup(self) -> None:
        env, config, device = self.env, self.config, self.device
        self.observations = env.reset_all()
        self.cameras = env.observation_manager.sensors["depth"]
        self.description = export.describe(env)
        self.networks = self.student = Student(self.description, config.student).to(device)
        self.optimisers = {"student": GuardedAdam(self.student, config.learning_rate, config)}
        # The teachers can take any level, and the student has to see them all.
        env.terrain.level.random_(env.terrain.num_levels)

        frames, robots, period = config.rollout_frames, env.num_envs, self.cameras.period_steps
        self.rollout_steps = frames * period
        zeros = partial(torch.zeros, device=device)
        dtype = working_dtype(device)
        # A sample is one robot's depth frame and the steps that it serves, so the CNN runs once for all of them.
        self._depth = zeros(frames, *self.cameras().shape, dtype=dtype)
        self._histories = zeros(frames, robots, period, self.observations["proprioception"].shape[1], dtype=dtype)
        self._commands = zeros(frames, robots, period, 2)
        self._labels = zeros(frames, robots, period, env.num_dof)
        self._usable = zeros(frames, robots, period)
        self._picked = zeros(max(frames * robots // config.minibatches, 1), dtype=torch.long)
        with torch.no_grad():
            self._features = self.student.see(self._depth[0])
        self._label, self._action = zeros(robots, env.num_dof), zeros(robots, env.num_dof)
        self._guided = zeros(robots, dtype=torch.bool)
        self._errors = zeros(len(PARTS))

        self._student_act = env.graphs.fused(self._student_actions)
        self._act = env.graphs.replayed(self._choose_actions)
        self._loss = env.graphs.fused(self._minibatch_loss)
        self._update = self.replayed_update(self._learn_minibatch)

    @cached_property
    def faculty(self) -> teachers.Faculty:
        """The shipped teachers, unless `load_teacher` has set others. They may not fit a changed task."""
        return teachers.Faculty([teachers.shipped(self.config)], self.env)

    def load_teacher(self, sources: Sequence[str | Path]) -> None:
        """A folder, one teacher for all terrain, or one for each kind of obstacle in the terrain's order."""
        self.faculty = teachers.Faculty(sources, self.env)

    def iterate(self) -> None:
        config, done = self.config, self.share_done
        warm_up = min(1.0, (self.counters.iterations + 1) / config.warm_up_iterations)
        decay = (1 + math.cos(math.pi * min(done / config.decay_share, 1.0))) / 2
        rate = config.final_learning_rate + config.learning_rate * warm_up * decay
        self.optimisers["student"].learning_rate.fill_(rate)
        # The golden ratio spreads the guided robots evenly over the terrain kinds.
        rank = torch.arange(self.env.num_envs, device=self.device) * 0.618034 % 1
        self._guided.copy_(rank * config.guided_share < config.guided_share - done)
        self._collect()
        for _ in range(config.epochs):
            for picked in torch.randperm(self._depth.shape[:2].numel(), device=self.device).split(len(self._picked)):
                if len(picked) == len(self._picked):
                    self._picked.copy_(picked)
                    self._update()

    @torch.no_grad()
    def _collect(self) -> None:
        for frame in range(self.config.rollout_frames):
            self._depth[frame] = self.cameras()
            self._features.copy_(self.student.see(self._depth[frame]))
            for step in range(self.cameras.period_steps):
                self._act()
                self._histories[frame, :, step] = self.observations["proprioception"]
                self._commands[frame, :, step] = self.env.command.velocity[:, :2]
                self._labels[frame, :, step] = self._label
                self._usable[frame, :, step] = ~self.cameras.stale
                self.env.step({"actions": self._action})

    def _student_actions(self) -> torch.Tensor:
        return self.student.act(self.observations["proprioception"], self._features, self.env.command.velocity[:, :2])

    def _choose_actions(self) -> None:
        limit = self.description.action_limit
        torch.clamp(self.faculty.actions(), -limit, limit, out=self._label)
        # A robot that has had no frame of its new episode yet is no test of the student.
        by_teacher = self._guided | self.cameras.stale
        torch.where(by_teacher[:, None], self._label, self._student_act(), out=self._action)

    def _minibatch_loss(self) -> torch.Tensor:
        """The mean squared error of each actor."""
        stored = (self._depth, self._histories, self._commands, self._labels, self._usable)
        depth, *per_step = (tensor.flatten(0, 1)[self._picked] for tensor in stored)
        histories, commands, labels, usable = (tensor.flatten(0, 1) for tensor in per_step)
        features = self.student.see(depth)[:, None].expand(-1, self.cameras.period_steps, -1, -1, -1).flatten(0, 1)
        squared = (self.student.act(histories, features, commands) - labels).square() * usable[:, None]
        return torch.stack([squared[:, joints].mean() for joints in PARTS.values()])

    def _learn_minibatch(self) -> None:
        errors = self._loss()
        self._errors.lerp_(errors.detach(), 0.05)
        self.optimisers["student"].step(errors.sum())

    def metrics(self) -> dict[str, torch.Tensor]:
        return {f"student/{part}_error": error for part, error in zip(PARTS, self._errors)}

    def checkpoint_extras(self) -> dict[str, Any]:
        return {"description": self.description.to_json(), "student_shape": asdict(self.config.student)}

    def check_fit(self, content: dict[str, Any], path: Path) -> None:
        export.require_same_task(PolicyDescription.from_json(content["description"]), self.description, path)

    def finish(self) -> Path:
        export.export_student(self.log_dir / CHECKPOINT_NAME, self.log_dir / export.FILE_NAME)
        return self.log_dir / export.FILE_NAME
