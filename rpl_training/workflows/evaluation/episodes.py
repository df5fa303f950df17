"""Runs a policy's mean actions on every terrain, level and direction, with all of training's randomisation."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Callable, Sequence, Tuple, Union

import numpy as np
import torch
from holosoma.config_types.curriculum import CurriculumManagerCfg
from holosoma.config_types.experiment import ExperimentConfig
from holosoma.config_types.reward import RewardManagerCfg

from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import checkpoints
from rpl_training.algorithms.teachers import Teachers
from rpl_training.config.commands import LocomotionConfig
from rpl_training.config.terrain import FORWARD_KINDS, kinds_of
from rpl_training.env import LocoManipulation, build_task
from rpl_training.env.description import describe, require_same_task
from rpl_training.ops import files
from rpl_training.presets import records
from rpl_training.presets.changes import with_params, with_terrain, with_training
from rpl_training.presets.derive import sensor_group
from rpl_training.workflows.evaluation.statistics import paper_mean_level, wilson_interval
from rpl_training.workflows.evaluation.tasks import EvaluationTask

FORMAT_VERSION = 1
STEPS_PER_CHECK = 20
"""Asking whether any robot is still going makes the host wait for the GPU."""

RunStudent = Callable[..., Union[torch.Tensor, Tuple[torch.Tensor, ...]]]
"""From a batch of a description's inputs to the actions, or to all of its outputs."""


@dataclass(frozen=True)
class Sample:
    """How much is tried, and on which draw of the tiles."""

    episodes: int
    """Per terrain, level and direction."""
    levels: int
    seed: int


def evaluate(policy: Path, task: EvaluationTask, sample: Sample, device: str) -> dict[str, Any]:
    """The success of a student, a teacher or a folder of teachers, on every kind of obstacle that the task has.

    Each robot makes one episode, so that quick failures are not counted more often than slow successes.
    """
    student = open_student(policy, device) if checkpoints.is_student(policy) else None
    experiment = with_sensors_for(task.experiment, student[0] if student else None)

    terrain = experiment.terrain.terrain_term
    kinds = kinds_of(terrain.terrain_config, [*terrain.obstacles, *terrain.courses])[1:]
    locomotion = LocomotionConfig(**experiment.command.setup_terms["locomotion"].params)
    directions = list(FACING_RAD)[
        : 4 if locomotion.crosses_at_any_heading else 2 if locomotion.crosses_backwards else 1
    ]
    shape = (len(kinds), sample.levels, len(directions), sample.episodes)
    experiment = _for_evaluation(experiment, kinds, sample, robots=int(np.prod(shape)))
    env = build_task(experiment, device, fusing=False)
    _, level, direction, _ = np.indices(shape).reshape(len(shape), -1)
    env.terrain.level.copy_(torch.from_numpy(level))
    env.command.fixed_facing_rad.copy_(torch.tensor(list(FACING_RAD.values()))[direction])
    env.reset_all()

    if student:
        description, run_student = student
        require_same_task(description, describe(env), policy)
        evaluated = [policy]
        act = student_in(env, description, run_student)
    else:
        teachers = Teachers([policy], env)
        evaluated = list(dict.fromkeys(teachers.paths.values()))
        act = teachers.actions

    successes = first_episodes(env, act).view(shape).sum(dim=3).cpu().numpy()
    exact_task = json.dumps(records.task_of(experiment.to_serializable_dict()))
    return {
        "format_version": FORMAT_VERSION,
        "policy": str(policy),
        "policy_sha256": [files.sha256(path) for path in evaluated],
        "task": task.name,
        "task_sha256": hashlib.sha256(exact_task.encode()).hexdigest(),
        "seed": sample.seed,
        "episodes": sample.episodes,
        "terrains": {
            kind: _summary(counts.sum(axis=1, keepdims=True), sample.episodes * len(directions))
            if kind in FORWARD_KINDS
            else _summary(counts, sample.episodes)
            for kind, counts in zip(kinds, successes)
        },
    }


