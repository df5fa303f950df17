from dataclasses import replace

import numpy as np
import pytest

from rpl_sim2sim import Conditions, InputError
from rpl_sim2sim.course import Course, Flat
from rpl_sim2sim.policy.stereo import StereoFaults
from rpl_sim2sim.sim.feed import Delivery, DepthFeed
from rpl_sim2sim.sim.world import World


@pytest.fixture(scope="module")
def world(description):
    world = World(Course(20.0, (Flat(20.0), Flat(1.0))))
    world.hang(10.0, 0.0, 0.0, description.joints)
    return world


@pytest.fixture
def feed_with(world, description):
    small = replace(description, depth=replace(description.depth, camera_size=(27, 48), period_steps=5))
    return lambda **conditions: DepthFeed(world.model, small, Conditions(**conditions))


def first_frame(feed, world, seed):
    feed.restart(np.random.default_rng(seed))
    feed.follow(world.data.qpos, has_jumped=True)
    return feed.develop(next(filter(None, iter(lambda: feed.step(False), ...))))


def arrivals(feed, seed):
    """When each frame arrives and when it was taken, in physics steps. The clock stands in for the pose."""
    feed.restart(np.random.default_rng(seed))
    feed.follow(np.array(0), has_jumped=True)
    for now in range(0, 1000, 10):
        if (exposure := feed.step(False)) is not None and now > 150:
            yield now, int(exposure.qpos)
        for step in range(10):
            feed.follow(np.array(now + step + 1))


def test_a_frame_shows_the_pose_of_a_trials_latency_ago_and_may_come_late_or_never(feed_with):
    assert list(arrivals(feed_with(sensors="ideal"), 0)) == [(now, now) for now in range(200, 1000, 50)]
    feed = feed_with()
    trials = [np.array(list(arrivals(feed, seed))) for seed in range(30)]
    ages_s = [0.002 * (trial[:, 0] - trial[:, 1]) for trial in trials]
    assert 0.03 <= min(map(min, ages_s)) < 0.05 and 0.18 < max(map(min, ages_s)) <= 0.2
    assert max(map(np.ptp, ages_s)) == pytest.approx(0.04)
    assert all((np.diff(trial[:, 1]) % 50 == 0).all() for trial in trials)


def test_drops_and_blackouts_are_as_frequent_and_as_long_as_described():
    faults = StereoFaults(dead_chance=0.1)
    delivery = Delivery(400, 0.1, faults, np.random.default_rng(0))
    dropped, dark = np.array([delivery.next_frame()[:2] for _ in range(300)]).transpose(1, 2, 0)
    dead = dark.all(axis=1)
    assert (dropped.mean(), dead.mean()) == pytest.approx((0.025, 0.1), rel=0.3)
    # One in 30 s, which takes two or three frames.
    assert dark[~dead].mean() == pytest.approx(2.5 / 300, rel=0.2)


def test_the_seed_decides_the_frame(feed_with, world):
    feed = feed_with()
    first, other, again = (first_frame(feed, world, seed) for seed in (1, 2, 1))
    assert np.array_equal(first, again, equal_nan=True) and not np.array_equal(first, other, equal_nan=True)
    assert np.isnan(first[:, :, 0]).all()


def test_a_patch_is_whole_and_anywhere_and_a_dark_camera_reads_nothing(feed_with, world):
    feed = feed_with(sensors="ideal", patch_share=0.05, dark="back")
    missing = np.isnan([first_frame(feed, world, seed) for seed in range(30)])
    assert missing[:, 1].all() and missing[:, 0].mean(axis=(1, 2)) == pytest.approx(0.05, abs=0.005)
    assert missing[:, 0].any(axis=0).mean() > 0.6


def test_an_unknown_camera_is_refused(feed_with):
    with pytest.raises(InputError, match="no camera 'rear' to darken; it has front, back"):
        feed_with(dark="rear")
