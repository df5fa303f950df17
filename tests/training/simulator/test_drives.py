import numpy as np
import pytest
import torch
from training_support import LANES, everyone, keep_randomization, make_env, small, step

from rpl_sim2sim.robot.actuators import Actuator, actuators_of
from rpl_training.presets.changes import with_params
from rpl_training.simulator import drives
from rpl_training.terms import rewards

EXACT = {"strength": (1.0, 1.0), "friction_scale": (1.0, 1.0), "armature_scale": (1.0, 1.0)}


def in_the_air(variant):
    config = small(LANES, num_envs=2, levels=1, tiles_per_cell=1, randomization=keep_randomization("motors"))
    env = make_env(with_params(config, "randomization", "motors", variants=(variant,), **EXACT))
    pose = torch.tensor([[1.0, 0, 5, 1, 0, 0, 0]] * 2)
    env.simulator.place(everyone(env), pose, env.default_joint_pos_rad.expand(2, -1))
    env.simulator.forward_kinematics()
    return env


def test_the_torque_range_is_that_of_sim2sim(rng):
    reference = actuators_of(11)
    velocity_rad_s = rng.uniform(-45, 45, (50, 29))
    found_nm = drives.torque_range_nm(Actuator(*map(torch.tensor, reference)), torch.tensor(velocity_rad_s))
    np.testing.assert_allclose(found_nm[..., 0], -reference.limit_nm(-1, velocity_rad_s), atol=0.14)
    np.testing.assert_allclose(found_nm[..., 1], reference.limit_nm(1, velocity_rad_s), atol=0.14)


@pytest.mark.parametrize(("variant", "hip_nm"), [(5, 71.0), (11, 111.0)])
def test_a_saturated_joint_gives_its_variants_torque_and_less_at_speed(variant, hip_nm):
    sim = in_the_air(variant).simulator
    hip, knee, ankle = 0, 3, 4
    sim.dof_vel[:, [hip, ankle]] = 0.01
    sim.dof_vel[1, knee] = (14.5 + 22.7) / 2
    sim.joint_target_rad.copy_(sim.dof_pos + 5)
    sim.simulate_at_each_physics_step()
    assert sim.joint_torque_nm[0, [hip, ankle]].tolist() == pytest.approx([hip_nm, 35.0], rel=0.01)
    assert sim.joint_torque_nm[1, knee] == pytest.approx(111.0 / 2, rel=0.01)
    assert sim.data.qfrc_applied.numpy()[1, 6 + knee] == pytest.approx(-2.4 - 0.24 * 18.6, rel=0.01)


def test_a_locked_waist_ignores_its_actions():
    env = in_the_air(6)
    actions = torch.zeros(2, 29)
    actions[:, 12:15] = 1.5
    step(env, 15, actions)
    yaw_rad, roll_rad, pitch_rad = env.simulator.dof_pos[0, 12:15].tolist()
    assert yaw_rad > 0.3 and abs(roll_rad) < 0.01 and abs(pitch_rad) < 0.01


def test_the_legs_stop_each_other():
    env = in_the_air(5)
    actions = torch.zeros(2, 29)
    actions[0, [1, 7]] = torch.tensor([-1.2, 1.2])
    step(env, 25, actions)
    assert env.simulator.leg_bumped.tolist() == [[True, True], [False, False]]
    assert env.robots.sideways_gap_m(env.robots.feet)[0] > 0.04
    assert not env.simulator.foot_force_w.any()


def test_a_saturated_waist_is_penalised_by_its_own_motors_peak():
    env = in_the_air(5)
    env.simulator.joint_torque_nm.zero_()
    env.simulator.joint_torque_nm[:, env.dof_names.index("waist_pitch_joint")] = 35.0
    assert rewards.torque_limits(env, usable_share=0.75).tolist() == pytest.approx([0.25, 0.25])
