"""The default simulator's contacts, against native MuJoCo's."""

from dataclasses import replace

import mujoco
import mujoco_warp as mjw
import numpy as np
import pytest
import torch
import warp as wp
from training_support import (
    everyone,
    keep_randomization,
    make_env,
    qpos_of,
    scatter,
    small,
    step,
    tile_of,
    with_tile,
)

from rpl_training.algorithms.progress import Progress
from rpl_training.presets import experiments
from rpl_training.simulator.dynamics import Dynamics
from rpl_training.simulator.model import CAPSULES, CONTACT_SOLREF, lean_spec
from rpl_training.terrain.tile import START_LENGTH_M


def native_twin(env, robot):
    """The training model, colliding with the tile's boxes through MuJoCo's own detection."""
    spec = with_tile(lean_spec(env.robot_config, env.sim_dt), env, robot)
    spec.delete(spec.geom("terrain"))
    for geom in spec.worldbody.geoms:
        geom.contype, geom.conaffinity, geom.solref = 2, 1, CONTACT_SOLREF
        geom.friction[0] = env.simulator.friction[robot]
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qpos[:] = qpos_of(env)[robot]
    return model, data


def test_contacts_have_native_mujocos_depth_and_normal(rng):
    env = make_env(small(num_envs=20))
    sim, errors_m, alignments = env.simulator, [], []
    for _ in range(4):
        scatter(env, rng)
        twins = [native_twin(env, robot) for robot in range(env.num_envs)]
        for robot, (model, data) in enumerate(twins):
            # Lower each robot from above until it is a few millimetres into whatever it meets first.
            data.qpos[2] += 0.6
            while data.ncon == 0 or data.contact.dist.min() > -0.003:
                data.qpos[2] -= 0.003
                mujoco.mj_fwdPosition(model, data)
            qpos_of(env)[robot] = data.qpos
        sim.forward_kinematics()
        sim.find_contacts()
        count, contact = sim.data.nacon.numpy()[0], sim.data.contact
        for robot, (model, data) in enumerate(twins):
            ours = np.flatnonzero((contact.worldid.numpy() == robot)[:count] & (contact.geom.numpy()[:count, 0] == 0))
            deepest, native = ours[contact.dist.numpy()[ours].argmin()], data.contact[data.contact.dist.argmin()]
            errors_m.append(abs(contact.dist.numpy()[deepest] - native.dist))
            # MuJoCo's normal points from the capsule to the box.
            assert model.geom(native.geom[0]).name in [capsule.name for capsule in CAPSULES]
            alignments.append(-contact.frame.numpy()[deepest, 0] @ native.frame[:3])
    assert max(errors_m) < 0.0015
    assert np.mean(np.array(alignments) > 0.95) > 0.9


def test_robots_settle_on_every_terrain_as_in_native_mujoco():
    env = make_env(small(levels=3, randomization=keep_randomization()))
    sim = env.simulator
    env.terrain.level.fill_(1)
    env.terrain.draw_tiles(everyone(env))
    pose = torch.tensor([0, 0, 0, 1.0, 0, 0, 0]).repeat(env.num_envs, 1)
    for robot in range(env.num_envs):
        course = tile_of(env, robot).course
        x_m = START_LENGTH_M + getattr(course.sections[-1 if len(course.sections) == 1 else 1], "gap", 0) + 0.1
        pose[robot, 0], pose[robot, 2] = x_m, float(course.height_m(x_m + np.array([-0.1, 0.15])).max()) + 0.8
    sim.place(everyone(env), pose, env.default_joint_pos_rad.repeat(env.num_envs, 1))
    sim.forward_kinematics()
    sim.joint_target_rad[:] = env.default_joint_pos_rad
    twins = [native_twin(env, robot) for robot in range(env.num_envs)]
    for _ in range(30):
        sim.simulate_at_each_physics_step()
    for robot, (model, data) in enumerate(twins):
        data.ctrl[:] = env.default_joint_pos_rad
        mujoco.mj_step(model, data, 30)
        assert data.ncon > 0
        np.testing.assert_allclose(qpos_of(env)[robot, :3], data.qpos[:3], atol=0.015)
    assert sim.foot_supported.any(dim=1).all()


