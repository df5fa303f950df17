"""The `parity` preset: the numbers of RPL's authors."""

from __future__ import annotations

from typing import Any

from rpl_training.config.terrain import TileRanges
from rpl_training.presets.lanes import FAST_TRANSFORMER
from rpl_training.presets.observations import PARITY_STATE
from rpl_training.presets.parity_rewards import PARITY_REWARDS, WEIGHTS_BY_EXPERT

EXPERT_ROBOTS = 16384
STUDENT_ROBOTS = 8192
_COMMAND_PERIOD_S = (10.0, 10.0)
_ADAM_BETAS = (0.9, 0.999)
_STAND_CHANCES = ("standing_start_chance", "crossing_pause_chance", "roaming_stand_chance")

_TASK = {
    "physics.rate_hz": 200,
    "physics.steps_per_control": 4,
    "physics.episode_s": 20.0,
    "terrain.shares": {"slopes": 0.2, "stairs_up": 0.25, "stairs_down": 0.25, "stones": 0.3},
    "terrain.ranges": TileRanges(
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
    ),
    "commands.locomotion.crossing_speed_m_s": (0.0, 1.0),
    "commands.locomotion.dead_band_m_s": 0.2,
    "commands.locomotion.steers_sideways": False,
    "commands.locomotion.heading_gain_per_s": 0.5,
    "commands.locomotion.roaming_leftward_m_s": (0.0, 0.0),
    "commands.locomotion.pause_s": _COMMAND_PERIOD_S,
    "commands.locomotion.redraw_s": _COMMAND_PERIOD_S,
    "commands.locomotion.stance_chance": 1.0,
    "commands.locomotion.stance_on_obstacles": True,
    "commands.locomotion.range_end_share": 0.0,
    "commands.locomotion.waist_pitch_rad": (-0.5, 0.5),
    **{f"commands.locomotion.{chance}": 0.3 for chance in _STAND_CHANCES},
    **{f"by_stage.slopes.commands.locomotion.{chance}": 0.4 for chance in _STAND_CHANCES},
    "commands.arm_reference.frozen_chance": 0.3,
    "commands.arm_reference.rest_chance": 0.0,
    "commands.hand_forces.horizontal_n": (0.0, 0.0),
    "commands.hand_forces.vertical_n": (-60.0, 5.0),
    "by_stage.student.commands.hand_forces.vertical_n": (-100.0, 5.0),
    "commands.hand_forces.zero_chance": 0.25,
    "commands.hand_forces.reach_m": (0.0, 0.18),
    "commands.hand_forces.torque_share": 1.0,
    "commands.hand_forces.redraw_s": None,
    "commands.hand_forces.rise_time_s": 0.02,
    "randomization.link_masses.scale": (0.9, 1.2),
    "randomization.torso_mass.added_kg": (-1.0, 3.0),
    "randomization.payload.empty_chance": 1.0,
    "randomization.torso_centre_of_mass.shift_m": (-0.05, 0.05),
    "randomization.torso_centre_of_mass.forward_share": 0.5,
    "randomization.gains.scale": (0.9, 1.1),
    "randomization.friction.coefficient": (0.5, 1.25),
    "randomization.pushes.speed_m_s": 0.0,
    "curriculum.terrain_levels.start_levels": 3,
    "curriculum.terrain_levels.lowest_return_share": 0.0,
    "curriculum.terrain_levels.forgiven_lag_m": 1.5,
    "curriculum.penalty_ramp.start": 0.1,
    "curriculum.penalty_ramp.duration_steps": 230_000 * EXPERT_ROBOTS,
    "terminations.toppled.least_height_m": 0.3,
    "terminations.left_lane.offset_m": 4.0,
    "observations.groups.state": PARITY_STATE,
    "rewards": PARITY_REWARDS,
    **{
        f"by_stage.{expert}.rewards.{term}.weight": weight
        for term, weights in WEIGHTS_BY_EXPERT.items()
        for expert, weight in weights.items()
    },
}

_EACH_ACTOR: dict[str, Any] = {
    "epochs": 5,
    "discount": 0.99,
    "entropy_weight": (0.01, 0.01),
    "value_scale": 1.0,
    "reward_floor_per_s": None,
}
_EXPERTS = {
    "envs": EXPERT_ROBOTS,
    "forks.enabled": False,
    "specialties": {
        "slopes": {"slopes": 1.0},
        "stairs": {"stairs_up": 0.5, "stairs_down": 0.5},
        "stones": {"stones": 1.0},
    },
    # 50,000 iterations of 24 steps.
    "expert.steps": 50_000 * 24 * EXPERT_ROBOTS,
    **{f"expert.{actor}.{name}": value for actor in ("lower", "upper") for name, value in _EACH_ACTOR.items()},
    "expert.lower.actor_groups": ("proprioception", "height_map"),
    "expert.lower.critic_groups": ("state", "height_map"),
    # A weight of -250 for one step of 0.02 s.
    "expert.lower.fall_reward": -5.0,
    "expert.upper.fall_reward": 0.0,
    "expert.upper.initial_std": 0.6,
    "expert.value_weight": 1.0,
    "expert.mirror_weight": 1.0,
    "expert.learning_rate": 1e-5,
    "expert.learning_rate_range": (1e-5, 1e-2),
    "expert.learning_rate_factor": 1.5,
    "expert.kl_range": (0.005, 0.02),
    "expert.adam_betas": _ADAM_BETAS,
    "expert.weight_decay": 0.01,
}

_STUDENT = {
    "by_stage.student.envs": STUDENT_ROBOTS,
    "rig.faults.mount_shift_m": 0.025,
    "rig.faults.mount_turn_deg": (2.5, 3.0, 2.5),
    "rig.faults.fov_error_deg": 5.0,
    "rig.faults.strength": (1.0, 1.0),
    "rig.faults.side_mask_chances": (0.1, 0.45, 0.45),
    "rig.faults.side_mask_chances_on_stones": (1.0, 0.0, 0.0),
    # 20,000 iterations of 25 steps.
    "student.steps": 20_000 * 25 * STUDENT_ROBOTS,
    "student.network.channels": (16, 32, 32),
    "student.network.head_reads_history": False,
    "student.epochs": 5,
    "student.minibatches": 4,
    "student.learning_rate": 1e-3,
    "student.decay_share": 0.5,
    "student.final_learning_rate": 1e-6,
    "student.warm_up_iterations": 100,
    "student.guided_share": 0.0,
    "student.adam_betas": _ADAM_BETAS,
}

PARITY = FAST_TRANSFORMER.changed({"project": "rpl_parity", **_TASK, **_EXPERTS, **_STUDENT})
