"""Brings earlier checkpoints to today's layout. The files themselves stay as they are."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import torch

from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_training.config import tree
from rpl_training.config.commands import LocomotionConfig
from rpl_training.config.learners import DaggerConfig, PPOConfig, StudentShape
from rpl_training.config.rig import CameraMount, SensorFaults
from rpl_training.config.terrain import KINDS, TileRanges
from rpl_training.networks.gate import VelocityGate
from rpl_training.ops import files

_PARITY_PROJECT = "rpl_parity"
# Schedules counted iterations. They now last the steps that they did with a preset's own robots and rollout.
_FAST_ROBOTS = 8192
_PARITY_ROBOTS = 16384
_STEPS_PER_ITERATION = 24 * _FAST_ROBOTS
_DEFAULT_ITERATIONS = 1_000_000
_SCAN_DEFAULTS: dict[str, dict[str, Any]] = {
    "height_scan": {"points": (32, 8), "spacing_m": (0.0625, 0.1)},
    "foot_scans": {"crosswise": False},
}


def from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Change a checkpoint's content in place, and return it. It gets no `sources`, which were not recorded."""
    record = content["experiment_config"]
    _migrate_budget(record["algo"]["config"])
    _migrate_task(record)
    if content["kind"] == files.STUDENT_CHECKPOINT:
        rollout_steps = _migrate_student(content)
    else:
        rollout_steps = _migrate_expert(content)

    per_rank = [content, *content.setdefault("other_ranks", [])]
    for own in per_rank:
        _migrate_servos(own["env"]["tensors"], record)
    steps_per_iteration = rollout_steps * record["training"]["num_envs"] * len(per_rank)
    counters = content["counters"]
    counters["steps"] = counters["iterations"] * steps_per_iteration
    counters["inherited_steps"] = counters.pop("inherited_iterations") * steps_per_iteration
    return with_default_settings(content)


def with_default_settings(content: dict[str, Any]) -> dict[str, Any]:
    """Fill in, in place, the settings that a checkpoint does not have. Their defaults are what it was trained with."""
    record = content["experiment_config"]
    locomotion = record["command"]["setup_terms"]["locomotion"]
    locomotion["params"] = {**tree.plain(LocomotionConfig()), **locomotion["params"]}
    terrain = record["terrain"]["terrain_term"]
    terrain["ranges"] = {**tree.plain(TileRanges()), **terrain["ranges"]}
    terrain.setdefault("courses", {})
    if content["kind"] == files.STUDENT_CHECKPOINT:
        record["algo"]["config"] = {**tree.plain(DaggerConfig()), **record["algo"]["config"]}
        rig = record["observation"]["groups"]["sensors"]["terms"]["depth"]["params"]
        rig["cameras"] = {name: tree.plain(CameraMount(**mount)) for name, mount in rig["cameras"].items()}
        rig["format"] = {**tree.plain(DepthFormat()), **rig.get("format", {})}
    else:
        record["algo"]["config"] = {**tree.plain(PPOConfig()), **record["algo"]["config"]}
    return content


def with_scan_defaults(term: str, params: dict[str, Any]) -> dict[str, Any]:
    """An observation term's params, with those that version 1 of teachers and checkpoints may leave out."""
    return tree.plain({**_SCAN_DEFAULTS.get(term, {}), **params})


def _migrate_budget(learner: dict[str, Any]) -> None:
    learner["steps"] = None
    if math.isinf(learner["minutes"]):
        learner["minutes"] = None
    elif learner["num_learning_iterations"] == _DEFAULT_ITERATIONS:
        learner["num_learning_iterations"] = None


