import math

import mujoco
import numpy as np
import pytest

from rpl_sim2sim.course import (
    Beam,
    Course,
    CrossSlope,
    Door,
    FannedStairs,
    Fitted,
    Flat,
    Platform,
    Slope,
    Stairs,
    Step,
    Turn,
    tightest_radius_m,
)
from rpl_sim2sim.sim.terrain import add_terrain

UP = np.array([0.0, 0.0, 1.0])
WIDTH_M = 1.1
RADIUS_M = tightest_radius_m(WIDTH_M)


def caster(boxes):
    """A function that gives the distance along a ray to `boxes`, by MuJoCo's own geometry."""
    spec = mujoco.MjSpec()
    add_terrain(spec, boxes)
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return lambda start, direction: mujoco.mj_ray(model, data, start, direction, None, True, -1, None)


def beside(course, progress_m, offset_m):
    points_m, heading_rad = course.route.sample(progress_m)
    left = np.stack([-np.sin(heading_rad), np.cos(heading_rad), 0 * heading_rad], axis=1)
    return points_m + left * np.reshape(offset_m, (-1, 1)), left


def random_course(rng, **fittings):
    sign = rng.choice((-1, 1))
    rise_m = rng.choice((-0.17, 0.17))
    radius_m = RADIUS_M + rng.choice((0.0, 0.6))
    sections = (
        Flat(1.0),
        Stairs(4, rise_m, 0.28, open_risers=rng.random() < 0.5, nosing=rng.choice((0, 0.03)), uneven=0.03, seed=1),
        Turn(sign * rng.choice((20, 45, 80, 90, 100, 135, 180)), radius_m),
        Stairs(3, rng.choice((-0.17, 0.17)), 0.28),
        Flat(1.0),
        FannedStairs(-sign * rng.choice((60, 90, 180)), radius_m, 6, rise_m),
        Flat(1.0),
        Platform(0.3, 0.6),
        Step(-0.4, 0.5),
        Slope(10, 1.0),
        Flat(1.0),
    )
    return Course(WIDTH_M, tuple(Fitted(section, **fittings) for section in sections))


@pytest.mark.parametrize("seed", range(16))
def test_all_across_the_lane_the_boxes_have_the_height_of_the_route_and_leave_headroom(seed):
    rng = np.random.default_rng(seed)
    course = random_course(rng, walls="both", rails="both")
    progress_m = rng.uniform(0, course.route.length_m, 500)
    is_clear_of_edges = np.abs(course.height_m(progress_m + 0.035) - course.height_m(progress_m - 0.035)) < 0.02
    progress_m = progress_m[is_clear_of_edges]
    points_m, _ = beside(course, progress_m, rng.uniform(-0.45, 0.45, len(progress_m)))
    cast = caster(course.boxes(-6.0))
    assert [cast(point_m + 1.9 * UP, (0, 0, -1)) for point_m in points_m] == pytest.approx(
        [1.9] * len(points_m), abs=1e-3
    )


@pytest.mark.parametrize("seed", range(8))
def test_walls_close_both_sides_and_stay_out_of_the_lane(seed):
    rng = np.random.default_rng(seed)
    course = random_course(rng, walls="both")
    points_m, left = beside(course, rng.uniform(0, course.route.length_m, 200), 0.0)
    cast = caster(course.barriers(-6.0))
    distances_m = [cast(point_m + UP, side * way) for point_m, way in zip(points_m, left) for side in (1, -1)]
    assert min(distances_m) > WIDTH_M / 2 - 2e-3 and max(distances_m) < 1.3


def test_a_half_turn_sets_two_flights_side_by_side_and_each_keeps_its_own_progress():
    course = Course(WIDTH_M, (Flat(1.0), Stairs(8, 0.17, 0.25), Turn(180, 0.6), Stairs(8, 0.17, 0.25), Flat(1.0)))
    length_m = 6 + 0.6 * math.pi
    points_m, heading_rad = course.route.sample(np.array([-1.0, 3 + 0.3 * math.pi, length_m + 1]))
    assert points_m == pytest.approx(np.array([[-1, 0, 0], [3.6, 0.6, 1.36], [-1, 1.2, 2.72]]))
    assert heading_rad == pytest.approx([0, math.pi / 2, math.pi])
    assert course.route.locate((1.5, 0.7), 1.4) == pytest.approx((1.5, 0.7, 0))
    assert course.route.locate((1.5, 0.7), length_m - 1) == pytest.approx((length_m - 1.5, 0.5, math.pi))


@pytest.mark.parametrize("seed", range(4))
def test_a_point_beside_the_route_is_located_there(seed):
    rng = np.random.default_rng(seed)
    course = random_course(rng)
    progress_m = rng.uniform(-1, course.route.length_m + 1, 100)
    offset_m = rng.uniform(-0.4, 0.4, 100)
    points_m, _ = beside(course, progress_m, offset_m)
    places = np.array([course.route.locate(point, near + 0.3) for point, near in zip(points_m, progress_m)])
    assert places[:, 0] == pytest.approx(progress_m, abs=0.03)
    assert places[:, 1] == pytest.approx(offset_m, abs=0.002)


def test_a_door_a_beam_a_cross_slope_and_a_floor_by_hand():
    course = Course(2.0, (Flat(1.0), Door(), Flat(0.88), Beam(1.0, 0.3), CrossSlope(45, 1.0)), floor=1.5)
    cast = caster(course.boxes(0.0))
    assert [cast((1.06, 0, 0.5), way) for way in ((0, 1, 0), (0, -1, 0), (0, 0, 1))] == pytest.approx([0.4, 0.4, 1.5])
    depths_m = [cast((x_m, y_m, 1), (0, 0, -1)) for x_m, y_m in ((2.5, 0.14), (2.5, 0.16), (3.5, 0.5), (3.5, -0.9))]
    assert depths_m == pytest.approx([1, 2.5, 0.5, 1.9])
    assert course.is_on(np.array([1.7, 1.9, 2.5, 3.3]), "footholds", 0.2).tolist() == [False, True, True, False]


def test_a_wall_closes_the_end_of_a_room_beside_a_corridor():
    course = Course(1.0, (Fitted(Flat(2.0), width=4.0, walls="both"), Fitted(Flat(2.0), walls="both")))
    cast = caster(course.boxes(-1.0))
    assert [cast((1, y_m, 1), (1, 0, 0)) for y_m in (1.9, -0.7, 0.49)] == pytest.approx([1, 1, -1])
