from dataclasses import replace

import numpy as np
import pytest

from rpl_sim2sim import Policy
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.policy import Camera
from rpl_sim2sim.policy.floor import level_ground_m, measure_mount, mount_report
from rpl_sim2sim.policy.latency import age_report
from rpl_sim2sim.sim.cameras import RayCameras
from rpl_sim2sim.sim.world import World

HEAD = Camera("head", "torso_link", (0.0576, 0.0175, 0.4299), 0.0, 49.0, horizontal_fov_deg=87.0, far_m=2.5)


@pytest.fixture
def description(recurrent_policy):
    return Policy(recurrent_policy(mount_turn_deg=(2.5, 5.0, 2.5))).description


@pytest.fixture
def world(flat, description):
    world = World(load_course(str(flat(8, 1))))
    world.hang(4.0, 0.0, 0.2, description.joints)
    return world


def image_m(world, description, camera):
    return RayCameras(world.model, [camera], description.depth).render(world.data.qpos)[0]


@pytest.mark.parametrize("seed", range(6))
def test_the_floor_gives_a_mounts_errors_whatever_the_robots_pose(world, description, seed):
    rng = np.random.default_rng(seed)
    camera = (*description.cameras, HEAD)[seed % 3]
    for axis in ("yaw", "roll", "pitch"):
        world.data.joint(f"waist_{axis}_joint").qpos = rng.uniform(-0.1, 0.1)
    world.data.qpos[2] += 0.1
    pitch_deg = camera.pitch_down_deg + rng.uniform(-12, 12)
    depth_m = image_m(world, description, replace(camera, pitch_down_deg=pitch_deg))
    depth_m = np.where(rng.random(depth_m.shape) < 0.2, 0, depth_m * rng.normal(1, 0.005, depth_m.shape))
    mount = measure_mount(camera, description.depth.for_camera(camera), depth_m, world.state)
    assert (mount.pitch_down_deg, mount.roll_deg) == pytest.approx((pitch_deg, 0), abs=0.3)
    assert mount.clearance_m == pytest.approx(0.11, abs=0.01)


@pytest.mark.parametrize(
    ("change", "is_ok", "words"),
    [
        ({"pitch_down_deg": 45.0}, True, "pitch 45.0 deg (trained for 49 +- 5)"),
        ({"pitch_down_deg": 53.0}, True, "height 1.2"),
        ({"pitch_down_deg": 40.0}, False, "pitch 40.0"),
        ({"roll_deg": 10.0}, False, "roll 6.5"),
        ({"position_m": (0.15, 0.0, 0.2)}, False, "height 1.0"),
        ({"roll_deg": 180.0}, False, "no floor"),
        ({"pitch_down_deg": -20.0}, False, "no floor"),
    ],
)
def test_a_mount_is_judged_by_what_the_policy_tolerates(world, description, change, is_ok, words):
    report = mount_report(description, HEAD, image_m(world, description, replace(HEAD, **change)), world.state)
    assert report[0] == is_ok and words in report[1]


def test_level_ground_is_what_the_simulator_shows(world, description):
    expected_m = level_ground_m(HEAD, description.depth.for_camera(HEAD), world.data.qpos[2])
    assert np.median(np.abs(image_m(world, description, HEAD) - expected_m)) < 0.001


@pytest.mark.parametrize(
    ("memory_size", "delay_s", "age_s", "is_ok"),
    [(9, -0.1, 0.19, True), (9, -0.1, 0.21, False), (9, 0, np.nan, True), (0, 0, 0.12, False), (0, -0.1, 0.12, True)],
)
def test_an_images_age_is_judged_by_what_the_policy_tolerates(description, memory_size, delay_s, age_s, is_ok):
    assert age_report(replace(description, memory_size=memory_size), delay_s, "front", age_s)[0] == is_ok