def test_servos_and_joint_stops_step_as_in_native_mujoco(floating, rng):
    sim = floating.simulator
    sim.dof_pos[:, 4] = -0.9  # The left ankle is past its stop.
    sim.dof_vel[:] = torch.tensor(rng.normal(0, 2, sim.dof_vel.shape))
    sim.joint_target_rad[:] = sim.dof_pos + torch.tensor(rng.normal(0, 0.5, sim.dof_pos.shape))
    sim.forward_kinematics()
    state = sim.state_tensors()
    twins = [native_twin(floating, robot) for robot in range(2)]
    for robot, (model, data) in enumerate(twins):
        data.qvel[:] = state["qvel"][robot]
        data.ctrl[:] = sim.joint_target_rad[robot]
        mujoco.mj_step(model, data)
    sim.simulate_at_each_physics_step()
    assert (sim.joint_torque_nm.abs() == floating.torque_limits).any()
    for robot, (_, data) in enumerate(twins):
        assert data.nefc > 0
        np.testing.assert_allclose(state["qvel"][robot], data.qvel, atol=2e-3)


@pytest.mark.slow
def test_a_step_with_contacts_is_mujoco_warps_own(rng):
    env = make_env(small(experiments.fast_base, num_envs=20))
    sim = env.simulator
    scatter(env, rng, height_m=(0.7, 0.76), joint_rad=0.3)
    sim.dof_vel[:] = torch.tensor(rng.normal(0, 2, sim.dof_vel.shape))
    sim.joint_target_rad[:] = sim.dof_pos + torch.tensor(rng.normal(0, 0.5, sim.dof_pos.shape))
    sim.model.opt.run_collision_detection = False
    # The two solvers take different paths to the same answer.
    sim.model.opt.iterations = 50
    sim.find_contacts()
    state = sim.state_tensors()
    before = {name: tensor.clone() for name, tensor in state.items()}
    with wp.ScopedDevice("cpu"):
        Dynamics(sim.model, sim.data).step()
        ours = state["qvel"].clone()
        is_at_limit = sim.joint_torque_nm == sim.parameters["jnt_actfrcrange"][:, 1:, 1]
        for name, tensor in state.items():
            tensor.copy_(before[name])
        mjw.step(sim.model, sim.data)
    assert is_at_limit.any()
    assert sim.data.nacon.numpy()[0] > env.num_envs
    torch.testing.assert_close(ours, state["qvel"], atol=2e-3, rtol=0)


def test_foot_forces_are_native_mujocos():
    env = make_env(small(randomization=keep_randomization()))
    env.terrain.level.zero_()
    sim = env.simulator
    sim.joint_target_rad[:] = sim.dof_pos
    sim.push(torch.tensor([0.1, 0.2]))
    twins = [native_twin(env, robot) for robot in range(env.num_envs)]
    ours_n, native_n = np.zeros((2, env.num_envs, 2, 3))
    for robot, (_, data) in enumerate(twins):
        data.ctrl[:], data.qvel[:2] = sim.joint_target_rad[robot], (0.1, 0.2)
    for _ in range(25):
        sim.simulate_at_each_physics_step()
        ours_n += sim.foot_force_w.numpy() / 25
        for robot, (model, data) in enumerate(twins):
            mujoco.mj_step(model, data)
            mujoco.mj_rnePostConstraint(model, data)
            native_n[robot] += data.cfrc_ext[env.robots.feet, 3:] / 25
    assert np.abs(native_n[..., :2]).max() > 10
    np.testing.assert_allclose(ours_n, native_n, atol=3, rtol=0.05)


def test_a_full_contact_buffer_is_reported():
    simulator = experiments.mujoco_warp
    cramped = replace(simulator.config, mujoco_warp=replace(simulator.config.mujoco_warp, njmax_per_env=8))
    for config, overflows in ((simulator, False), (replace(simulator, config=cramped), True)):
        env = make_env(small(simulator=config))
        step(env, 12)
        assert (env.statistics.take().overflows > 0) == overflows


