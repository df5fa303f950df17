"""Every reward term, on states for which its value is worked out by hand."""

import inspect
from math import cos, exp, pi, sin, sqrt

import numpy as np
import pytest
import torch
from holosoma.config_types.reward import RewardTermCfg
from scipy.spatial.transform import Rotation
from support import quat_wxyz
from training_support import LANES_AT_ANY_HEADING, everyone, make_env, small

from rpl_training.terms import paper_rewards as paper
from rpl_training.terms import rewards
from rpl_training.terrain.tile import START_LENGTH_M

pytestmark = pytest.mark.xdist_group("rewards")

NORTH = pi / 2
UPRIGHT = (NORTH, 0, 0)
AT_REST = {
    # The robot faces the world's +y, so a term that mixes up frames fails: forward is +y, and left is -x.
    "terrain": "flat",
    "x_m": START_LENGTH_M,
    "level": 0,
    "walking": True,
    "command": (0, 0, 0),
    "wanted_heading": NORTH,
    "wanted_height": 0.75,
    "wanted_waist": (0, 0, 0),
    "wanted_arms": 0,
    "drift": (0, 0, 0),
    "pelvis_z": 0.75,
    "velocity_w": (0, 0, 0),
    "spin_b": (0, 0, 0),
    # Orientations are yaw, pitch and roll. Pairs are left and right.
    "pelvis": UPRIGHT,
    "torso": UPRIGHT,
    "feet": (UPRIGHT, UPRIGHT),
    "hands": (UPRIGHT, UPRIGHT),
    "hands_at": (0, 0, 0),
    "hand_forces": (0, 0, 0),
    "feet_apart": 0.2,
    "knees_apart": 0.2,
    "soles_z": (0, 0),
    "feet_velocity_w": (0, 0, 0),
    "supported": (1, 1),
    "bumped": (0, 0),
    "arm_bumped": 0,
    "refused": False,
    "cut_share": 0,
    "phase_s": (1, 1),
    # On each foot, in each of the control step's two physics steps.
    "foot_forces": (0, 0, 0),
    # Above the terrain: each foot's 10 points on the sole, 4 around it, and 13 along and then 13 across it.
    "sole_clearance": 0,
    "rim_clearance": 0,
    "scan_clearance": 0,
    # By joint; the rest are 0.
    "angles": {},
    "speeds": {},
    "torques": {},
    "actions": {},
    "last_actions": {},
}


@pytest.fixture(scope="module")
def task():
    """Five robots, because no other axis has that length."""
    return make_env(small(LANES_AT_ANY_HEADING, num_envs=5, levels=5, tiles_per_cell=1))


