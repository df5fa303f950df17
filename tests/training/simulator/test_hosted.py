"""The task through Holosoma's own simulators."""

import os
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import trimesh
from holosoma.config_values import simulator
from training_support import (
    FULL_SIZE,
    NO_REWARDS,
    ONE_SMALL_ITERATION,
    crossings_by_shipped_teachers,
    everyone,
    keep_randomization,
    make_env,
    qpos_of,
    scatter,
    small,
    step,
)

import rpl_training
from rpl_sim2sim.errors import InputError
from rpl_training.config.terrain import OBSTACLE_KINDS
from rpl_training.presets.changes import with_params, with_terrain
from rpl_training.simulator.hosted.ground import Ground

SHARES = dict.fromkeys(OBSTACLE_KINDS, 1.0)


def hosted(host=simulator.mjwarp, num_envs=4, levels=3, **changes):
    return with_terrain(
        small(num_envs=num_envs, levels=levels, simulator=host, **changes), terrain_config=SHARES, num_cols=4
    )


def test_the_mesh_is_where_the_scans_find_the_tiles(env, rng):
    scatter(env, rng)
    env.robots.foot_probes.measure()
    env.robots.scan.measure()
    ground = Ground(env.terrain)
    assert ground.mesh.is_winding_consistent and ground.mesh.volume > 0
    for robot in range(env.num_envs):
        turn = trimesh.transformations.rotation_matrix(env.robots.yaw_rad[robot].item(), (0, 0, 1))[:3, :3]
        base_m = env.simulator.base_position_m[robot].numpy() + ground.tile_origins_m[env.terrain.tile[robot]]
        points_m = (base_m + env.robots.scan_grid.offsets_m @ turn.T)[::5]
        # The highest triangle over each point, among those that face up.
        a, b, c = ground.mesh.triangles[ground.mesh.face_normals[:, 2] > 0.1].transpose(1, 0, 2)
        edges = np.stack([b - a, c - a], axis=2)
        shares = np.einsum("tij,ptj->pti", np.linalg.inv(edges[:, :2]), points_m[:, None, :2] - a[:, :2])
        inside = (shares >= 0).all(axis=2) & (shares.sum(axis=2) <= 1)
        top_m = np.where(inside, a[:, 2] + (shares * edges[:, 2]).sum(axis=2), -np.inf).max(axis=1)
        np.testing.assert_allclose(points_m[:, 2] - top_m, env.robots.scan.clearance_m[robot, 0, ::5], atol=2e-3)


@pytest.mark.slow
def test_bodies_are_posed_as_by_mujoco_warp(env, rng):
    other = make_env(hosted(num_envs=env.num_envs))
    scatter(env, rng, joint_rad=0.6)
    qpos_of(other)[:] = qpos_of(env)
    other.simulator.forward_kinematics()
    same = [other.body_names.index(name) for name in env.body_names[1:]]
    for name in ("body_position_m", "body_quat_wxyz"):
        torch.testing.assert_close(getattr(other.simulator, name)[:, same], getattr(env.simulator, name)[:, 1:])


@pytest.mark.parametrize(
    ("host", "robots"),
    [pytest.param(simulator.mjwarp, 4, marks=pytest.mark.slow), (simulator.mujoco, 1)],
    ids=["mjwarp", "classic"],
)
def test_the_shipped_teachers_cross_on_holosomas_mujoco(host, robots):
    env = make_env(hosted(host, robots, reward=NO_REWARDS))
    env.hand_forces.scale.fill_(1)
    assert crossings_by_shipped_teachers(env) == robots