def _migrate_task(record: dict[str, Any]) -> None:
    """Version 1 left out the params that had their default."""
    if centre_of_mass := record["randomization"]["setup_terms"].get("torso_centre_of_mass"):
        centre_of_mass["params"].setdefault("forward_share", 1.0)
    for group in record["observation"]["groups"].values():
        for name, term in group["terms"].items():
            term["params"] = with_scan_defaults(name, term["params"])
    if ramp := record["curriculum"]["setup_terms"].get("penalty_ramp"):
        robots = _PARITY_ROBOTS if record["training"]["project"] == _PARITY_PROJECT else _FAST_ROBOTS
        ramp["params"]["duration_steps"] = ramp["params"].pop("steps") * robots


def _migrate_expert(content: dict[str, Any]) -> int:
    """Returns the rollout's length."""
    record = content["experiment_config"]
    learner = record["algo"]["config"]
    annealing = learner.pop("entropy_annealing_iterations")
    learner["entropy_annealing_steps"] = [iteration * _STEPS_PER_ITERATION for iteration in annealing]
    learner.setdefault("settling_share", 0.0)
    for actor in (learner["lower"], learner["upper"]):
        if math.isinf(actor["reward_floor_per_s"]):
            actor["reward_floor_per_s"] = None
    if content["counters"]["inherited_iterations"]:
        # A fork recorded its base's shares, but had equal ones of the kinds that its robots are on.
        kinds = [KINDS[index] for index in content["env"]["tensors"]["terrain.kind"].unique()]
        record["terrain"]["terrain_term"]["terrain_config"] = dict.fromkeys(kinds, 1 / len(kinds))
    return learner["rollout_steps"]


def _migrate_student(content: dict[str, Any]) -> int:
    """Returns the rollout's length."""
    record = content["experiment_config"]
    description = PolicyDescription.from_json(content["description"])
    content["student_shape"]["gate_by_yaw_alone"] = _gate_would_change(description, content["student_shape"])
    learner = record["algo"]["config"]
    learner["network"] = {**learner.pop("student"), **content["student_shape"]}
    if record["training"]["project"] == _PARITY_PROJECT:
        # It logged another preset's rewards, and learnt from none.
        del record["reward"]

    sensor = record["observation"]["groups"]["sensors"]["terms"]["depth"]
    sensor["func"] = "rpl_training.terms.depth_sensor:DepthSensor"
    rig = sensor["params"]
    faults = rig["faults"] = {**tree.plain(SensorFaults()), **rig.get("faults", {})}
    if "side_masks" in faults:
        columns = description.depth.camera_size[1]
        faults["side_mask_shares"] = [[round(side / columns, 4) for side in mask] for mask in faults.pop("side_masks")]
    if isinstance(faults["mount_turn_deg"], (int, float)):
        faults["mount_turn_deg"] = [faults["mount_turn_deg"]] * 3
    return learner["rollout_frames"] * description.depth.period_steps


def _gate_would_change(description: PolicyDescription, shape_fields: dict[str, Any]) -> bool:
    """Version 1 gated by yaw alone. For the shipped rigs, that is the same gate."""
    shape = StudentShape(**shape_fields)
    angles_rad = torch.arange(360).deg2rad()
    commands_m_s = torch.stack([angles_rad.cos(), angles_rad.sin()], dim=1)
    trained = VelocityGate(description.cameras, replace(shape, gate_by_yaw_alone=True))
    return not torch.allclose(trained(commands_m_s), VelocityGate(description.cameras, shape)(commands_m_s), atol=1e-6)


def _migrate_servos(tensors: dict[str, torch.Tensor], record: dict[str, Any]) -> None:
    """Version 1 kept two control steps' targets, however long a delay was asked for."""
    sim = record["simulator"]["config"]["sim"]
    delay_term = record["randomization"]["reset_terms"].get("action_delay")
    delay_steps = round(delay_term["params"]["longest_s"] * sim["fps"]) if delay_term else 0
    older = [tensors.pop("servos.last_target")] * max(math.ceil(delay_steps / sim["control_decimation"]), 1)
    tensors["servos.targets"] = torch.stack([tensors.pop("servos.target"), *older], dim=1)
