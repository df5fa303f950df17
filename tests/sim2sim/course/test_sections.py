import math

import mujoco
import numpy as np
import pytest

from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.course.sections import Flat, Slope, Stairs, Stones
from rpl_sim2sim.sim.world import World


def surface_m(world, x_m, y_m):
    """Where a ray from above meets the course's collision boxes, or None."""
    mujoco.mj_forward(world.model, world.data)
    only_course = np.array([1, 0, 0, 0, 0, 0], np.uint8)
    distance_m = mujoco.mj_ray(world.model, world.data, [x_m, y_m, 50], [0, 0, -1], only_course, True, -1, None)
    return None if distance_m < 0 else pytest.approx(50 - distance_m, abs=1e-6)


def test_the_gentle_course_by_hand():
    world, top_m = World(load_course("gentle")), 2 * math.tan(math.radians(20))
    expected = {
        (1.0, 0.7): 0.0,
        (1.0, 0.76): None,
        (3.0, 0.0): top_m / 2,
        (5.19, 0.0): top_m,
        (5.54, 0.15): None,
        (5.56, 0.15): top_m,
        (5.7, 0.0): None,
        (5.7, -0.27): top_m,
        (5.7, -0.28): None,
        (7.94, 0.15): None,
        (9.16, 0.0): top_m - 0.15,
        (10.39, 0.0): top_m - 0.75,
        (11.61, 0.0): top_m - 0.6,
        (14.8, 0.0): top_m,
        (14.9, 0.0): None,
    }
    assert {point: surface_m(world, *point) for point in expected} == expected


def test_stagger_shifts_the_right_lane_and_stays_within_the_section():
    world = World(Course(1.0, (Flat(1.0), Stones(2, 0.4, 0.1, stagger=0.5), Stairs(1, -0.2, 1.0))))
    assert [surface_m(world, x_m, 0.2) for x_m in (1.05, 1.2, 1.55, 2.05)] == [None, 0, None, None]
    assert [surface_m(world, x_m, -0.2) for x_m in (1.2, 1.55, 2.05, 2.15)] == [None, 0, 0, -0.2]


@pytest.mark.parametrize("seed", range(5))
def test_the_boxes_of_a_random_course_have_its_height_profile(seed):
    rng = np.random.default_rng(seed)
    pool = [
        *(Slope(rng.uniform(-40, 40), rng.uniform(0.5, 2)) for _ in range(3)),
        *(Stairs(int(rng.integers(1, 5)), rng.uniform(-0.25, 0.25), rng.uniform(0.2, 0.4)) for _ in range(3)),
        *(Flat(rng.uniform(0.2, 1)) for _ in range(2)),
    ]
    course = Course(1.0, (Flat(1.0), *(pool[i] for i in rng.permutation(len(pool)))))
    world, x_m = World(course), rng.uniform(0, course.boundaries_m[-1], 300)
    # The thin end of a ramp may jut out by this much.
    x_m = x_m[np.abs(x_m[:, None] - course.boundaries_m).min(axis=1) > 0.015]
    assert [surface_m(world, x, 0.3) for x in x_m] == course.height_m(x_m).tolist()


@pytest.mark.parametrize("name", ["paper", "stairs"])
def test_the_height_of_one_point_is_that_of_many(name):
    course = load_course(name)
    x_m = np.concatenate([np.random.default_rng(0).uniform(-2, 30, 200), course.boundaries_m])
    assert [course.height_at_m(point_m) for point_m in x_m] == course.height_m(x_m).tolist()