@pytest.mark.slow
def test_loads_and_pushes_act_as_on_our_simulator():
    """In free fall, where the two simulators' contacts play no part."""
    changes = []
    for config in (small(num_envs=4, levels=3), hosted()):
        config = replace(config, randomization=keep_randomization("payload"))
        env = make_env(with_params(config, "randomization", "payload", per_hand_kg=(2.0, 2.0), empty_chance=0.0))
        sim = env.simulator
        pose = torch.tensor([0, 0, 5, 0.8, 0, 0, 0.6]).repeat(4, 1)
        sim.place(everyone(env), pose, env.default_joint_pos_rad.repeat(4, 1))
        sim.forward_kinematics()
        sim.joint_target_rad[:] = env.default_joint_pos_rad
        force_w = torch.tensor([[0, 0, 0], [0, 0, -20.0], [15, 0, 0], [0, 0, 0]])[:, None].repeat(1, 2, 1)
        sim.set_body_wrenches(env.robots.hands, force_w, torch.zeros_like(force_w))
        sim.push(torch.tensor([[0, 0], [0, 0], [0, 0], [0.5, -0.2]]))
        for _ in range(round(0.3 / env.sim_dt)):
            sim.simulate_at_each_physics_step()
        changes.append(qpos_of(env)[1:] - qpos_of(env)[0])
    assert (np.abs(changes[0]).max(axis=1) > 0.06).all()
    np.testing.assert_allclose(changes[1], changes[0], atol=0.02)


@pytest.mark.slow
def test_friction_reaches_the_host():
    env = make_env(hosted(randomization=keep_randomization(), **FULL_SIZE))
    env.terrain.level.zero_()
    env.reset_all()
    sim = env.simulator
    sim.friction[:] = torch.tensor([0.05, 1.0, 0.05, 1.0])
    sim.push(torch.tensor([0.0, 0.5]))
    step(env, 8)
    feet_m = env.robots.foot_position_m.clone()
    step(env, 5)
    slid_m = (env.robots.foot_position_m - feet_m)[..., 1].abs().amin(dim=1)
    assert slid_m[::2].min() > 0.01 > 0.004 > slid_m[1::2].max()


def test_isaacgym_combines_each_robots_friction_to_the_wanted_value(monkeypatch):
    """PhysX averages the two surfaces' coefficients, and accepts none below zero."""
    monkeypatch.setitem(sys.modules, "holosoma.simulator.isaacgym.isaacgym", SimpleNamespace(IsaacGym=object))
    host = runpy.run_module("rpl_training.simulator.hosted.isaacgym_host")["Host"]()
    wanted = [0.0, 0.05, 0.333, 0.45, 0.5, 1.25]
    given = {}
    host.envs = host.robot_handles = range(len(wanted))
    host.gym = SimpleNamespace(
        get_actor_rigid_shape_properties=lambda *_: [SimpleNamespace(friction=1.0) for _ in range(3)],
        set_actor_rigid_shape_properties=lambda env, _, shapes: given.update({env: [s.friction for s in shapes]}),
    )
    host.set_friction(torch.arange(len(wanted)), torch.tensor(wanted))
    of_shapes = np.array([given[robot] for robot in host.envs]).T
    assert of_shapes.min() >= 0
    for of_ground in (Ground.static_friction, Ground.dynamic_friction):
        np.testing.assert_allclose((of_shapes + of_ground) / 2, [wanted] * 3, atol=0.0025)


def test_isaacsim_is_refused():
    with pytest.raises(InputError, match="does not run on isaacsim"):
        make_env(hosted(simulator.isaacsim))


@pytest.mark.slow
@pytest.mark.parametrize("python", [sys.executable, os.environ.get("RPL_PYTHON38")], ids=["this", "3.8"])
def test_holosomas_isaacgym_adapter_accepts_every_call(python, tmp_path):
    """IsaacGym itself is a stand-in without physics, which checks what it is given."""
    if python is None:
        pytest.skip("RPL_PYTHON38 names no interpreter")
    options = ["simulator:isaacgym", *ONE_SMALL_ITERATION, f"--logger.base-dir={tmp_path}"]
    code = "import gc, sys; gc.set_threshold(50_000); from holosoma import train_agent"
    for preset in ("parity-stones", "fast-student"):
        code += f"; sys.argv[1:] = {[f'exp:rpl-{preset}', *options]}; train_agent.main()"
    command = [python, "-c", code]
    search_path = [Path(__file__).with_name("stand_ins"), Path(rpl_training.__file__).parents[1]]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, search_path))}
    result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, (result.stdout + result.stderr)[-3000:]
    assert result.stdout.count("stand-in: 8 masses, mesh, torques, hand forces, friction, roots, joints") == 2
    assert list(tmp_path.rglob("teacher.pt")) and list(tmp_path.rglob("student.onnx"))
