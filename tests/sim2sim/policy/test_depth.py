import numpy as np
import pytest

from rpl_sim2sim.policy.depth import DepthFormat

FORMAT = DepthFormat()
ROW, COLUMN = np.mgrid[:135, :240]


@pytest.mark.parametrize("reading", [0.0, np.nan, -np.inf, np.inf])
def test_an_image_with_nothing_in_range_shows_no_obstacle(reading):
    np.testing.assert_allclose(FORMAT.prepare(np.full((2, 135, 240), reading, np.float32)), 0.5, atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_a_hole_is_filled_from_the_readings_around_it(seed):
    rng = np.random.default_rng(seed)
    # A floor that recedes, with a far wall on the left.
    whole_m = np.where(COLUMN < 60, 1.9, 1.2 - ROW / 300).astype(np.float32)
    is_hole = np.hypot(ROW - rng.uniform(0, 135), COLUMN - rng.uniform(110, 240)) < 23
    is_hole |= rng.random(ROW.shape) < rng.uniform(0, 0.5)
    holed_m = np.where(is_hole, np.float32(rng.choice([0, np.nan, -np.inf])), whole_m)
    error_m = 1.9 * np.abs(FORMAT.prepare(np.stack([holed_m, whole_m])) - FORMAT.prepare(whole_m))
    assert error_m[0, :, 16:].max() < 0.15 and error_m[0].mean() < 0.02 and error_m[1].max() < 1e-5


@pytest.mark.parametrize("camera_size", [(27, 48), (60, 106), (480, 848)])
def test_a_ramp_of_depth_keeps_its_place_and_scale_at_any_camera_size(camera_size):
    def ramp_m(columns):
        return 0.5 + 4 * (np.arange(columns) + 0.5) / columns

    format = DepthFormat(camera_size=camera_size, near_m=0.5, far_m=4.5)
    prepared = format.prepare(np.broadcast_to(ramp_m(camera_size[1]), camera_size))
    np.testing.assert_allclose(prepared[13, 2:-2], (ramp_m(48)[2:-2] - 2.5) / 4, atol=1e-3)


@pytest.mark.parametrize("block_px", [1, 2, 5])
def test_pooling_gives_the_mean_and_the_share_of_each_blocks_readings(block_px):
    format = DepthFormat(camera_size=(27 * block_px, 48 * block_px), near_m=0.3)
    depth_m = np.random.default_rng(block_px).choice([0, 0.2, np.nan, -np.inf, 0.5, 1.2, 3, np.inf], format.camera_size)
    pooled = format.pool(depth_m.astype(np.float32))
    for cell in range(27):
        block_m = depth_m[cell * block_px :, cell * block_px :][:block_px, :block_px]
        readings_m = block_m[block_m >= 0.3].clip(max=2)
        mean = format.scale(readings_m.mean()) if readings_m.size else 0
        assert pooled[:, cell, cell] == pytest.approx([mean, readings_m.size / block_px**2], abs=1e-6)
