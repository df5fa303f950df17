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
from rpl_training.config.checks import check_student, require
from rpl_training.config.learners import DaggerConfig
from rpl_training.config.terrain import OBSTACLE_KINDS
from rpl_training.env.description import describe
from rpl_training.networks import export
from rpl_training.networks.layers import Mlp, working_dtype
from rpl_training.networks.student import Frames
from rpl_training.ops import files
from rpl_training.ops.joints import PARTS
from rpl_training.terms.refusal import LESSON_WAYS

GOLDEN_RATIO = 0.618034
HINT_HIDDEN_SIZES = (256,)
LATENCY_GAIN_PER_S = 10.0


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
        require(
            self.cameras.has_memory == config.has_memory,
            f"the depth term does not fit a {config.architecture} student; start from a preset of that architecture",
        )
        self.shape = config.recurrent if config.has_memory else config.network
        checkpoints.import_network(self.shape)
        self.networks = self.student = checkpoints.new_student(describe(env), self.shape)
        self.description = self.student.description
        if config.hint_weight:
            hint_head = Mlp(self.student.percept_size, HINT_HIDDEN_SIZES, self._hints_now().shape[1])
            self.student.add_module(checkpoints.HINT_HEAD, hint_head)
        self.student.to(device)
        self.optimisers = {"student": GuardedAdam(self.student, config.learning_rate, config)}
        # The teachers can take any level, and the student has to see them all.
        env.terrain.level.random_(env.terrain.num_levels)

        frames = config.rollout_frames
        robots = env.num_envs
        period = self.cameras.period_steps
        self.rollout_steps = frames * period
        zeros = partial(torch.zeros, device=device)
        dtype = working_dtype(device)
        self._depth = zeros(frames, *self.cameras().shape, dtype=dtype)
        self._ages_s = zeros(frames, *self.cameras.age_s.shape)
        self._starts = zeros(frames, robots, dtype=torch.bool)
        self._hints = zeros(frames, *self._hints_now().shape, dtype=dtype)
        self._histories = zeros(frames, robots, period, self.observations["proprioception"].shape[1], dtype=dtype)
        self._commands = zeros(frames, robots, period, 2)
        self._labels = zeros(frames, robots, period, env.num_dof)
        self._usable = zeros(frames, robots, period)
        # A sample is a run of one robot's frames with the steps that they serve: all its frames if it has memory.
        run_frames = frames if config.has_memory else 1
        self._samples = frames // run_frames * robots
        self._run_offsets = robots * torch.arange(run_frames, device=device)[:, None]
        self._picked = zeros(max(self._samples // config.minibatches, 1), dtype=torch.long)
        self._first_percept = zeros(robots, self.student.percept_size)
        self._percept = torch.zeros_like(self._first_percept)
        if config.has_memory:
            self._percept = env.buffer("student.memory", self.student.percept_size)
        self._frame_step = zeros(robots, 1)
        self._frame_steps = torch.arange(float(period), device=device)[:, None]
        self._label = zeros(robots, env.num_dof)
        self._action = zeros(robots, env.num_dof)
        self._teacher_drives = zeros(robots, dtype=torch.bool)
        self._evenly_spread = torch.arange(robots, device=device) * GOLDEN_RATIO % 1
        """From 0 to 1 within any run of robots, and so within each kind of terrain."""
        self._refusal = env.refusal if self.description.envelope else None
        self._lessons = zeros(frames, robots, LESSON_WAYS, 3)
        weights = dict.fromkeys(PARTS, 1.0)
        if config.hint_weight:
            weights["hint"] = config.hint_weight
        if self._refusal:
            weights["refusal"] = config.refusal_weight
            self._draw_lesson = env.graphs.replayed(self._refusal.draw_lesson)
        self._error_names = list(weights)
        self._loss_weights = torch.tensor(list(weights.values()), device=device)
        self._errors = torch.zeros_like(self._loss_weights)

        self._perceive = env.graphs.replayed(env.graphs.fused(self._perceive_frame))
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
        peak_rate = config.learning_rate * (config.fine_tuning_rate_share if self.is_fine_tuning else 1.0)
        rate = config.final_learning_rate + peak_rate * warm_up * decay
        self.optimisers["student"].learning_rate.fill_(rate)
        teacher_share = max(1 - done / config.guided_share, 0) if config.guided_share and not self.is_fine_tuning else 0
        self._teacher_drives.copy_(self._evenly_spread < teacher_share)
        self._collect()
        for _ in range(config.epochs):
            for picked in torch.randperm(self._samples, device=self.device).split(len(self._picked)):
                if len(picked) == len(self._picked):
                    self._picked.copy_(picked)
                    self._update()

    @torch.no_grad()
    def _collect(self) -> None:
        cameras = self.cameras
        self._first_percept.copy_(self._percept)
        for frame in range(self.config.rollout_frames):
            self._depth[frame] = cameras()
            self._ages_s[frame] = cameras.age_s
            self._starts[frame] = cameras.starts
            self._hints[frame] = self._hints_now()
            self._perceive()
            if self._refusal:
                self._draw_lesson()
                self._lessons[frame] = self._refusal.lesson
            for step in range(cameras.period_steps):
                self._frame_step.fill_(step)
                self._act()
                self._histories[frame, :, step] = self.observations["proprioception"]
                self._commands[frame, :, step] = self.env.command.velocity[:, :2]
                self._labels[frame, :, step] = self._label
                self._usable[frame, :, step] = ~cameras.stale
                self.env.step({"actions": self._action})

    def _hints_now(self) -> torch.Tensor:
        """What the student would do well to know, and is not told, as [robot, value]."""
        privileged = [values for group, values in self.observations.items() if group != "proprioception"]
        return torch.cat([*privileged, LATENCY_GAIN_PER_S * self.cameras.latency_s[:, None]], dim=1)

    def _perceive_frame(self) -> None:
        cameras = self.cameras
        now = (cameras(), cameras.age_s, self.observations["proprioception"], cameras.starts)
        self._percept.copy_(self.student.perceive(Frames(*[values[None] for values in now]), self._percept)[0])
        if self._refusal:
            self._refusal.judgement.copy_(self.student.judge(self._percept))
            self._refusal.goes_by_judgement.copy_(~self._teacher_drives)

    def _student_actions(self) -> torch.Tensor:
        velocity_m_s = self.env.command.velocity[:, :2]
        return self.student.act(self.observations["proprioception"], self._percept, self._frame_step, velocity_m_s)

    def _choose_actions(self) -> None:
        limit = self.description.action_limit
        torch.clamp(self.teachers.actions(), -limit, limit, out=self._label)
        # A robot that has had no frame of its new episode yet is no test of the student.
        by_teacher = self._teacher_drives | self.cameras.stale
        torch.where(by_teacher[:, None], self._label, self._student_act(), out=self._action)

    def _minibatch_loss(self) -> torch.Tensor:
        """The mean squared error of each actor, and then the errors of the hints and the refusal if they are used."""
        stored = (self._depth, self._ages_s, self._starts, self._hints)
        per_step = (self._histories, self._commands, self._labels, self._usable)
        picked = self._run_offsets + self._picked
        depth, ages_s, starts, hints = (tensor.flatten(0, 1)[picked] for tensor in stored)
        histories, commands, labels, usable = (tensor.flatten(0, 1)[picked] for tensor in per_step)
        first_percept = self._first_percept[self._picked % len(self._first_percept)]
        percepts = self.student.perceive(Frames(depth, ages_s, histories[:, :, 0], starts), first_percept)

        steps = usable.shape
        inputs = (histories, percepts[:, :, None].expand(*steps, -1), self._frame_steps.expand(*steps, 1), commands)
        actions = self.student.act(*[values.flatten(0, 2) for values in inputs])
        squared = (actions - labels.flatten(0, 2)).square() * usable.view(-1, 1)
        errors = [squared[:, joints].mean() for joints in PARTS.values()]
        if self.config.hint_weight:
            foretold = getattr(self.student, checkpoints.HINT_HEAD)(percepts.flatten(0, 1))
            errors.append((foretold - hints.flatten(0, 1)).square().mean())
        if self._refusal:
            lessons = self._lessons.flatten(0, 1)[picked].flatten(0, 1)
            errors.append(self._refusal.error(self.student.judge(percepts.flatten(0, 1)), lessons))
        return torch.stack(errors)

    def _learn_minibatch(self) -> None:
        errors = self._loss()
        self._errors.lerp_(errors.detach(), 0.05)
        self.optimisers["student"].step((errors * self._loss_weights).sum())

    def metrics(self) -> dict[str, torch.Tensor]:
        return {f"student/{name}_error": error for name, error in zip(self._error_names, self._errors)}

    def checkpoint_extras(self) -> dict[str, Any]:
        return {"description": self.description.to_json(), "student_shape": asdict(self.shape)}

    def sources(self) -> dict[str, str]:
        return {**super().sources(), **as_sources(self.teachers.paths)}

    def finish(self) -> Path:
        checkpoints.export_student(self.log_dir / files.CHECKPOINT_NAME, self.log_dir / export.FILE_NAME)
        return self.log_dir / export.FILE_NAME
