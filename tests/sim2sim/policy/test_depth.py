import numpy as np
import pytest

from rpl_sim2sim.policy.depth import DepthFormat


@pytest.mark.parametrize(("reading", "expected"), [(0.0, -0.5), (np.nan, -0.5), (-np.inf, -0.5), (np.inf, 0.5)])
def test_invalid_pixels_read_as_in_training(description, reading, expected):
    depth_m = np.full(description.depth_shape, reading, np.float32)
    np.testing.assert_allclose(description.depth.prepare(depth_m), expected, atol=1e-5)


@pytest.mark.parametrize("camera_size", [(27, 48), (60, 106), (480, 848)])
def test_a_ramp_of_depth_keeps_its_place_and_scale_at_any_camera_size(camera_size):
    def ramp_m(columns):
        return 0.5 + 4 * (np.arange(columns) + 0.5) / columns

    format = DepthFormat(camera_size=camera_size, near_m=0.5, far_m=4.5)
    prepared = format.prepare(np.broadcast_to(ramp_m(camera_size[1]), camera_size))
    np.testing.assert_allclose(prepared[13, 2:-2], (ramp_m(48)[2:-2] - 2.5) / 4, atol=1e-3)
