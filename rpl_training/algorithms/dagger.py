"""Two-actor DAgger: the student drives, and the teacher of each robot's terrain says what it should have done."""

from __future__ import annotations

import math
from dataclasses import asdict
from functools import cached_property, partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple, Sequence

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
from rpl_training.ops import files, ranks
from rpl_training.ops.graphs import SideStream
from rpl_training.ops.joints import PARTS
from rpl_training.terms.refusal import LESSON_WAYS

GOLDEN_RATIO = 0.618034
HINT_HIDDEN_SIZES = (256,)
LATENCY_GAIN_PER_S = 5.0


class Rollout(NamedTuple):
    """What the student saw and should have done. All but the first begin with the axes [frame, robot]."""

    first_percept: torch.Tensor
    """Each robot's percept before the first frame."""
    depth: torch.Tensor
    ages_s: torch.Tensor
    starts: torch.Tensor
    hints: torch.Tensor
    lessons: torch.Tensor
    histories: torch.Tensor
    """This and the rest have a third axis, of the control steps that a frame serves."""
    commands: torch.Tensor
    labels: torch.Tensor
    usable: torch.Tensor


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
        self._hint_sizes = [group.shape[1] for group in self._hints_now()]
        if config.hint_weight:
            hint_head = Mlp(self.student.percept_size, HINT_HIDDEN_SIZES, sum(self._hint_sizes))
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
        self._collected = Rollout(
            first_percept=zeros(robots, self.student.percept_size),
            depth=zeros(frames, *self.cameras().shape, dtype=dtype),
            ages_s=zeros(frames, *self.cameras.age_s.shape),
            starts=zeros(frames, robots, dtype=torch.bool),
            hints=zeros(frames, robots, sum(self._hint_sizes), dtype=dtype),
            lessons=zeros(frames, robots, LESSON_WAYS, 3),
            histories=zeros(frames, robots, period, self.observations["proprioception"].shape[1], dtype=dtype),
            commands=zeros(frames, robots, period, 2),
            labels=zeros(frames, robots, period, env.num_dof),
            usable=zeros(frames, robots, period),
        )
        self._side_stream = SideStream(device) if env.graphs.enabled and ranks.count() == 1 else None
        self._studied = Rollout(*map(torch.clone, self._collected)) if self._side_stream else self._collected
        """What is learnt from."""
        self._has_collected = False
        # A sample is a run of one robot's frames with the steps that they serve: all its frames if it has memory.
        run_frames = frames if config.has_memory else 1
        self._samples = frames // run_frames * robots
        self._run_offsets = robots * torch.arange(run_frames, device=device)[:, None]
        self._picked = zeros(max(self._samples // config.minibatches, 1), dtype=torch.long)
        self._percept = zeros(robots, self.student.percept_size)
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
        if self._side_stream:
            self._collect_while_learning(self._side_stream)
        else:
            _finish(chain(self._collecting(), self._learning()))

    def _collect_while_learning(self, side_stream: SideStream) -> None:
        """Learn from the last rollout during the next. The robots are driven by the weights of the moment."""
        if not self._has_collected:
            _finish(self._collecting())
            self._has_collected = True
        for studied, collected in zip(self._studied, self._collected):
            studied.copy_(collected)
        _finish(zip_longest(side_stream.running(self._learning()), self._collecting()))
        side_stream.join()

    def _learning(self) -> Iterator[None]:
        """Yields after each minibatch."""
        for _ in range(self.config.epochs):
            for picked in torch.randperm(self._samples, device=self.device).split(len(self._picked)):
                if len(picked) == len(self._picked):
                    self._picked.copy_(picked)
                    self._update()
                    yield

    @torch.no_grad()
    def _collecting(self) -> Iterator[None]:
        """Yields after each control step."""
        cameras = self.cameras
        rollout = self._collected
        rollout.first_percept.copy_(self._percept)
        for frame in range(self.config.rollout_frames):
            rollout.depth[frame] = cameras()
            rollout.ages_s[frame] = cameras.age_s
            rollout.starts[frame] = cameras.starts
            rollout.hints[frame] = torch.cat(self._hints_now(), dim=1)
            self._perceive()
            if self._refusal:
                self._draw_lesson()
                rollout.lessons[frame] = self._refusal.lesson
            for step in range(cameras.period_steps):
                self._frame_step.fill_(step)
                self._act()
                rollout.histories[frame, :, step] = self.observations["proprioception"]
                rollout.commands[frame, :, step] = self.env.command.velocity[:, :2]
                rollout.labels[frame, :, step] = self._label
                rollout.usable[frame, :, step] = ~cameras.stale
                self.env.step({"actions": self._action})
                yield

    def _hints_now(self) -> list[torch.Tensor]:
        """What the student would do well to know, and is not told: groups of [robot, value], which count equally."""
        privileged = [values for group, values in self.observations.items() if group != "proprioception"]
        return [*privileged, LATENCY_GAIN_PER_S * self.cameras.latency_s[:, None]]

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
        picked = self._run_offsets + self._picked
        first_percepts, *by_frame = self._studied
        first_percept = first_percepts[self._picked % len(first_percepts)]
        batch = Rollout(first_percept, *[stored.flatten(0, 1)[picked] for stored in by_frame])
        frames = Frames(batch.depth, batch.ages_s, batch.histories[:, :, 0], batch.starts)
        percepts = self.student.perceive(frames, first_percept)

        steps = batch.usable.shape
        percepts_by_step = percepts[:, :, None].expand(*steps, -1)
        inputs = (batch.histories, percepts_by_step, self._frame_steps.expand(*steps, 1), batch.commands)
        actions = self.student.act(*[values.flatten(0, 2) for values in inputs])
        squared = (actions - batch.labels.flatten(0, 2)).square() * batch.usable.view(-1, 1)
        errors = [squared[:, joints].mean() for joints in PARTS.values()]
        if self.config.hint_weight:
            foretold = getattr(self.student, checkpoints.HINT_HEAD)(percepts.flatten(0, 1))
            by_group = (foretold - batch.hints.flatten(0, 1)).square().split(self._hint_sizes, dim=1)
            errors.append(torch.stack([group.mean() for group in by_group]).mean())
        if self._refusal:
            judgements = self.student.judge(percepts.flatten(0, 1))
            errors.append(self._refusal.error(judgements, batch.lessons.flatten(0, 1)))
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


def _finish(steps: Iterable[object]) -> None:
    for _ in steps:
        pass
