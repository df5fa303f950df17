"""The parity presets' weighted rewards on a simulated robot, against the authors' numbers."""

import math

import pytest
import torch
from scipy.spatial.transform import Rotation
from support import quat_wxyz
from training_support import everyone, make_env, small

from rpl_training.ops.joints import ARMS
from rpl_training.presets import experiments
from rpl_training.terrain.tile import START_LENGTH_M


def rates(env):
    """The one robot's weighted terms, with the penalty ramp at its end."""
    manager = env.reward_manager
    manager.penalty_scale.fill_(1)
    manager.term_totals.zero_()
    manager.compute(env.dt)
    return dict(zip(manager.active_terms, manager.term_totals.tolist()))


def posed(expert, pitch_rad=0.0):
    """One robot on level 1 of 2, with all joints at zero, walking forward at 0.5 m/s on its left foot."""
    env = make_env(small(expert, num_envs=1))
    sim, state = env.simulator, env.state_tensors()
    pose = torch.tensor([[1.0, 0, 0.79, *quat_wxyz(Rotation.from_euler("y", pitch_rad))]]).float()
    sim.place(everyone(env), pose, torch.zeros(1, 29))
    sim.forward_kinematics()
    env.robots.foot_probes.measure()
    env.robots.remember_feet()
    for name in ("command.heading", "command.waist", "hands.force", "arms.clip"):
        state[name].zero_()
    env.command.walking[:], env.command.base_height_m[:], env.terrain.level[:] = True, 0.75, 1
    env.command.velocity[:] = torch.tensor([1.0, 0.0, 0.5])
    sim.base_velocity_w[:] = torch.tensor([0.5, 0.0, 0.2])
    sim._touch[0, 0] = 1
    return env


@pytest.mark.parametrize(
    ("expert", "differing"),
    [
        (
            experiments.parity_stones,
            {"forward_speed": 5 / math.e, "heading": 2, "stumble": -10, "hip_twist": -0.625 * 0.04},
        ),
        (
            experiments.parity_stairs,
            {"forward_speed": 6 / math.e, "stumble": -50, "foot_force": -1.3, "vertical_speed": -0.08},
        ),
        (
            experiments.parity_slopes,
            {"stumble": 0, "foot_force": -1.3, "heading": 0, "hip_twist": -0.1, "foot_tilt": 0},
        ),
    ],
)
def test_rewards_by_hand(expert, differing):
    env = posed(expert)
    sim = env.simulator
    sim.foot_force_w[0, 0], env.hand_forces.force_w[0, 0, 2] = torch.tensor([300.0, 0, 400]), -20.0
    sim.dof_pos[0, [1, 5, 12]] = torch.tensor([0.2, -0.1, 0.1])
    sim.dof_vel[0, [0, 15]] = torch.tensor([3.0, 38.0])
    sim.joint_torque_nm[0, [0, 15]] = torch.tensor([50.0, 24.5])
    env.servos.action[0, [0, 15]], env.servos.last_action[:] = torch.tensor([1.0, 2.0]), 0.0
    expected = {
        "leftward_speed": 1.5,
        "yaw_rate": 4 / math.e,
        "standing_height": 0,
        "walking_height": 1,
        "torso_orientation": math.exp(-0.01 / 0.05),
        "terrain_progress": 2 * 2 * 1 / 2,
        "torque": -4e-5 * 2500,
        "joint_speed": -1e-4 * 9,
        "action_rate": -0.5,
        "contact_count": 0,
        "ankle_roll": -0.2,
        "straight_knees": -2,
        "feet_too_close": 0,
        "arm_tracking": 4 * math.exp(-env.default_joint_pos_rad[ARMS].square().sum() / 0.1),
        "arm_action_rate": -2,
        "arm_speed_limits": -5 * (38 - 37),
        "arm_torque_limits": -0.1 * (24.5 - 0.9 * 25),
        **differing,
    }
    found = rates(env)
    assert {name: found.get(name, 0) for name in expected} == pytest.approx(expected, rel=1e-3, abs=1e-7)


def test_posture_rewards_by_hand():
    env = posed(experiments.parity_slopes, pitch_rad=0.3)
    lean, error_m = math.sin(0.3), env.robots.base_height_m.item() - 0.75
    expected = {"base_tilt": -1.5 * lean**2, "base_pitch": -1.6 * lean, "base_roll": 0, "foot_tilt": -2 * 0.1 * lean}
    expected.update(base_height=-25 * error_m**2, torso_orientation=math.exp(-(lean**2) / 0.05))
    assert {name: rates(env)[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    env.command.walking[:], env.command.waist_rad[0, 2] = False, 0.3
    expected = {"torso_orientation": 4, "contact_count": -4, "base_tilt": 0, "base_pitch": -1.3 * lean}
    assert {name: rates(env)[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_rewards_that_remember_by_hand():
    env = posed(experiments.parity_stairs)
    sim = env.simulator
    env.robots.phase_time_s[:] = torch.tensor([-0.7, 0.3])
    rates(env)
    # The left foot lands after 0.7 s, and one hip gains 2 rad/s.
    env.robots.phase_time_s[:], sim.dof_vel[0, 0] = torch.tensor([0.02, -0.02]), 2.0
    expected = {"air_time": 0.2, "uneven_air_time": -2.5 * 0.7, "joint_acceleration": -2.5e-7 * 100**2}
    found = rates(env)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    # From rest, the whole robot pitches by 0.02 rad in one step.
    hands_m = sim.body_position_m[0, env.robots.hands].clone()
    sim.base_quat_wxyz[0] = torch.tensor([math.cos(0.01), 0, math.sin(0.01), 0])
    sim.forward_kinematics()
    speeds_m_s = (sim.body_position_m[0, env.robots.hands] - hands_m).norm(dim=1).sum().item() / 0.02
    expected = {"torso_rocking": -1, "hand_angular_jerk": -0.02, "hand_linear_jerk": -0.1 * speeds_m_s, "air_time": 0}
    found = rates(env)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    env.reward_manager.reset(everyone(env))
    sim.dof_vel[0, 0] = -2.0
    assert not any(rates(env)[name] for name in ("joint_acceleration", "uneven_air_time", "hand_linear_jerk"))


def test_a_foot_at_a_stones_edge_is_penalised_above_level_2():
    env = make_env(small(experiments.parity_stones, num_envs=1, levels=10))
    env.terrain.level.fill_(9)
    env.reset_all()
    found = []
    for x_m, level in ((START_LENGTH_M - 0.4, 9), (START_LENGTH_M - 0.14, 9), (START_LENGTH_M - 0.14, 2)):
        env.simulator.place(everyone(env), torch.tensor([[x_m, 0, 0.79, 1, 0, 0, 0]]), torch.zeros(1, 29))
        env.simulator.forward_kinematics()
        env.robots.foot_probes.measure()
        env.simulator._touch[0, 0], env.simulator.base_velocity_w[0, 0], env.terrain.level[0] = 1, 0.5, level
        found.append((rates(env)["foot_edge"], rates(env)["foothold"]))
    assert found == [(0, 0), (-5, 0), (0, 0)]