def put(env, **changes):
    """Write one state into every robot. Nothing is simulated, so its parts need not agree."""
    assert set(changes) <= set(AT_REST)
    state = {**AT_REST, **changes}
    sim, robots, command = env.simulator, env.robots, env.command

    def values(name):
        return torch.tensor(np.array(state[name], float)).float()

    def turn(name):
        return torch.tensor(quat_wxyz(Rotation.from_euler("ZYX", state[name]))).float()

    env.terrain.assign_kinds({state["terrain"]: 1.0})
    env.terrain.level[:] = values("level")
    env.terrain.draw_tiles(everyone(env))
    env.arm_reference._clips_rad[:] = values("wanted_arms")
    for name, tensor in {
        "walking": command.walking,
        "command": command.velocity,
        "wanted_heading": command.heading_rad,
        "wanted_height": command.base_height_m,
        "wanted_waist": command.waist_rad,
        "drift": command.drift,
        "refused": command.refused,
        "cut_share": command.cut_share,
        "x_m": sim.base_position_m[:, 0],
        "pelvis_z": sim.base_position_m[:, 2],
        "velocity_w": sim.base_velocity_w,
        "spin_b": sim.base_angular_velocity_b,
        "hand_forces": env.hand_forces.force_w,
        "phase_s": robots.phase_time_s,
        "sole_clearance": robots.sole_clearance_m,
        "rim_clearance": robots.rim_clearance_m,
        "scan_clearance": robots.foot_scan.clearance_m,
    }.items():
        tensor[:] = values(name)
    for name, tensor in {
        "angles": sim.dof_pos,
        "speeds": sim.dof_vel,
        "torques": sim.joint_torque_nm,
        "actions": env.servos.action,
        "last_actions": env.servos.last_action,
    }.items():
        tensor.zero_()
        for joint, value in state[name].items():
            tensor[:, env.dof_names.index(f"{joint}_joint")] = value

    sim.base_quat_wxyz[:] = turn("pelvis")
    sim.body_position_m.zero_()
    for name in ("torso", "feet", "hands"):
        sim.body_quat_wxyz[:, getattr(robots, name)] = turn(name)
    sim.body_position_m[:, robots.hands] = values("hands_at")
    for name in ("feet", "knees"):
        # The left one is also 0.3 m ahead.
        sim.body_position_m[:, getattr(robots, name)[0], :2] = torch.tensor([-state[f"{name}_apart"], 0.3])
    sim.body_position_m[:, robots.feet, 2] = values("soles_z") + 0.035
    robots._last_foot_position_m[:] = robots.foot_position_m - values("feet_velocity_w") * env.dt

    robots.foot_forces_w[:] = values("foot_forces").expand(2, 2, 3)[:, None]
    sim.foot_force_w[:] = robots.foot_forces_w[-1]
    # Per leg, the touch reports of the sole's two rails, the shin and the thigh.
    touch = sim._touch_by_leg.zero_()
    touch[..., 0] = values("supported")
    touch[..., 2] = values("bumped")
    sim._touch[:, -1] = values("arm_bumped")
    env.route.follow(sim.base_position_m)


def cases(term, params, *rows):
    """Each row is a value and the state that gives it. For a term with a memory, it is the states of several steps."""
    return [
        pytest.param(term, params, expected, states, id=f"{term.__name__}-{number}")
        for number, (expected, *states) in enumerate(rows)
    ]


STANDING = {"walking": False}
ON_STONES = {"terrain": "stones"}
# 0.5 m/s forward and 0.2 m/s to the left.
MOVING = {"velocity_w": (-0.2, 0.5, 0.7)}
TWISTED_LEGS = {
    "angles": {
        "left_hip_pitch": 0.7,
        "left_hip_roll": 0.1,
        "right_hip_yaw": -0.2,
        "left_knee": 0.9,
        "right_ankle_pitch": 0.5,
        "left_ankle_roll": 0.05,
        "right_ankle_roll": -0.15,
        "waist_yaw": 0.6,
    }
}
BENT_WAIST = {"angles": {"waist_yaw": 0.4, "waist_roll": -0.1, "waist_pitch": 0.2}, "wanted_waist": (0.1, 0.3, 0.2)}
EFFORT = {"left_knee": 3, "waist_pitch": -2, "left_shoulder_pitch": -4, "right_wrist_yaw": 1}
SLIDING = {"feet_velocity_w": [(0.3, -0.4, 1.2), (3, 0, 0)]}
HANDS_LOADED_BY_15_N = {"hand_forces": [(3, 0, -4), (0, 0, -10)]}
BENT_KNEES = {"left_knee": 1.0, "right_knee": 1.0}
NEAR_LIMITS = {"angles": {**BENT_KNEES, "left_ankle_roll": -0.26, "right_knee": 2.8, "left_wrist_roll": -1.9}}
# The limits are 139 Nm and 20 rad/s for a knee, 88 Nm and 32 rad/s for the waist's yaw, and 25 Nm and 37 rad/s for
# an elbow.
HIGH_TORQUES = {"torques": {"left_knee": -139, "waist_yaw": 70.4, "left_elbow": -24.5, "right_elbow": 23.0}}
HIGH_SPEEDS = {"speeds": {"left_knee": -22, "waist_yaw": 28.8, "left_elbow": -39, "right_elbow": 37.5}}
TOE_AT_A_DROP = {"rim_clearance": [(0.5, 0, 0, 0), (0.05, 0, 0, 0)], "level": 3, **MOVING}
LEFT_UP = {"supported": (0, 1)}
# The left foot lands after 0.7 s in the air, and later the right one after 0.4 s.
LEFT_SWINGS = {"phase_s": (-0.7, 0.5), **LEFT_UP}
LEFT_LANDS = {"phase_s": (0.02, 0.52)}
RIGHT_SWINGS = {"phase_s": (0.5, -0.4), "supported": (1, 0)}
RIGHT_LANDS = {"phase_s": (0.52, 0.02)}


