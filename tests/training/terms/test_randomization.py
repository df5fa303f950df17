import math

import numpy as np
import pytest
import torch
from training_support import everyone, keep_randomization, make_env, qpos_of, small, step

from rpl_training.presets import FAST
from rpl_training.presets.changes import with_params

RANDOMIZATIONS = [name for name in vars(FAST.randomization) if name not in ("start_pose", "scan_error")]


def spread_of_twins(env):
    """How far apart robots end that start alike and do the same."""
    env.terrain.assign_kinds({"flat": 1.0})
    env.reset_all()
    state = env.state_tensors()
    for name in ("arms.clip", "hands.scale", "hands.wanted", "terrain.tile", "command.goal_waist", "command.waist"):
        state[name].zero_()
    state["servos.targets"][:] = env.default_joint_pos_rad
    pose = torch.tensor([-5.0, 0, 0.76, 1, 0, 0, 0]).repeat(env.num_envs, 1)
    env.simulator.place(everyone(env), pose, env.default_joint_pos_rad.repeat(env.num_envs, 1))
    env.simulator.forward_kinematics()
    env.simulator.push(torch.tensor([0.3, 0.3]))
    for tick in range(20):
        step(env, actions=math.sin(tick / 2) * torch.linspace(-1, 1, 29).repeat(env.num_envs, 1))
        assert not env.reset_buf.any()
    return np.ptp(qpos_of(env), axis=0).max()


@pytest.mark.parametrize("name", [None, *RANDOMIZATIONS])
def test_each_randomisation_changes_the_physics(name):
    spread = spread_of_twins(make_env(small(num_envs=20, levels=1, randomization=keep_randomization(name))))
    assert spread < 1e-4 if name is None else spread > 2e-3, spread


def only(name, **params):
    """200 robots with one randomisation, and the model that they were all made from."""
    config = small(num_envs=200, tiles_per_cell=1, randomization=keep_randomization(name))
    env = make_env(with_params(config, "randomization", name, **params))
    return env, env.simulator.host_model


def span(values):
    return values.min().item(), values.max().item()


def added_kg(env, model):
    return env.simulator.body_mass_kg - torch.tensor(model.body_mass).float()


def test_the_scans_error_wanders_as_set_and_moves_the_scans_alone():
    env, _ = only("scan_error", horizontal_m=0.04, vertical_m=0.01, duration_s=0.2)
    errors_m = []
    for _ in range(200):
        env.randomization_manager.step()
        errors_m.append(env.robots.scan_error_m.clone())
    errors_m = torch.stack(errors_m[50:])
    assert errors_m.flatten(0, 1).std(dim=0).tolist() == pytest.approx([0.04, 0.04, 0.01], rel=0.1)
    assert (errors_m[10:] * errors_m[:-10]).sum() / errors_m[10:].square().sum() == pytest.approx(1 / math.e, abs=0.05)

    probes = (env.robots.scan, env.robots.foot_scan, env.robots.foot_probes)
    heights_m = []
    for raised_m in (0.0, 0.03):
        env.robots.scan_error_m[:] = torch.tensor([0.0, 0.0, raised_m])
        for probe in probes:
            probe.measure()
        heights_m.append([probe.clearance_m.median().item() for probe in probes])
    assert np.diff(heights_m, axis=0)[0] == pytest.approx([0.03, 0.03, 0.0], abs=1e-4)


def test_link_masses_are_scaled_one_by_one():
    env, model = only("link_masses", scale=(0.5, 1.25))
    scales = env.simulator.body_mass_kg[:, 1:] / torch.tensor(model.body_mass[1:])
    assert span(scales) == pytest.approx((0.5, 1.25), abs=0.01)
    assert scales.std(dim=1).mean() == pytest.approx(0.75 / math.sqrt(12), rel=0.05)


def test_only_the_torso_gains_the_torso_mass():
    env, model = only("torso_mass", added_kg=(-1.0, 3.0))
    gained_kg = added_kg(env, model)
    assert gained_kg.any(dim=0).nonzero().flatten().tolist() == [env.robots.torso]
    assert span(gained_kg[:, env.robots.torso]) == pytest.approx((-1, 3), abs=0.15)


def test_a_payload_is_equal_in_both_hands_or_absent():
    env, model = only("payload", per_hand_kg=(1.0, 2.0), empty_chance=0.25)
    left_kg, right_kg = added_kg(env, model)[:, env.robots.hands].unbind(1)
    assert torch.equal(left_kg, right_kg)
    assert (left_kg == 0).float().mean() == pytest.approx(0.25, abs=0.08)
    assert span(left_kg[left_kg != 0]) == pytest.approx((1, 2), abs=0.05)


def test_friction_is_never_too_low_for_the_slope():
    env, _ = only("friction", coefficient=(0.3, 1.25), slope_margin=0.25)
    env.terrain.level.fill_(1)
    env.reset_all()
    friction, kinds = env.simulator.friction, env.terrain.robots_of_kind
    assert span(friction[kinds["flat"]]) == pytest.approx((0.3, 1.25), abs=0.15)
    assert span(env.terrain.steepest_slope[kinds["slopes"]])[0] > 0.55
    assert (friction >= env.terrain.steepest_slope + 0.25).all() and friction.max() <= 1.25
