import numpy as np
import pytest
import torch
from training_support import LANES, everyone, make_env, small, step, tile_of

from rpl_sim2sim.course import load_course
from rpl_sim2sim.errors import InputError
from rpl_training.presets.changes import with_terrain
from rpl_training.terrain.course_files import stretches
from rpl_training.terrain.tile import START_LENGTH_M


def test_robots_are_followed_round_bends_as_the_course_itself_locates_them():
    env = make_env(with_terrain(small(LANES, num_envs=12), terrain_config={"buildings": 1.0}, num_cols=3))
    routes = [tile_of(env, robot).course.route for robot in range(env.num_envs)]
    env.route.start(everyone(env), torch.full((12,), 2.0), torch.zeros(12))
    for progress_m in np.arange(2.0, 9.0, 0.03):
        points_m, headings_rad = (np.concatenate(x) for x in zip(*(route.sample([progress_m]) for route in routes)))
        points_m[:, :2] += 0.15 * np.column_stack([-np.sin(headings_rad), np.cos(headings_rad)])
        env.route.follow(torch.tensor(points_m).float())
        np.testing.assert_allclose(env.route.progress_m, progress_m, atol=0.03)
        np.testing.assert_allclose(env.route.offset_m, 0.15, atol=0.01)
        np.testing.assert_allclose(env.route.heading_rad, headings_rad, atol=0.1)
    assert np.abs(headings_rad).max() == pytest.approx(np.pi)


def test_robots_start_standing_on_every_landing_of_a_course_file():
    house = with_terrain(small(LANES, num_envs=24), terrain_config={"house": 1.0}, courses={"house": "building"})
    env = make_env(house)
    ground_m = [tile_of(env, i).course.height_at_m(tile_of(env, i).origin_m + START_LENGTH_M - 0.1) for i in range(24)]
    assert max(ground_m) > 1.0
    np.testing.assert_allclose(env.simulator.base_position_m[:, 2], np.add(ground_m, 0.78), atol=1e-4)
    step(env, 8)
    assert env.simulator.foot_supported.any(dim=1).all() and (env.episode_length_buf == 8).all()
    assert (env.command.heading_error_rad.abs() < 0.3).all()


def test_the_stretches_of_a_course_cover_all_its_obstacles():
    course = load_course("paper")
    spans_m = [(tile.origin_m + START_LENGTH_M, tile.origin_m + tile.goal_m) for tile in stretches("paper")]
    for start_m, end_m in zip(course.boundaries_m[1::2], course.boundaries_m[2::2]):
        assert any(from_m <= start_m + 1e-9 and end_m < to_m for from_m, to_m in spans_m)


@pytest.mark.parametrize(
    ("section", "complaint"),
    [('kind = "flat", length = 3', "is all flat"), ('kind = "slope", angle = 5, length = 20', "none after 2 m")],
)
def test_a_course_that_cannot_be_trained_on_is_refused(tmp_path, section, complaint):
    path = tmp_path / "course.toml"
    path.write_text(f'width = 1\nsection = [{{kind = "flat", length = 2}}, {{{section}}}]')
    with pytest.raises(InputError, match=complaint):
        stretches(str(path))
