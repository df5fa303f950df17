import math

import mujoco
import numpy as np
import pytest
import torch
from training_support import everyone, make_env, scatter, small, with_tile

from rpl_sim2sim.course.sections import Slope, Stairs, Stones
from rpl_sim2sim.errors import InputError
from rpl_training.terms.robots import SCAN_DEPTH_M
from rpl_training.terrain.tiles import KINDS, TileFactory, TileRanges


def test_the_height_scan_agrees_with_native_mujocos_rays(env, rng):
    scatter(env, rng)
    env.robots.scan.measure()
    grid_m = (np.indices((32, 8)).reshape(2, -1).T - (15.5, 3.5)) * (0.0625, 0.1)
    for robot in range(env.num_envs):
        model = with_tile(mujoco.MjSpec(), env, robot).compile()
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        base_m, yaw = env.simulator.base_position_m[robot].numpy(), env.robots.yaw_rad[robot].item()
        points_m = base_m[:2] + grid_m @ [[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]]
        ground_m = [10 - mujoco.mj_ray(model, data, [*xy, 10], [0, 0, -1], None, True, -1, None) for xy in points_m]
        expected_m = base_m[2] - SCAN_DEPTH_M - np.array(ground_m)
        np.testing.assert_allclose(env.robots.scan.clearance_m[robot, 0], expected_m, atol=1e-3)


def test_observations_stay_bounded_off_the_map(env):
    env.simulator.base_position_m[:, :2] = 200.0
    env._sense()
    env._observe()
    assert all(values.abs().max() <= 5 for values in env.obs_buf_dict.values())


def test_the_hardest_tiles_span_the_stated_ranges(rng):
    factory = TileFactory(TileRanges(), rng)
    courses = [factory.draw(kind, 1.0).course for kind in KINDS[1:] for _ in range(200)]
    slopes, stairs, stones = (
        [c.sections[1] for c in courses if type(c.sections[1]) is t] for t in (Slope, Stairs, Stones)
    )
    assert max(math.tan(math.radians(s.angle)) for s in slopes) == pytest.approx(0.75, abs=0.01)
    assert (min(s.rise for s in stairs), max(s.rise for s in stairs)) == pytest.approx((-0.25, 0.25), abs=0.005)
    assert (min(s.tread for s in stairs), max(s.tread for s in stairs)) == pytest.approx((0.22, 0.35), abs=0.005)
    assert max(s.gap for s in stones) == pytest.approx(0.70, abs=0.01)
    assert {s.size for s in stones} == {0.25}
    assert {s.stagger for s in stones} == {-0.5, 0.0, 0.5}
    assert min(c.width for c in courses) < 0.85 and max(c.width for c in courses) > 2.8
    changes = {(c.sections[1].kind, c.sections[3].kind) for c in courses if len(c.sections) == 5}
    assert len(changes) == 9


def test_robots_are_on_tiles_of_their_kind_and_level():
    env = make_env(small(num_envs=40))
    env.terrain.level.fill_(1)
    env.terrain.draw_tiles(everyone(env))
    obstacles = {
        kind: [env.terrain.tiles[tile].course.sections[1:2] for tile in env.terrain.tile[robots]]
        for kind, robots in env.terrain.robots_of_kind.items()
    }
    assert [len(found) for found in obstacles.values()] == [6, 6, 8, 8, 12]
    assert not any(obstacles["flat"])
    assert all(abs(s.angle) > 30 for (s,) in obstacles["slopes"])
    assert all(s.rise > 0.2 for (s,) in obstacles["stairs_up"])
    assert all(s.rise < -0.2 for (s,) in obstacles["stairs_down"])
    assert all(s.gap > 0.55 for (s,) in obstacles["stones"])


def test_an_unknown_terrain_kind_is_named(env):
    with pytest.raises(InputError, match="stares"):
        env.terrain.assign_kinds({"stares": 1.0})


def test_levels_follow_success():
    env = make_env(small(num_envs=8, levels=4))
    env.terrain.level[:] = torch.tensor([0, 0, 2, 2, 3, 3, 3, 2])
    env.succeeded[:] = torch.tensor([1, 0, 1, 0, 0, 1, 1, 1]).bool()
    env.curriculum_manager.reset(torch.tensor([1, 1, 1, 1, 1, 1, 1, 0]).bool())
    levels = env.terrain.level.tolist()
    assert levels[:5] == [1, 0, 3, 1, 2] and levels[7] == 2
    assert set(levels[5:7]) <= {1, 2, 3}
