"""Runs a policy's mean actions on every terrain, level and direction, with all of training's randomisation."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Callable

import numpy as np
import torch
from holosoma.config_types.curriculum import CurriculumManagerCfg
from holosoma.config_types.env import get_tyro_env_config
from holosoma.utils.common import seeding

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network
from rpl_training import export
from rpl_training.algorithms import files, teachers
from rpl_training.env.task import LocoManipulation
from rpl_training.evaluation.statistics import paper_mean_level, wilson_interval
from rpl_training.presets import experiments, task
from rpl_training.terrain.tiles import OBSTACLE_KINDS

FORMAT_VERSION = 1
DIRECTIONS = ("forward", "backward")

Actor = Callable[[], torch.Tensor]


def evaluate(policy: Path, episodes: int, levels: int, seed: int, device: str) -> dict[str, Any]:
    """Each robot makes one episode, so that quick failures are not counted more often than slow successes."""
    is_teacher = policy.suffix != ".onnx" and files.read(policy)["kind"] == "teacher"
    preset = experiments.fast_base if is_teacher else experiments.fast_student
    shape = (len(OBSTACLE_KINDS), levels, len(DIRECTIONS), episodes)
    terrain = task.terrain(dict.fromkeys(OBSTACLE_KINDS, 1.0)).terrain_term
    config = replace(
        preset,
        training=replace(preset.training, num_envs=int(np.prod(shape)), seed=seed),
        terrain=replace(preset.terrain, terrain_term=replace(terrain, num_rows=levels)),
        curriculum=CurriculumManagerCfg(),
    )
    seeding(seed)
    env = LocoManipulation(get_tyro_env_config(config), device=device)
    _, level, backward, _ = torch.from_numpy(np.indices(shape).reshape(len(shape), -1))
    env.terrain.level.copy_(level)
    env.command.backward_chance.copy_(backward)
    env.reset_all()
    act = _teacher(policy, env) if is_teacher else _student(policy, env)

    running, succeeded = torch.ones_like(env.succeeded), torch.zeros_like(env.succeeded)
    with torch.no_grad():
        while running.any():
            env.step({"actions": act()})
            succeeded |= env.succeeded & running
            running &= ~env.reset_buf
    successes = succeeded.view(shape).sum(dim=3).cpu().numpy()
    terrains = {kind: _summary(counts, episodes) for kind, counts in zip(OBSTACLE_KINDS, successes)}
    return {"format_version": FORMAT_VERSION, "policy": str(policy), "seed": seed, "terrains": terrains}


def _teacher(path: Path, env: LocoManipulation) -> Actor:
    teacher = teachers.read(path, env)
    return lambda: teacher(env.obs_buf_dict)


def _student(path: Path, env: LocoManipulation) -> Actor:
    cameras = env.observation_manager.sensors["depth"]

    def inputs() -> tuple[torch.Tensor, ...]:
        return env.obs_buf_dict["proprioception"], cameras().float(), env.command.velocity[:, :2]

    if path.suffix == ".onnx":
        network = Network(path)
        description = network.description

        def act() -> torch.Tensor:
            robots = zip(*(values.cpu().numpy() for values in inputs()))
            return torch.from_numpy(np.array([network.act(robot) for robot in robots]))
    else:
        description, student = export.load_student(path)
        student.to(env.device)

        def act() -> torch.Tensor:
            return student(*inputs())

    differing = [name for name, value in vars(export.describe(env)).items() if getattr(description, name) != value]
    if differing:
        raise InputError(f"{path} was trained for another task; it differs in {', '.join(differing)}")
    return act


def _summary(successes: np.ndarray, episodes: int) -> dict[str, Any]:
    """`successes` is [level, direction]."""

    def rate(counts: np.ndarray) -> dict[str, Any]:
        won, tried = int(counts.sum()), counts.size * episodes
        return {"successes": won, "episodes": tried, "rate": won / tried, "interval": wilson_interval(won, tried)}

    return {
        **rate(successes),
        "paper_mean_level": paper_mean_level(successes.mean(axis=1) / episodes),
        "directions": {
            name: {**rate(counts), "levels": [rate(count) for count in counts]}
            for name, counts in zip(DIRECTIONS, successes.T)
        },
    }
