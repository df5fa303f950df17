import pytest
from training_support import everyone, make_env, small

from rpl_sim2sim.errors import InputError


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