def _for_evaluation(
    experiment: ExperimentConfig, kinds: Sequence[str], sample: Sample, robots: int
) -> ExperimentConfig:
    """Equal shares of the obstacles, with neither curricula nor rewards."""
    experiment = with_terrain(
        experiment,
        terrain_config=dict.fromkeys(kinds, 1.0),
        num_rows=sample.levels,
        num_cols=max(experiment.terrain.terrain_term.num_cols, len(kinds)),
    )
    experiment = with_training(experiment, num_envs=robots, seed=sample.seed)
    # Whatever was asked for in training, every robot here is told to go far enough to reach the goal.
    pace = {name: getattr(LocomotionConfig, name) for name in ("crossing_speed_m_s", "pause_s", "stray_chance")}
    experiment = with_params(experiment, "command", "locomotion", **pace)
    # A teacher teaches from true scans.
    step_terms = {name: term for name, term in experiment.randomization.step_terms.items() if name != "scan_error"}
    randomization = replace(experiment.randomization, step_terms=step_terms)
    return replace(
        experiment, randomization=randomization, curriculum=CurriculumManagerCfg(), reward=RewardManagerCfg({})
    )


@torch.no_grad()
def first_episodes(env: LocoManipulation, act: Callable[[], torch.Tensor]) -> torch.Tensor:
    """Whether each robot succeeds in its present episode."""
    running = torch.ones_like(env.succeeded)
    succeeded = torch.zeros_like(env.succeeded)
    while running.any():
        for _ in range(STEPS_PER_CHECK):
            env.step({"actions": act()})
            succeeded |= env.succeeded & running
            running &= ~env.reset_buf
    return succeeded


def student_in(env: LocoManipulation, description: PolicyDescription, run: RunStudent) -> Callable[[], torch.Tensor]:
    """Gives the student's actions in the task's present state, and keeps its memory. It serves one episode."""
    sensor = env.observation_manager.sensors["depth"]
    memory = torch.zeros(env.num_envs, description.memory_size, device=env.device)

    def act() -> torch.Tensor:
        available = {
            "proprioception": env.obs_buf_dict["proprioception"],
            "depth": sensor().float(),
            "velocity_command": env.command.velocity[:, :2],
            "depth_age_s": sensor.age_s,
            "frame_step": memory.new_full((env.num_envs, 1), env.step_count % sensor.period_steps),
            "memory": memory,
        }
        outputs = run(*(available[name] for name in description.input_shapes))
        if isinstance(outputs, torch.Tensor):
            return outputs
        memory.copy_(outputs[1])
        if description.envelope and env.refusal:
            env.refusal.judgement.copy_(outputs[2])
            env.refusal.goes_by_judgement.fill_(True)
        return outputs[0]

    return act


def with_sensors_for(experiment: ExperimentConfig, student: PolicyDescription | None) -> ExperimentConfig:
    """The experiment with a student's own cameras, or for a teacher with none."""
    groups = {name: group for name, group in experiment.observation.groups.items() if group.concatenate}
    if student is not None:
        cameras = {fields.pop("name"): fields for fields in map(asdict, student.cameras)}
        rig = experiment.observation.groups["sensors"].terms["depth"].params
        rig = {**rig, "cameras": cameras, "format": asdict(student.depth)}
        groups["sensors"] = sensor_group(rig, has_memory=student.memory_size > 0)
    return replace(experiment, observation=replace(experiment.observation, groups=groups))


def open_student(path: Path, device: str) -> tuple[PolicyDescription, RunStudent]:
    """A checkpoint or an ONNX file, as its description and a function that runs it."""
    if path.suffix != ".onnx":
        student = checkpoints.student_of(checkpoints.read(path, files.STUDENT_CHECKPOINT))
        return student.description, student.to(device)
    network = Network(path)
    description = network.description

    def run(*inputs: torch.Tensor) -> torch.Tensor | tuple[torch.Tensor, ...]:
        robots = zip(*(values.cpu().numpy() for values in inputs))
        by_robot = [network.run(dict(zip(description.input_shapes, robot))).values() for robot in robots]
        outputs = tuple(torch.from_numpy(np.array(values)) for values in zip(*by_robot))
        return outputs if description.memory_size else outputs[0]

    return description, run


def _summary(successes: np.ndarray, episodes: int) -> dict[str, Any]:
    """One terrain's rates, from its successes as [level, direction]."""

    def rate(counts: np.ndarray) -> dict[str, Any]:
        won = int(counts.sum())
        tried = counts.size * episodes
        return {"successes": won, "episodes": tried, "rate": won / tried, "interval": wilson_interval(won, tried)}

    return {
        **rate(successes),
        "paper_mean_level": paper_mean_level(successes.mean(axis=1) / episodes),
        "directions": {
            name: {**rate(counts), "levels": [rate(count) for count in counts]}
            for name, counts in zip(FACING_RAD, successes.T)
        },
    }
