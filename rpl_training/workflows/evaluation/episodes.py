"""Runs a policy's mean actions on every terrain, level and direction, with all of training's randomisation."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Callable

import numpy as np
import torch
from holosoma.config_types.curriculum import CurriculumManagerCfg
from holosoma.config_types.reward import RewardManagerCfg

from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import teachers
from rpl_training.env.task import LocoManipulation
from rpl_training.networks import export
from rpl_training.ops import files
from rpl_training.presets.changes import with_depth, with_params, with_terrain, with_training
from rpl_training.presets.families import Family
from rpl_training.terms.locomotion_command import LocomotionSettings
from rpl_training.terrain.tiles import OBSTACLE_KINDS
from rpl_training.workflows.evaluation.statistics import paper_mean_level, wilson_interval
from rpl_training.workflows.pipeline import build_task

FORMAT_VERSION = 1
STEPS_PER_CHECK = 20
"""Asking whether any robot is still going makes the host wait for the GPU."""


@dataclass(frozen=True)
class Sample:
    episodes: int
    """Per terrain, level and direction."""
    levels: int
    seed: int


def evaluate(policy: Path, family: Family, sample: Sample, device: str) -> dict[str, Any]:
    """`policy` is a student, a teacher or a folder of teachers.

    Each robot makes one episode, so that quick failures are not counted more often than slow successes.
    """
    is_student = policy.suffix == ".onnx" or (not policy.is_dir() and files.read(policy)["kind"] != "teacher")
    config = family.student
    if is_student:
        description, run_student = _open_student(policy, device)
        cameras = {fields.pop("name"): fields for fields in map(asdict, description.cameras)}
        config = with_depth(config, cameras=cameras, format=asdict(description.depth))
    else:
        groups = {name: group for name, group in config.observation.groups.items() if group.concatenate}
        config = replace(config, observation=replace(config.observation, groups=groups))
    sideways = LocomotionSettings(**config.command.setup_terms["locomotion"].params).crosses_at_any_heading
    directions = list(FACING_RAD)[: 4 if sideways else 2]
    shape = (len(OBSTACLE_KINDS), sample.levels, len(directions), sample.episodes)
    config = with_terrain(config, terrain_config=dict.fromkeys(OBSTACLE_KINDS, 1.0), num_rows=sample.levels)
    config = with_training(config, num_envs=int(np.prod(shape)), seed=sample.seed)
    # Whatever the preset asks for in training, every robot here is told to go far enough to reach the goal.
    pace = {name: getattr(LocomotionSettings, name) for name in ("crossing_speed_m_s", "pause_s")}
    config = with_params(config, "command", "locomotion", **pace)
    env = build_task(
        replace(config, curriculum=CurriculumManagerCfg(), reward=RewardManagerCfg({})), device, fusing=False
    )
    _, level, direction, _ = np.indices(shape).reshape(len(shape), -1)
    env.terrain.level.copy_(torch.from_numpy(level))
    env.command.fixed_facing_rad.copy_(torch.tensor(list(FACING_RAD.values()))[direction])
    env.reset_all()
    if is_student:
        # It may be asked for more than it was trained for; that is a fair test.
        present = replace(export.describe(env), command_ranges=description.command_ranges)
        export.require_same_task(description, present, policy)
        sensor = env.observation_manager.sensors["depth"]

        def act() -> torch.Tensor:
            return run_student(env.obs_buf_dict["proprioception"], sensor().float(), env.command.velocity[:, :2])
    else:
        act = teachers.Faculty([policy], env).actions

    successes = first_episodes(env, act).view(shape).sum(dim=3).cpu().numpy()
    terrains = {kind: _summary(counts, sample.episodes) for kind, counts in zip(OBSTACLE_KINDS, successes)}
    return {"format_version": FORMAT_VERSION, "policy": str(policy), "seed": sample.seed, "terrains": terrains}


@torch.no_grad()
def first_episodes(env: LocoManipulation, act: Callable[[], torch.Tensor]) -> torch.Tensor:
    """Whether each robot succeeds in its present episode."""
    running, succeeded = torch.ones_like(env.succeeded), torch.zeros_like(env.succeeded)
    while running.any():
        for _ in range(STEPS_PER_CHECK):
            env.step({"actions": act()})
            succeeded |= env.succeeded & running
            running &= ~env.reset_buf
    return succeeded


def _open_student(path: Path, device: str) -> tuple[PolicyDescription, Callable[..., torch.Tensor]]:
    if path.suffix != ".onnx":
        description, student = export.load_student(path)
        return description, student.to(device)
    network = Network(path)

    def run(*inputs: torch.Tensor) -> torch.Tensor:
        robots = zip(*(values.cpu().numpy() for values in inputs))
        return torch.from_numpy(np.array([network.act(robot) for robot in robots]))

    return network.description, run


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
            for name, counts in zip(FACING_RAD, successes.T)
        },
    }
