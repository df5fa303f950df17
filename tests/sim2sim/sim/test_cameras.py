import numpy as np
import pytest

from rpl_sim2sim import Conditions, InputError, Session
from rpl_sim2sim.course import Course, Flat
from rpl_sim2sim.policy import Camera, DepthFormat
from rpl_sim2sim.robot import Remote
from rpl_sim2sim.sim.cameras import RayCameras
from rpl_sim2sim.sim.world import World


@pytest.fixture(scope="module")
def tiled_floor():
    """Narrow boxes, each of which the rays' cutoff could drop."""
    return World(Course(20.0, (Flat(1.0), *[Flat(0.2)] * 250)))


@pytest.mark.parametrize("camera_size", [(135, 240), (60, 106), (31, 17)])
@pytest.mark.parametrize("far_m", [2.0, 6.0])
def test_every_pixel_sees_a_floor_just_within_the_range(tiled_floor, camera_size, far_m):
    # Looking down with the image's width along the course, so that the corners meet the most distant boxes.
    camera = Camera("down", "world", (25.0, 0.0, 0.99 * far_m), yaw_deg=90.0, pitch_down_deg=90.0)
    format = DepthFormat(camera_size=camera_size, horizontal_fov_deg=80.0, far_m=far_m)
    depth_m = RayCameras(tiled_floor.model, [camera], format).render(tiled_floor.data.qpos)
    assert depth_m.shape == (1, *camera_size)
    np.testing.assert_allclose(depth_m, 0.99 * far_m, rtol=1e-6)


def test_a_camera_on_an_unknown_body_is_refused(tiled_floor):
    with pytest.raises(InputError, match="'tail', which the robot does not have"):
        RayCameras(tiled_floor.model, [Camera("rear", "tail", (0, 0, 0), 0, 0)], DepthFormat())


@pytest.mark.parametrize("error_deg", [0, -15])
def test_a_camera_error_pitches_the_cameras_down(flat, error_deg):
    session = Session(course=flat(8, 1), conditions=Conditions(camera_error_deg=error_deg))
    camera = session.policy.cameras[0]
    height_m = session.world.data.body(camera.body).xpos[2] + camera.position_m[2]
    centre_m = session.step(Remote()).depth_m[0, 67, 120]
    assert centre_m == pytest.approx(height_m / np.sin(np.radians(75 + error_deg)), abs=1e-3)
