"""Terrain, actions, commands, randomisation, curricula and terminations of the `fast` presets."""

from __future__ import annotations

from typing import Any

from holosoma.config_types.action import ActionManagerCfg, ActionTermCfg
from holosoma.config_types.command import CommandManagerCfg, CommandTermCfg
from holosoma.config_types.curriculum import CurriculumManagerCfg, CurriculumTermCfg
from holosoma.config_types.randomization import RandomizationManagerCfg, RandomizationTermCfg
from holosoma.config_types.termination import TerminationManagerCfg, TerminationTermCfg
from holosoma.config_types.terrain import TerrainManagerCfg

from rpl_training.presets.terrain_term import BoxTerrainCfg

_TERMS = "rpl_training.terms"

ALL_TERRAIN = {"flat": 0.15, "slopes": 0.15, "stairs_up": 0.2, "stairs_down": 0.2, "stones": 0.3}
TEACHER_TERRAIN = {
    "slopes": {"flat": 0.5, "slopes": 0.5},
    "stairs_up": {"stairs_up": 1.0},
    "stairs_down": {"stairs_down": 1.0},
    "stones": {"stones": 1.0},
}


def terrain(shares: dict[str, float]) -> TerrainManagerCfg:
    """Friction is set per robot, by the randomisation."""
    return TerrainManagerCfg(
        BoxTerrainCfg(
            "rpl_training.terrain.term:BoxTerrain",
            static_friction=1.0,
            dynamic_friction=1.0,
            restitution=0.0,
            num_rows=10,
            num_cols=20,
            terrain_config=shares,
        )
    )


action = ActionManagerCfg({"joint_targets": ActionTermCfg(f"{_TERMS}.actions:JointTargets")})

_commands = {
    "locomotion": CommandTermCfg(f"{_TERMS}.locomotion_command:LocomotionCommand"),
    "arm_reference": CommandTermCfg(
        f"{_TERMS}.arm_reference:ArmReference",
        {"motions": "", "clips": 256, "clip_length_s": 10.0, "frozen_chance": 0.3, "rest_chance": 0.3},
    ),
    "hand_forces": CommandTermCfg(
        f"{_TERMS}.hand_forces:HandForces",
        {
            "horizontal_n": (-8.0, 8.0),
            "vertical_n": (-25.0, 5.0),
            "zero_chance": 0.4,
            "reach_m": (0.0, 0.1),
            "torque_share": 0.8,
            "redraw_s": 5.0,
            "rise_time_s": 0.3,
        },
    ),
}
# A class term takes its params from its setup entry.
_later_stages = {name: CommandTermCfg(term.func) for name, term in _commands.items()}
command = CommandManagerCfg(setup_terms=_commands, reset_terms=_later_stages, step_terms=_later_stages)


def _randomizations(**params: dict[str, Any]) -> dict[str, RandomizationTermCfg]:
    return {name: RandomizationTermCfg(f"{_TERMS}.randomization:{name}", values) for name, values in params.items()}


randomization = RandomizationManagerCfg(
    setup_terms=_randomizations(
        link_masses={"scale": (0.9, 1.15)},
        torso_mass={"added_kg": (-1.0, 2.5)},
        payload={"per_hand_kg": (0.0, 2.5), "empty_chance": 0.35},
        torso_centre_of_mass={"shift_m": (-0.03, 0.03)},
        gains={"scale": (0.88, 1.1)},
    ),
    reset_terms=_randomizations(
        friction={"coefficient": (0.45, 1.25), "slope_margin": 0.25},
        action_delay={"longest_s": 0.02},
        start_pose={"before_obstacle_m": (0.5, 1.4), "offset_m": 0.12, "yaw_rad": 0.2, "joint_rad": 0.08},
    ),
    step_terms=_randomizations(pushes={"speed_m_s": 0.25, "mean_interval_s": 5.0}),
)

curriculum = CurriculumManagerCfg(
    setup_terms={
        "terrain_levels": CurriculumTermCfg(
            f"{_TERMS}.curricula:TerrainLevels", {"start_levels": 1, "lowest_return_share": 0.3, "forgiven_lag_m": 0.0}
        ),
        "hand_force_scale": CurriculumTermCfg(
            f"{_TERMS}.curricula:HandForceScale", {"start": 0.1, "change": 0.05, "survival_s": 4.2}
        ),
        "penalty_ramp": CurriculumTermCfg(f"{_TERMS}.curricula:PenaltyRamp", {"start": 0.2, "steps": 24_000}),
    }
)


def _termination(name: str, is_timeout: bool, **params: float) -> tuple[str, TerminationTermCfg]:
    return name, TerminationTermCfg(f"{_TERMS}.terminations:{name}", params, is_timeout)


termination = TerminationManagerCfg(
    dict(
        [
            _termination("toppled", False, least_upright=0.6, least_height_m=0.33),
            _termination("stepped_off", False, depth_m=0.12),
            _termination("left_lane", False, offset_m=0.9),
            _termination("arrived", True),
            _termination("stalled", True, lag_m=3.0),
            _termination("out_of_time", True, open_ground_s=12.0),
        ]
    )
)
