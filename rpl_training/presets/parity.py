"""The numbers of RPL's authors, registered with Holosoma as `exp:rpl-parity-...`."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from holosoma.config_types.experiment import ExperimentConfig

from rpl_training.config.learners import StudentShape
from rpl_training.presets import experiments, observations, parity_rewards
from rpl_training.presets.changes import (
    with_depth,
    with_learner,
    with_params,
    with_physics,
    with_terrain,
    with_training,
)
from rpl_training.terrain.tiles import TileRanges

TERRAIN_OF_EXPERT = {
    "slopes": {"slopes": 1.0},
    "stairs": {"stairs_up": 0.5, "stairs_down": 0.5},
    "stones": {"stones": 1.0},
}
COMMAND_PERIOD_S = (10.0, 10.0)
_ADAM_BETAS = (0.9, 0.999)

_TILES = TileRanges(
    slope=(0.0, 0.7),
    rough_share=1.0,
    riser_m=(0.05, 0.27),
    tread_m=(0.30, 0.35),
    stone_side_m=(0.40, 0.25),
    stone_gap_m=(0.05, 0.70),
    staggered_share=0.0,
    pit_depth_m=(0.4, 2.5),
    width_m=(8.0, 8.0),
    second_obstacle_share=0.0,
)
_PARAMS: dict[tuple[str, str], dict[str, Any]] = {
    ("command", "locomotion"): {
        "crossing_speed_m_s": (0.0, 1.0),
        "dead_band_m_s": 0.2,
        "steers_sideways": False,
        "heading_gain_per_s": 0.5,
        "roaming_leftward_m_s": (0.0, 0.0),
        "pause_s": COMMAND_PERIOD_S,
        "redraw_s": COMMAND_PERIOD_S,
        "stance_chance": 1.0,
        "stance_on_obstacles": True,
        "range_end_share": 0.0,
        "waist_pitch_rad": (-0.5, 0.5),
    },
    ("command", "arm_reference"): {"frozen_chance": 0.3, "rest_chance": 0.0},
    ("command", "hand_forces"): {
        "horizontal_n": (0.0, 0.0),
        "zero_chance": 0.25,
        "reach_m": (0.0, 0.18),
        "torque_share": 1.0,
        "redraw_s": None,
        "rise_time_s": 0.02,
    },
    ("randomization", "link_masses"): {"scale": (0.9, 1.2)},
    ("randomization", "torso_mass"): {"added_kg": (-1.0, 3.0)},
    ("randomization", "payload"): {"empty_chance": 1.0},
    ("randomization", "torso_centre_of_mass"): {"shift_m": (-0.05, 0.05), "forward_share": 0.5},
    ("randomization", "gains"): {"scale": (0.9, 1.1)},
    ("randomization", "friction"): {"coefficient": (0.5, 1.25)},
    ("randomization", "pushes"): {"speed_m_s": 0.0},
    ("curriculum", "terrain_levels"): {"start_levels": 3, "lowest_return_share": 0.0, "forgiven_lag_m": 1.5},
    ("curriculum", "penalty_ramp"): {"start": 0.1, "steps": 230_000},
    ("termination", "toppled"): {"least_height_m": 0.3},
    ("termination", "left_lane"): {"offset_m": 4.0},
}


def _task(
    preset: ExperimentConfig, name: str, shares: dict[str, float], stand_chance: float, lowest_force_n: float
) -> ExperimentConfig:
    for (manager, term), params in _PARAMS.items():
        preset = with_params(preset, manager, term, **params)
    chances = dict.fromkeys(("standing_start_chance", "crossing_pause_chance", "roaming_stand_chance"), stand_chance)
    preset = with_params(preset, "command", "locomotion", **chances)
    preset = with_params(preset, "command", "hand_forces", vertical_n=(lowest_force_n, 5.0))
    preset = with_terrain(preset, terrain_config=shares, ranges=_TILES)
    preset = with_physics(preset, fps=200, control_decimation=4, max_episode_length_s=20.0)
    return with_training(preset, project="rpl_parity", name=name)


def _expert(name: str) -> ExperimentConfig:
    preset = _task(experiments.fast_base, name, TERRAIN_OF_EXPERT[name], 0.4 if name == "slopes" else 0.3, -60.0)
    preset = replace(preset, observation=observations.parity_expert, reward=parity_rewards.of_expert(name))
    agent = {"epochs": 5, "discount": 0.99, "entropy_weight": (0.01, 0.01), "value_scale": 1.0}
    fast = preset.algo.config
    seeing = {"actor_groups": ("proprioception", "height_map"), "critic_groups": ("state", "height_map")}
    return with_learner(
        with_training(preset, num_envs=4 * 4096),
        minutes=math.inf,
        num_learning_iterations=50_000,
        # A weight of -250 for one step of 0.02 s.
        lower=replace(fast.lower, **agent, **seeing, fall_reward=-5.0, reward_floor_per_s=-math.inf),
        upper=replace(fast.upper, **agent, initial_std=0.6, fall_reward=0.0, reward_floor_per_s=-math.inf),
        value_weight=1.0,
        mirror_weight=1.0,
        learning_rate=1e-5,
        learning_rate_range=(1e-5, 1e-2),
        learning_rate_factor=1.5,
        kl_range=(0.005, 0.02),
        adam_betas=_ADAM_BETAS,
        weight_decay=0.01,
    )


slopes, stairs, stones = map(_expert, TERRAIN_OF_EXPERT)

_MIX = {"slopes": 0.2, "stairs_up": 0.25, "stairs_down": 0.25, "stones": 0.3}
_FAULTS = {
    "mount_shift_m": 0.025,
    "mount_turn_deg": (2.5, 3.0, 2.5),
    "fov_error_deg": 5.0,
    "strength": (1.0, 1.0),
    "side_mask_chances": (0.1, 0.45, 0.45),
    "side_mask_chances_on_stones": (1.0, 0.0, 0.0),
}
student = with_learner(
    with_depth(_task(experiments.fast_student, "student", _MIX, 0.3, -100.0), faults=_FAULTS),
    minutes=math.inf,
    num_learning_iterations=20_000,
    student=StudentShape(channels=(16, 32, 32), head_reads_history=False),
    epochs=5,
    minibatches=4,
    learning_rate=1e-3,
    decay_share=0.5,
    final_learning_rate=1e-6,
    warm_up_iterations=100,
    guided_share=0.0,
    adam_betas=_ADAM_BETAS,
)
