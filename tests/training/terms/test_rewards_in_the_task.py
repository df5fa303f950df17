"""Reward terms on the state of a real task."""

import math

import pytest
import torch
from training_support import LANES_AT_ANY_HEADING, HostTraffic, make_env, small, step

from rpl_training.terms import rewards
from rpl_training.terms.rewards import near_miss, planar_speed, uneven_load
from rpl_training.terrain.tile import START_LENGTH_M


def test_gait_penalties_by_hand(env):
    robots, sim = env.robots, env.simulator
    robots.phase_time_s[:4] = torch.tensor([[0.04, -0.02], [0.2, -0.02], [0.04, 0.5], [-0.3, -0.02]])
    assert rewards.early_lift(env, overlap_s=0.11)[:4].tolist() == [True, False, False, True]

    # Both feet sink at 1 m/s: one on the ground, and one 0.05 m above it, from where braking at 10 m/s2 is enough.
    robots.remember_feet()
    sim.body_position_m[:, robots.feet, 2] -= env.dt
    robots.foot_probes.clearance_m[:] = torch.tensor([0.0, 0.05])[:, None]
    assert rewards.hard_landing(env, 0.25, 10.0)[0].item() == pytest.approx(0.75, abs=1e-4)

    sim.body_position_m[0, robots.feet, 2] = torch.tensor([0.1, 0.5])
    robots.foot_forces_w[:, 0, 0, 2] = torch.tensor([900.0, 700.0])
    assert rewards.skipped_step(env, 0.3)[0].item() == pytest.approx(0.1) and rewards.foot_force(env, 600)[0] == 300


def test_overspeed_is_free_near_stones_in_any_direction():
    env = make_env(small(LANES_AT_ANY_HEADING, num_envs=4))
    env.terrain.assign_kinds({"stones": 1.0})
    env.reset_all()
    sim = env.simulator
    sim.base_quat_wxyz[:], sim.base_position_m[:, 0] = torch.tensor([1.0, 0, 0, 0]), START_LENGTH_M
    sim.base_position_m[3, 0], env.command.velocity[:] = 0.5, torch.tensor([0.0, 0.5, 0.0])
    sim.base_velocity_w[:, :2] = torch.tensor([[0.0, 0.8], [0.0, 0.2], [0.3, 0.5], [0.0, 0.8]])
    env.route.follow(sim.base_position_m)
    assert planar_speed(env, 0.09, 0.35).tolist() == pytest.approx([1, 1 / math.e, 1 / math.e, 1 / math.e])
    with HostTraffic() as traffic:
        step(env)
    assert traffic.found == []


def test_standing_on_one_leg_or_at_an_edge_is_penalised(monkeypatch):
    env = make_env(small(LANES_AT_ANY_HEADING, num_envs=3))
    env.command.walking[:] = torch.tensor([False, False, True])
    env.robots.foot_forces_w[..., 2] = torch.tensor([[200.0, 200.0], [100.0, 300.0], [0.0, 400.0]])
    assert uneven_load(env).tolist() == [0, 0.5, 0]
    offsets_m = torch.tensor(env.robots.foot_scan.offsets_m[:, 1])
    # Edges 0.02 m and 0.1 m to the left of each foot, the last with the feet in the air.
    env.robots.foot_scan.clearance_m[:] = (offsets_m > torch.tensor([0.02, 0.1, 0.02])[:, None, None]).float()
    monkeypatch.setattr(type(env.simulator), "foot_supported", ~env.command.walking[:, None])
    chances = [math.erfc(edge_m / 0.045 / math.sqrt(2)) / 2 for edge_m in (0.02, 0.1, math.inf)]
    assert (near_miss(env, 0.045, 0.3) / 2).tolist() == pytest.approx(chances, abs=0.01)
