"""Two-actor DAgger: the student drives, and the teacher of each robot's terrain says what it should have done."""

from __future__ import annotations

import math
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Sequence

import torch

from rpl_training.algorithms import checkpoints
from rpl_training.algorithms.optimiser import GuardedAdam
from rpl_training.algorithms.teachers import Teachers, as_sources, shipped
from rpl_training.algorithms.trainer import Trainer
from rpl_training.config.checks import check_student
from rpl_training.config.learners import DaggerConfig
from rpl_training.config.terrain import OBSTACLE_KINDS
from rpl_training.env.description import describe
from rpl_training.networks import export
from rpl_training.networks.layers import working_dtype
from rpl_training.networks.student import Student
from rpl_training.ops import files
from rpl_training.ops.joints import PARTS

GOLDEN_RATIO = 0.618034


class TwoActorDagger(Trainer):
    """Trains a student, and leaves it as an ONNX policy."""

    section = "student"
    checkpoint_kind = files.STUDENT_CHECKPOINT
    config: DaggerConfig
    num_teachers = len(OBSTACLE_KINDS)

    def setup(self) -> None:
        env = self.env
        config = self.config
        device = self.device
        check_student(config)
        self.observations = env.reset_all()
        self.cameras = env.observation_manager.sensors["depth"]
        self.description = describe(env)
        self.networks = self.student = Student(self.description, config.network).to(device)
        self.optimisers = {"student": GuardedAdam(self.student, config.learning_rate, config)}
        # The teachers can take any level, and the student has to see them all.
        env.terrain.level.random_(env.terrain.num_levels)

        frames = config.rollout_frames
        robots = env.num_envs
        period = self.cameras.period_steps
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
        self._label = zeros(robots, env.num_dof)
        self._action = zeros(robots, env.num_dof)
        self._teacher_drives = zeros(robots, dtype=torch.bool)
        self._evenly_spread = torch.arange(robots, device=device) * GOLDEN_RATIO % 1
        """From 0 to 1 within any run of robots, and so within each kind of terrain."""
        self._errors = zeros(len(PARTS))

        self._student_act = env.graphs.fused(self._student_actions)
        self._act = env.graphs.replayed(self._choose_actions)
        self._loss = env.graphs.fused(self._minibatch_loss)
        self._update = self.replayed_update(self._learn_minibatch)

    @cached_property
    def teachers(self) -> Teachers:
        """The shipped teachers, unless `load_teacher` has set others. They may not fit a changed task."""
        return Teachers([shipped(self.config)], self.env)

    def load_teacher(self, sources: Sequence[str | Path]) -> None:
        """Set the teachers: a folder, one teacher for all terrain, or one for each kind of obstacle in order."""
        self.teachers = Teachers(sources, self.env)

    def iterate(self) -> None:
        config = self.config
        done = self.share_done
        warm_up = min(1.0, (self.counters.iterations + 1) / config.warm_up_iterations)
        decay = (1 + math.cos(math.pi * min(done / config.decay_share, 1.0))) / 2
        rate = config.final_learning_rate + config.learning_rate * warm_up * decay
        self.optimisers["student"].learning_rate.fill_(rate)
        teacher_share = max(1 - done / config.guided_share, 0) if config.guided_share else 0
        self._teacher_drives.copy_(self._evenly_spread < teacher_share)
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
        torch.clamp(self.teachers.actions(), -limit, limit, out=self._label)
        # A robot that has had no frame of its new episode yet is no test of the student.
        by_teacher = self._teacher_drives | self.cameras.stale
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
        return {"description": self.description.to_json(), "student_shape": asdict(self.config.network)}

    def sources(self) -> dict[str, str]:
        return {**super().sources(), **as_sources(self.teachers.paths)}

    def finish(self) -> Path:
        checkpoints.export_student(self.log_dir / files.CHECKPOINT_NAME, self.log_dir / export.FILE_NAME)
        return self.log_dir / export.FILE_NAME
