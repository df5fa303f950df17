import numpy as np
import pytest

from rpl_sim2sim import Conditions, InputError, Session
from rpl_sim2sim.course import Course, Flat
from rpl_sim2sim.policy import Camera, DepthFormat
from rpl_sim2sim.robot import Remote
from rpl_sim2sim.sim.cameras import MountError, RayCamera, RayCameras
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
    session = Session(course=flat(8, 1), conditions=Conditions(camera_error_deg=error_deg, sensors="ideal"))
    camera = session.policy.cameras[0]
    height_m = session.world.data.body(camera.body).xpos[2] + camera.position_m[2]
    image_m = session.step(Remote()).depth_m[0]
    rows, columns = image_m.shape
    centre_m = image_m[(rows - 1) // 2 : rows // 2 + 1, columns // 2].mean()
    assert centre_m == pytest.approx(height_m / np.sin(np.radians(75 + error_deg)), abs=1e-3)


def test_each_camera_has_its_own_lens_roll_and_mount_error(tiled_floor):
    format = DepthFormat(camera_size=(11, 21))
    camera = Camera("down", "world", (25.0, 0.0, 1.0), 0.0, 90.0, roll_deg=90.0, horizontal_fov_deg=60.0)
    rays = RayCamera(tiled_floor.model, camera, format)
    # Rolled clockwise, the image's right is where its bottom was: backwards.
    rightmost = rays.look(tiled_floor.data.qpos, False).directions.reshape(11, 21, 3)[5, -1]
    assert rightmost == pytest.approx([-np.tan(np.radians(30)) * 10 / 10.5, 0, -1])

    rays.mount(MountError(shift_m=(0, 0, 0.1), turn_deg=(10, 0, 0), fov_deg=30))
    view = rays.look(tiled_floor.data.qpos, False)
    assert (view.depth_m[5, 10], view.focal_length_px) == pytest.approx((1.1 / np.cos(np.radians(10)), 10.5))


def test_the_stock_camera_sees_out_of_the_head_and_others_see_the_head(tiled_floor, description):
    tiled_floor.hang(25.0, 0.0, 0.0, description.joints)
    stock = Camera("head", "torso_link", (0.0576, 0.0175, 0.4299), 0.0, 49.0, horizontal_fov_deg=87.0, far_m=6.0)
    above = Camera("above", "torso_link", (0.0, 0.0, 0.6), 0.0, 90.0)
    cameras = RayCameras(tiled_floor.model, [stock, above], DepthFormat(camera_size=(27, 49)))
    stock_m, above_m = cameras.render(tiled_floor.data.qpos)
    assert stock_m.min() > 0.3 and stock_m[13, 24] == pytest.approx(1.239 / np.sin(np.radians(49)), abs=0.01)
    assert above_m[13, 24] < 0.15