@pytest.mark.parametrize(("steps", "is_reported"), [(9_000, True), (11_000, False)])
def test_one_overflow_is_reported_only_among_few_steps(env, steps, is_reported, tmp_path, capsys):
    progress = Progress(env, tmp_path, steps=0, elapsed_s=0.0)
    nobody = ~everyone(env)
    env.statistics.record(nobody, nobody, nobody, nobody, torch.arange(env.num_envs) == 0)
    progress.report(steps, elapsed_s=1.0, left_s=0.0, metrics={})
    progress.close()
    assert ("contact overflow" in capsys.readouterr().out) == is_reported


def test_replayed_physics_equals_launched_physics(monkeypatch):
    def after_falling():
        env = make_env(small(num_envs=4))
        step(env, 30, actions=torch.ones(env.num_envs, 29))
        return {**env.state_tensors(), "foot_forces": env.robots.foot_forces_w}

    replayed = after_falling()
    monkeypatch.setattr("rpl_training.simulator.mujoco_warp._replayed_on_cpu", lambda launches, _: launches)
    torch.testing.assert_close(replayed, after_falling(), rtol=0, atol=0)


@pytest.fixture
def floating():
    """Two equal robots at rest, high above the ground."""
    env = make_env(small(num_envs=2, levels=1, randomization=keep_randomization()))
    pose = torch.tensor([0, 0, 5.0, 1, 0, 0, 0]).repeat(2, 1)
    env.simulator.place(everyone(env), pose, env.default_joint_pos_rad.repeat(2, 1))
    env.simulator.forward_kinematics()
    env.simulator.joint_target_rad[:] = env.default_joint_pos_rad
    return env


def centre_of_mass_m(sim):
    """As of the start of the last physics step."""
    return sim.data.subtree_com.numpy()[:, 1].copy()


def test_a_weaker_servo_gives_less_torque(floating):
    sim, knee = floating.simulator, floating.dof_names.index("left_knee_joint")
    sim.scale_gains(kp_scale=torch.tensor([[1.0], [0.5]]), kd_scale=torch.tensor([[1.0], [2.0]]))
    sim.joint_target_rad[:, knee] += 0.1
    sim.dof_vel[:, knee] = 1.0
    sim.simulate_at_each_physics_step()
    kp, kd = floating.joints[knee].kp, floating.joints[knee].kd
    assert sim.joint_torque_nm[:, knee].tolist() == pytest.approx([0.1 * kp - kd, 0.05 * kp - 2 * kd], rel=1e-4)


def test_a_force_accelerates_a_robot_by_its_mass(floating):
    sim = floating.simulator
    sim.set_body_masses(sim.body_mass_kg * torch.tensor([[1.0], [2.0]]))
    force_w = torch.tensor([40.0, -20.0, 0.0]).repeat(2, 1, 1)
    sim.set_body_wrenches(torch.tensor([sim.body_names.index("pelvis")]), force_w, torch.zeros_like(force_w))
    centres_m = []
    for _ in range(11):
        sim.simulate_at_each_physics_step()
        centres_m.append(centre_of_mass_m(sim))
    acceleration_m_s2 = (centres_m[10] - 2 * centres_m[5] + centres_m[0]) / (5 * floating.sim_dt) ** 2
    mass_kg = sim.host_model.body_mass.sum() * np.array([[1], [2]])
    np.testing.assert_allclose(acceleration_m_s2, [40, -20, 0] / mass_kg + [0, 0, -9.81], atol=0.03)


def test_a_shifted_torso_moves_the_centre_of_mass_by_its_share(floating):
    sim, torso = floating.simulator, floating.robots.torso
    shift_m = torch.tensor([0.03, -0.02, 0.01])
    sim.shift_centre_of_mass(torso, torch.stack([torch.zeros(3), shift_m]))
    sim.simulate_at_each_physics_step()
    plain_m, shifted_m = centre_of_mass_m(sim)
    share = sim.body_mass_kg[0, torso] / sim.body_mass_kg[0].sum()
    np.testing.assert_allclose(shifted_m - plain_m, share * shift_m, atol=1e-5)
