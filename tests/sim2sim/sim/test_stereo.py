from dataclasses import replace

import numpy as np
import pytest

from rpl_sim2sim.policy import DepthFormat
from rpl_sim2sim.policy.stereo import StereoFaults
from rpl_sim2sim.sim.cameras import View
from rpl_sim2sim.sim.rays import pixel_rays
from rpl_sim2sim.sim.stereo import StereoCamera, stereo_readable

LENS = DepthFormat(camera_size=(36, 64), near_m=0.2, far_m=3.0)
FOCAL_PX = 40.0
RANDOM_FAULTS = ("scale_error", "noise_per_m", "edge_hole_chance", "flying_chance", "blotch_share")
FLAWLESS = StereoFaults(
    **dict.fromkeys(RANDOM_FAULTS, 0.0), world_patch_chance=0, lens_patch_chance=0, strap_chance=0, shadowless_chance=1
)
WALL_M = np.full(LENS.camera_size, 2.0, np.float32)
STEP_M = np.where(np.arange(64) < 32, WALL_M, np.float32(1.0))


def view_of(depth_m, x_m=0.0):
    return View(depth_m, np.array([x_m, 0.0, 0.0]), pixel_rays(*depth_m.shape, FOCAL_PX), FOCAL_PX)


def frames(true_m, trials=60, **faults):
    """Two frames of each trial, as [trial, frame, row, column]."""
    cameras = [StereoCamera(LENS, replace(FLAWLESS, **faults), np.random.default_rng(seed)) for seed in range(trials)]
    return np.array([[camera.read(view_of(true_m)) for _ in range(2)] for camera in cameras])


def test_band_shadow_and_near_limit_by_hand():
    # The wall's disparity is 2 pixels, and the post's 8. The post lands on columns 22 to 32 of the right image.
    depth_m = np.full((3, 64), 2.0)
    depth_m[0, 30:40] = 0.5
    depth_m[1] = np.inf
    depth_m[2, 63] = 0.4
    readable = stereo_readable(depth_m, focal_length_px=32.0, baseline_m=0.125, near_m=0.45)
    assert [np.flatnonzero(~row).tolist() for row in readable] == [[0, 1, *range(24, 30)], [], [0, 1, 55, 56, 63]]


@pytest.mark.parametrize("size", [(1, 1), (7, 5), (54, 96), (135, 240)])
def test_any_image_gives_readings_within_range_or_none(size):
    rng = np.random.default_rng(0)
    true_m = rng.choice(np.float32([0, 0.1, 0.21, 1, 50, np.inf]), size)
    camera = StereoCamera(replace(LENS, camera_size=size), StereoFaults(strap_chance=1, lens_patch_chance=1), rng)
    with np.errstate(divide="raise", over="raise"):
        depth_m = camera.read(view_of(true_m))
    assert (depth_m.shape, depth_m.dtype) == (size, np.float32)
    assert not (depth_m < LENS.near_m).any() and np.isnan(depth_m[true_m < LENS.near_m]).all()


def test_without_faults_the_image_is_true_and_nothing_hit_stays_a_reading():
    true_m = np.where(STEP_M > 1, np.float32(np.inf), STEP_M)
    assert (frames(true_m, trials=2) == true_m).all()
    assert np.isnan(frames(true_m, trials=2, shadowless_chance=0)[..., 28:32]).all()


def test_scale_is_fixed_for_a_trial_and_noise_grows_with_the_square_of_depth():
    scales = frames(WALL_M, scale_error=0.02) / WALL_M
    assert np.ptp(scales, axis=(1, 2, 3)).max() == 0 and 0.015 < np.abs(scales - 1).max() <= 0.02
    noise_m = frames(STEP_M, noise_per_m=0.01) - STEP_M
    assert noise_m[..., :32].std() / noise_m[..., 32:].std() == pytest.approx(4, rel=0.1)
    assert np.quantile(noise_m[..., 32:].std(axis=(1, 2, 3)), [0.05, 0.9]) == pytest.approx([0, 0.01], abs=0.001)
    assert np.diff(noise_m).std() < 0.5 * noise_m.std()


def test_holes_and_flying_pixels_are_only_at_edges():
    holes = np.isnan(frames(STEP_M, edge_hole_chance=0.8))
    flown_m = frames(STEP_M, flying_chance=0.8)
    for spoilt in (holes, flown_m != STEP_M):
        assert np.flatnonzero(spoilt.any(axis=(0, 1, 2))).tolist() == [31, 32]
        # Half the chance on average, and one neighbour in four is across the edge.
        assert spoilt[..., 31:33].mean() == pytest.approx(0.1, abs=0.025)
    assert (flown_m.min(), flown_m.max()) == (1, 2)


def test_blotches_move_and_a_lens_patch_stays():
    blotches = np.isnan(frames(WALL_M, blotch_share=0.1))
    assert blotches.mean() == pytest.approx(0.05, abs=0.012) and blotches.all(axis=1).mean() < 0.01
    patches = np.isnan(frames(WALL_M, lens_patch_chance=1, lens_patch_share=(0.05, 0.05)))
    assert (patches[:, 0] == patches[:, 1]).all() and patches.mean(axis=(1, 2, 3)).max() == pytest.approx(0.05, 0.1)


def test_a_world_patch_stays_in_the_world():
    camera = StereoCamera(LENS, replace(FLAWLESS, world_patch_chance=1), np.random.default_rng(0))
    # At a depth of 2 m, a pixel is 5 cm wide.
    here, moved = (np.isnan(camera.read(view_of(WALL_M, x_m))) for x_m in (0.0, 0.5))
    assert here.any() and (here[:, 10:] == moved[:, :-10]).all()


def test_a_strap_sways_and_casts_a_shadow():
    strap = {"strap_chance": 1, "strap_depth_m": (0.3, 0.3), "strap_width_share": (0.05, 0.05)}
    is_strap = frames(WALL_M, **strap) == np.float32(0.3)
    assert 0.03 < is_strap.mean() < 0.1 and (is_strap[:, 0] != is_strap[:, 1]).any(axis=(1, 2)).mean() > 0.9
    assert np.isnan(frames(WALL_M, **strap, shadowless_chance=0)[..., 2:]).mean() > 0.02