def pit_beside(left_from, right_from):
    """A pit under each foot's crosswise line, from the given one of its 13 points on. Point 6 is the middle."""
    return [[0.0] * (13 + first) + [1.0] * (13 - first) for first in (left_from, right_from)]


CASES = [
    *cases(
        rewards.forward_speed,
        {"variance": 0.25, "free_overspeed_m_s": 0.2},
        (1, {**MOVING, "command": (0.5, 0, 0)}),
        (exp(-1 / 0.25), {**MOVING, "command": (-0.5, 0, 0)}),
        (exp(-(0.3**2) / 0.25), {**MOVING, "command": (0.2, 0, 0)}),
        (exp(-(0.1**2) / 0.25), {**MOVING, "command": (0.2, 0, 0), **ON_STONES}),
        (exp(-(0.3**2) / 0.25), {**MOVING, "command": (0.2, 0, 0), **ON_STONES, "x_m": 0.2}),
        (exp(-(0.3**2) / 0.25), {**MOVING, "command": (0.8, 0, 0), **ON_STONES}),
        (1, {"velocity_w": (0, -0.6, 0), "command": (-0.5, 0, 0), **ON_STONES}),
    ),
    *cases(
        rewards.leftward_speed,
        {"variance": 0.15},
        (1, {**MOVING, "command": (0, 0.2, 0)}),
        (exp(-(0.3**2) / 0.15), {**MOVING, "command": (0.5, -0.1, 0)}),
    ),
    *cases(
        rewards.planar_speed,
        {"variance": 0.25, "free_overspeed_m_s": 0.2},
        (1, {**MOVING, "command": (0.5, 0.2, 0)}),
        (exp(-(0.3**2 + 0.2**2) / 0.25), {**MOVING, "command": (0.2, 0, 0)}),
        (exp(-(0.1**2 + 0.2**2) / 0.25), {**MOVING, "command": (0.2, 0, 0), **ON_STONES}),
        (exp(-(0.5**2) / 0.25), {**MOVING, "command": (0, 0.1, 0), **ON_STONES}),
    ),
    *cases(
        rewards.yaw_rate,
        {"variance": 0.25},
        (1, {"spin_b": (1, 2, 0.4), "command": (0, 0, 0.4)}),
        (exp(-(0.6**2) / 0.25), {"spin_b": (1, 2, 0.4), "command": (0, 0, -0.2)}),
    ),
    *cases(
        rewards.progress,
        {},
        (0.5, {**MOVING, "command": (1, 0, 0)}),
        (-0.4, {**MOVING, "command": (0, -0.5, 0)}),
        (-1, {**MOVING, "command": (-0.25, 0, 0)}),
        (2 - 0.5 / 0.4, {**MOVING, "command": (0.4, 0, 0)}),
        (1, {**MOVING, "command": (0.4, 0, 0), "terrain": "slopes"}),
        (1, {"command": (0.1, 0, 0)}),
        (0, {"command": (0.5, 0, 0)}),
    ),
    *cases(rewards.drift, {}, (0.6, {"drift": (0.1, -0.2, 0.3)}), (0, {"drift": (0.1, -0.2, 0.3), **ON_STONES})),
    *cases(
        rewards.heading_on_stones,
        {},
        (0.09, {"wanted_heading": NORTH + 0.3, **ON_STONES}),
        (0.04, {"wanted_heading": pi - 0.1, "pelvis": (0.1 - pi, 0, 0), **ON_STONES}),
        (0, {"wanted_heading": NORTH + 0.3}),
    ),
    *cases(
        rewards.standing_height,
        {"scale_m": 0.05},
        (exp(-2), {"pelvis_z": 0.65, **STANDING}),
        (1, {"pelvis_z": 0.8, "soles_z": (0.3, 0.2), "wanted_height": 0.6, **STANDING}),
        (0, {}),
    ),
    *cases(rewards.standing_height_error, {}, (0.1, {"pelvis_z": 0.65, **STANDING}), (0, {"pelvis_z": 0.65})),
    *cases(rewards.waist_error, {}, (0.3**2 + 0.4**2, BENT_WAIST), (0, {"angles": BENT_KNEES})),
    *cases(rewards.standing_waist, {"scale_rad": 0.25}, (exp(-2), {**BENT_WAIST, **STANDING}), (0, BENT_WAIST)),
    *cases(
        rewards.arm_tracking,
        {"variance": 0.1},
        (exp(-(13 * 0.1**2 + 0.4**2) / 14 / 0.1), {"wanted_arms": 0.1, "angles": {"left_elbow": 0.5}}),
        (1, TWISTED_LEGS),
    ),
    *cases(
        rewards.single_stance,
        {"longest_s": 0.35},
        (0.2, {**LEFT_UP, "phase_s": (-0.2, 0.3), **MOVING, "command": (0.5, 0, 0)}),
        (0.35, {**LEFT_UP, "phase_s": (-0.6, 0.5), **MOVING, "command": (0.5, 0, 0)}),
        (0.1, {**LEFT_UP, "phase_s": (-0.2, 0.3), **MOVING, "command": (2, 0, 0)}),
        (0, {**LEFT_UP, "phase_s": (-0.2, 0.3), **MOVING, "command": (-0.5, 0, 0)}),
        (0, {**LEFT_UP, "phase_s": (-0.2, 0.3), **STANDING}),
        (0, {**MOVING, "command": (0.5, 0, 0)}),
    ),
    *cases(rewards.double_stance, {}, (1, STANDING), (0, {**STANDING, **LEFT_UP}), (0, {})),
    *cases(
        rewards.standing_motion,
        {},
        (0.5 + 1, {"feet_velocity_w": [(0.3, 0, -0.4), (0, 3, 0)], **STANDING}),
        (0, SLIDING),
    ),
    *cases(
        rewards.uneven_load,
        {},
        (200 / 400, {"foot_forces": [[(50, 0, 0), (0, 0, 400)], [(0, 0, 200), (0, 0, 200)]], **STANDING}),
        (0, {"foot_forces": (0, 0, 200), **STANDING}),
        (0, STANDING),
        (0, {"foot_forces": [(0, 0, 0), (0, 0, 400)]}),
    ),
    *cases(rewards.flight, {}, (1, {"supported": (0, 0)}), (0, LEFT_UP)),
    *cases(
        rewards.long_swing,
        {"longest_s": 0.9},
        (2, {"phase_s": (-1, -2)}),
        (1, {"phase_s": (-1, 2)}),
        (0, {"phase_s": (-0.8, 2)}),
    ),
    *cases(
        rewards.high_swing,
        {"clearance_m": 0.08},
        (0.12, {"soles_z": (0.3, 0), "scan_clearance": [[0.3] * 25 + [0.2], [0] * 26]}),
        (0.07, {"soles_z": (0.15, 0.3), "scan_clearance": [[0], [0.3]]}),
        (0, {"soles_z": (0, 0.2), "scan_clearance": [[0.3], [0]]}),
    ),
    *cases(
        rewards.early_lift,
        {"overlap_s": 0.11},
        (1, {"phase_s": (0.04, -0.02)}),
        (1, {"phase_s": (-0.3, -0.02)}),
        (0, {"phase_s": (0.2, -0.02)}),
        (0, {"phase_s": (0.04, 0.08)}),
    ),
    *cases(
        rewards.hard_landing,
        {"touchdown_m_s": 0.3, "braking_m_s2": 10.0},
        # From 0.008 m up, a foot can brake from 0.5 m/s.
        (0.7 + 0.5, {"feet_velocity_w": (0, 0, -1), "sole_clearance": [[-0.01] * 10, [0.008] + [0.1] * 9]}),
        (2, {"feet_velocity_w": [(0, 0, -5), (0, 0, 0)]}),
        (0, {"feet_velocity_w": (-1, -1, 1)}),
    ),
    *cases(
        rewards.foot_force,
        {"free_n": 600.0},
        (400 + 50, {"foot_forces": [[(600, 0, 800), (0, 0, 100)], [(0, 0, 700), (0, 0, 650)]]}),
        (0, {"foot_forces": (0, 0, 590)}),
    ),
    *cases(rewards.skipped_step, {"most_m": 0.3}, (0.1, {"soles_z": (0.1, 0.5)}), (0, {"soles_z": (0.75, 0.5)})),
    *cases(
        rewards.straight_knees,
        {"least_rad": 0.15},
        (2, {}),
        (1, {"angles": {"left_knee": -0.2, "right_knee": 0.2}}),
        (0, {"angles": BENT_KNEES}),
    ),
    *cases(
        rewards.foot_slip,
        {},
        (0.25 + 4, SLIDING),
        (0.25, {**SLIDING, "supported": (1, 0)}),
        (0, {"feet_velocity_w": (0, 0, -1)}),
    ),
    *cases(
        rewards.overhang,
        {"drop_m": 0.06},
        (0.3 + 0.1, {"sole_clearance": [[0.1] * 3 + [0.05] * 7, [0] * 9 + [1]]}),
        (0, {"sole_clearance": [[1], [0]], "rim_clearance": 1, **LEFT_UP}),
    ),
    *cases(
        rewards.near_miss,
        {"error_m": 0.04, "drop_m": 0.3},
        # The points are one deviation apart, so their weights are exp(-k² / 2) / sqrt(2 pi).
        ((exp(-0.5) + 2 * (exp(-2) + exp(-4.5) + exp(-8))) / sqrt(2 * pi), {"scan_clearance": pit_beside(7, 8)}),
        (0, {"scan_clearance": pit_beside(7, 13), **LEFT_UP}),
        (0, {"scan_clearance": [1.0] * 13 + [0.2] * 13}),
    ),
    *cases(rewards.body_bump, {}, (1, {"arm_bumped": 1}), (0, {"bumped": (1, 1)})),
    *cases(
        rewards.being_refused,
        {"walking_share": 0.4},
        (1, {"refused": True, **STANDING}),
        (0.2, {"cut_share": 0.5}),
        (0, {"cut_share": 0.5, **STANDING}),
    ),
    *cases(
        rewards.torso_roll,
        {"free_rad": 0.03},
        (np.sin(0.2) - 0.03, {"torso": (NORTH, 0, -0.2)}),
        (0, {"torso": (NORTH, 0.2, 0)}),
        (0, {"torso": (NORTH, 0, 0.2), **STANDING}),
    ),
    *cases(
        rewards.steep_tilt,
        {"free_rad": 0.15},
        (np.sin(0.3) - 0.15, {"pelvis": (NORTH, 0.3, 0)}),
        (0, {"pelvis": (NORTH, 0.3, 0), "wanted_height": 0.5}),
    ),
    *cases(
        rewards.joint_stops,
        {"margin_rad": 0.06},
        (1.5, {"angles": {"left_ankle_roll": 0.2618, "right_ankle_roll": -0.2318}}),
        (0, {}),
    ),
    *cases(rewards.stumble, {}, (2, {"bumped": (1, 1)}), (1, {"bumped": (0, 1)}), (0, {})),
    *cases(
        rewards.narrow_legs,
        {"least_m": 0.16},
        (0.06 + 0.01, {"feet_apart": 0.1, "knees_apart": 0.15}),
        (0.36, {"feet_apart": -0.2}),
        (0, {}),
    ),
    *cases(
        rewards.tilt,
        {"standing_share": 0.2},
        (sin(0.3) ** 2 + sin(0.2) ** 2, {"pelvis": (NORTH, 0.3, 0), "torso": (NORTH, 0, -0.2)}),
        (0.4 * sin(0.3) ** 2, {"pelvis": (NORTH, 0, 0.3), "torso": (NORTH, 0.5, 0), **STANDING}),
        (0, {}),
    ),
    *cases(rewards.rocking, {}, (1 + 4, {"spin_b": (1, -2, 5)}), (0, {"spin_b": (0, 0, 5)})),
    *cases(
        rewards.crouch,
        {"allowance_m": 0.05},
        (0.2**2, {"pelvis_z": 0.5}),
        (0, {"pelvis_z": 0.71}),
        (0, {"pelvis_z": 0.9}),
    ),
    *cases(rewards.leg_twist, {}, (0.1**2 + 0.2**2 + 0.05**2 + 0.15**2, TWISTED_LEGS), (0, BENT_WAIST)),
    # An ankle rolls to ±0.2618 rad, a knee bends from -0.0873 to 2.8798 rad, and a wrist rolls to ±1.9722 rad.
    *cases(
        rewards.joint_limits,
        {"usable_share": 0.9},
        ((0.26 - 0.9 * 0.2618) + (2.8 - (2.8798 - 0.05 * 2.96707)), NEAR_LIMITS),
        (0, {"angles": BENT_KNEES}),
    ),
    *cases(rewards.joint_limits, {"usable_share": 0.9, "part": "upper"}, (1.9 - 0.9 * 1.97222, NEAR_LIMITS)),
    *cases(rewards.torque_limits, {"usable_share": 0.75}, (0.25 + 0.05, HIGH_TORQUES), (0, {"torques": EFFORT})),
    *cases(rewards.speed_limits, {"usable_share": 0.75}, (0.35 + 0.15, HIGH_SPEEDS), (0, {"speeds": EFFORT})),
    *cases(
        rewards.action_rate,
        {"part": "lower"},
        (2**2 + 2**2, {"actions": EFFORT, "last_actions": {"left_knee": 1}}),
        (0, {"actions": EFFORT, "last_actions": EFFORT}),
    ),
    *cases(rewards.action_rate, {"part": "upper"}, (16 + 1, {"actions": EFFORT})),
    *cases(rewards.torque, {"part": "lower"}, (9 + 4, {"torques": EFFORT}), (0, {"speeds": EFFORT})),
    *cases(rewards.torque, {"part": "upper"}, (16 + 1, {"torques": EFFORT})),
    *cases(rewards.joint_speed, {"part": "lower"}, (9 + 4, {"speeds": EFFORT}), (0, {"torques": EFFORT})),
    *cases(rewards.joint_speed, {"part": "upper"}, (16 + 1, {"speeds": EFFORT})),
    *cases(paper.heading, {"variance": 0.25}, (exp(-1), {"wanted_heading": NORTH - 0.5}), (1, {})),
    *cases(
        paper.walking_height,
        {"scale_m": 0.05, "excusing_load_n": 50.0},
        (exp(-2), {"pelvis_z": 0.65}),
        (exp(-2 * 0.7), {"pelvis_z": 0.65, **HANDS_LOADED_BY_15_N}),
        (1, {"pelvis_z": 0.65, "hand_forces": (0, 0, -40)}),
        (1, {"pelvis_z": 0.65, **ON_STONES}),
        (0, STANDING),
    ),
    *cases(
        paper.torso_orientation,
        {"variance": 0.05, "standing_factor": 4.0},
        (exp(-(sin(0.2) ** 2 + 0.1**2) / 0.05), {"torso": (NORTH, 0.2, 0), "angles": {"waist_yaw": 0.1}}),
        (4, {"torso": (0, 0.3, -0.2), "angles": {"waist_yaw": 0.5}, "wanted_waist": (0.5, -0.2, 0.3), **STANDING}),
        (exp(-((2 * sin(0.1)) ** 2) / 0.05), {"torso": (NORTH, 0, 0.1), "wanted_waist": (0, -0.1, 0)}),
    ),
    *cases(paper.terrain_progress, {}, (2 * 2 / 5, {"level": (0, 1, 2, 3, 4)}), (0, {})),
    *cases(
        paper.foot_edge,
        {"drop_m": 0.1, "above_level": 2, "above_m_s": 0.1},
        (1, TOE_AT_A_DROP),
        (2, {**TOE_AT_A_DROP, "rim_clearance": 0.5}),
        (0, {**TOE_AT_A_DROP, **LEFT_UP}),
        (0, {**TOE_AT_A_DROP, "level": 2}),
        (0, {**TOE_AT_A_DROP, "velocity_w": (0, 0.05, 1)}),
    ),
    *cases(
        paper.sideways_force,
        {"ratio": 0.5},
        (1, {"foot_forces": [(0, 0, 300), (-30, 40, 90)]}),
        (0, {"foot_forces": [(0, 0, 0), (-30, 40, 110)]}),
    ),
    *cases(
        paper.loaded_foot_force,
        {"free_n": 350.0},
        (135 + 35, {"foot_forces": [(300, 0, 400), (0, 0, 400)], **HANDS_LOADED_BY_15_N}),
        (0, {"foot_forces": (0, 0, 360), **HANDS_LOADED_BY_15_N}),
    ),
    *cases(
        paper.base_height,
        {"eased_share": 0.75},
        (0.04, {"pelvis_z": 0.55}),
        (0.04 * (1 - 0.75 / 2), {"pelvis_z": 0.95, "level": 2}),
        (0.04 * (1 - 0.75), {"pelvis_z": 0.55, "level": 4}),
        (0, {}),
    ),
    *cases(paper.vertical_speed, {}, (0.49, MOVING), (0, {**MOVING, **STANDING})),
    *cases(
        paper.base_tilt,
        {},
        (1 - (cos(0.3) * cos(0.2)) ** 2, {"pelvis": (NORTH, 0.3, 0.2)}),
        (0, {"pelvis": (NORTH, 0.3, 0.2), **STANDING}),
    ),
    *cases(paper.base_roll, {}, (sin(0.2), {"pelvis": (NORTH, 0, 0.2)}), (0, {"pelvis": (NORTH, 0.3, 0)})),
    *cases(
        paper.base_pitch,
        {"full_lean_rad": 1.6},
        (sin(0.3) * 1.2, {"pelvis": (NORTH, -0.3, 0), "wanted_waist": (0.1, 0.2, -0.4)}),
        (0, {"pelvis": (NORTH, 0, 0.2)}),
    ),
    *cases(
        paper.standing_foot_slip,
        {"standing_factor": 10.0},
        (4.25, SLIDING),
        (42.5, {**SLIDING, **STANDING}),
        (0, {**SLIDING, "supported": (0, 0)}),
    ),
    *cases(
        paper.foot_tilt,
        {"inclined_share": 0.1},
        (sin(0.3) + sin(0.2), {"feet": [(0, -0.3, 0), (0, 0, 0.2)], **LEFT_UP, "terrain": "stairs_up"}),
        (0.1 * sin(0.2), {"feet": [(0, -0.3, 0), (0, 0, 0.2)], **LEFT_UP, "terrain": "stairs_down"}),
        (0.1 * (sin(0.3) + sin(0.2)), {"feet": [(0, -0.3, 0), (0, 0, 0.2)], "terrain": "slopes"}),
        (0, {}),
    ),
    *cases(
        paper.contact_count,
        {},
        (1, {}),
        (1, {"supported": (0, 0)}),
        (1, {**LEFT_UP, **STANDING}),
        (0, LEFT_UP),
        (0, STANDING),
    ),
    *cases(
        paper.foot_heading,
        {},
        (0.2 + 0.3, {"feet": [(NORTH + 0.2, 0, 0), (NORTH - 0.3, 0, 0)]}),
        (0.2, {"pelvis": (pi - 0.1, 0, 0), "feet": [(0.1 - pi, 0, 0), (pi - 0.1, 0, 0)]}),
        (0, {"feet": [(NORTH, 0.3, 0), (NORTH, 0, 0.3)]}),
    ),
    *cases(paper.too_close, {"pair": "feet", "least_m": 0.16}, (1, {"feet_apart": 0.15}), (0, {"knees_apart": 0.1})),
    *cases(paper.too_close, {"pair": "knees", "least_m": 0.16}, (1, {"knees_apart": 0.15}), (0, {"feet_apart": 0.1})),
    *cases(paper.hip_twist, {}, (0.1**2 + 0.2**2, TWISTED_LEGS), (0, BENT_WAIST)),
    *cases(paper.ankle_roll, {}, (0.05 + 0.15, TWISTED_LEGS), (0, BENT_WAIST)),
    *cases(paper.arm_overspeed, {}, (2 + 0.5, HIGH_SPEEDS), (0, {"speeds": EFFORT})),
    *cases(paper.arm_overtorque, {"usable_share": 0.9}, (2 + 0.5, HIGH_TORQUES), (0, {"torques": EFFORT})),
    # A step lasts 0.02 s.
    *cases(
        paper.JointAcceleration,
        {"part": "lower"},
        (100**2 + 100**2, {"speeds": {"left_knee": 1}}, {"speeds": EFFORT}),
        (0, {"speeds": EFFORT}, {"speeds": EFFORT}),
        (0, {"speeds": EFFORT}),
    ),
    *cases(paper.JointAcceleration, {"part": "upper"}, (200**2 + 50**2, {}, {"speeds": EFFORT})),
    *cases(
        paper.TorsoRocking,
        {},
        (0.5**2, {}, {"torso": (NORTH, 0.01, 0)}),
        # Pitched by 0.5 rad, the torso feels a turn about the vertical partly as a roll.
        ((0.5 * sin(0.5)) ** 2, {"torso": (0, 0.5, 0)}, {"torso": (0.01, 0.5, 0)}),
        (0, {}, {"torso": (NORTH + 0.01, 0, 0)}),
        (0, {"torso": (NORTH, 0.3, 0)}),
    ),
    *cases(
        paper.HandJerk,
        {"motion": "linear"},
        (2.5 + 0.5, {}, {}, {"hands_at": [(0.03, 0, -0.04), (0, 0.01, 0)]}),
        (0, {}, {"hands_at": (0.01, 0, 0)}, {"hands_at": (0.02, 0, 0)}),
        (0, {}, {"hands_at": (0.01, 0, 0)}),
    ),
    *cases(
        paper.HandJerk,
        {"motion": "angular"},
        (1 + 0.5, {}, {}, {"hands": [(NORTH, 0.02, 0), (NORTH - 0.01, 0, 0)]}),
        (0, {}, {}, {"hands_at": (0.01, 0, 0)}),
    ),
    *cases(
        paper.AirTime,
        {"neutral_s": 0.5},
        (0.2, LEFT_SWINGS, LEFT_LANDS),
        (-0.1, RIGHT_SWINGS, RIGHT_LANDS),
        (0, LEFT_SWINGS, LEFT_SWINGS),
        (0, LEFT_SWINGS, LEFT_LANDS, LEFT_LANDS),
        (0, LEFT_SWINGS, {**LEFT_LANDS, **STANDING}),
    ),
    *cases(
        paper.UnevenAirTime,
        {},
        (0.7, LEFT_SWINGS, LEFT_LANDS),
        (0.3, LEFT_SWINGS, LEFT_LANDS, RIGHT_SWINGS, RIGHT_LANDS, {}),
        (0, LEFT_SWINGS, LEFT_SWINGS),
        (0, LEFT_SWINGS, {**LEFT_LANDS, **STANDING}),
    ),
]


@pytest.mark.parametrize(("term", "params", "expected", "states"), CASES)
def test_a_term_has_the_value_worked_out_by_hand(task, term, params, expected, states):
    if inspect.isclass(term):
        term = term(RewardTermCfg(term.__name__, params, 1.0), task)
        # The episode before must leave no trace.
        for state in (RIGHT_SWINGS, {"speeds": {"left_knee": 9}, "torso": (0, 0.4, 0), "hands_at": (1, 0, 0)}):
            put(task, **state)
            term(task, **params)
        term.reset(everyone(task))
    for state in states:
        put(task, **state)
        found = term(task, **params)
    assert found.float().tolist() == pytest.approx([expected] * task.num_envs, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("module", [rewards, paper], ids=["rewards", "paper_rewards"])
def test_every_term_has_a_case_and_a_docstring(module):
    terms = [
        term
        for name, term in vars(module).items()
        if getattr(term, "__module__", None) == module.__name__ and name[0] != "_" and term is not paper.Remembering
    ]
    worked_out = {case.values[0] for case in CASES if case.values[2] != 0}
    assert len(terms) > 20
    assert [term.__name__ for term in terms if term not in worked_out] == []
    assert [term.__name__ for term in terms if not term.__doc__] == []
