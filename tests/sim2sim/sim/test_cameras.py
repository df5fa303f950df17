from functools import partial

import mujoco
import numpy as np
import pytest

from rpl_sim2sim import Conditions, InputError, Session
from rpl_sim2sim.course import Course, Flat, load_course
from rpl_sim2sim.policy import Camera, DepthFormat
from rpl_sim2sim.robot import Remote
from rpl_sim2sim.sim.cameras import MountError, RayCamera, RayCameras
from rpl_sim2sim.sim.raster import Eye, Raster
from rpl_sim2sim.sim.rays import cast, pixel_rays
from rpl_sim2sim.sim.scene import set_pose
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


@pytest.mark.parametrize("course", ["building", "paper"])
def test_depth_is_that_of_mujocos_rays_from_anywhere_even_within_the_robot_or_a_wall(course):
    world = World(load_course(course), Conditions(carry_m=(0.3, 0.36, 0.25)))
    model, data = world.model, mujoco.MjData(world.model)
    format = DepthFormat(camera_size=(27, 48), far_m=100.0)
    rng = np.random.default_rng(0)
    robot_pixels = 0
    for _ in range(40):
        qpos = model.qpos0.copy()
        qpos[:3] += world.course.route.sample(np.array(rng.uniform(0, world.course.goal_m)))[0]
        qpos[3:] += rng.uniform(-0.6, 0.6, model.nq - 3)
        camera = Camera("any", "pelvis", tuple(rng.normal(0, 0.15, 3)), rng.uniform(-180, 180), rng.uniform(-90, 90))
        view = RayCamera(model, camera, format).look(qpos, True)
        set_pose(model, data, qpos, True)
        hits = cast(model, data, view.origin_m, view.directions, 1000.0)
        np.testing.assert_allclose(view.depth_m.ravel(), np.where(hits.distance < 0, np.inf, hits.distance), atol=1e-5)
        robot_pixels += np.count_nonzero((hits.geom >= 0) & (model.geom_bodyid[hits.geom] > 0))
    assert robot_pixels > 5000


@pytest.mark.parametrize("side_px", [5, 9, 21, 33])
def test_no_pixel_is_lost_on_the_diagonal_of_a_face(side_px):
    world = World(Course(2.0, (Flat(2.0), Flat(2.0))))
    for geom in range(2):
        x_m, y_m, _ = world.model.geom_pos[geom]
        camera = Camera("down", "world", (x_m, y_m, 0.3), 0.0, 90.0, horizontal_fov_deg=90.0)
        qpos = world.model.qpos0 + 100 * (np.arange(world.model.nq) == 2)
        depth_m = RayCameras(world.model, [camera], DepthFormat(camera_size=(side_px, side_px))).render(qpos)
        np.testing.assert_allclose(depth_m, 0.3, rtol=1e-6)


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


def test_a_drawing_gives_the_geoms_and_normals_of_mujocos_rays():
    world = World(load_course("stairs"))
    model, data = world.model, world.data
    set_pose(model, data, model.qpos0, is_carrying=False)
    eye = Eye(np.array([-0.9, 0.3, 1.4]), Camera("any", "world", (0, 0, 0), -15.0, 35.0).rotation, 40.0, 100.0)
    directions = pixel_rays(36, 48, eye.focal_length_px) @ eye.rotation.T
    look = partial(cast, model, data, eye.origin_m, directions, eye.cutoff_m, with_normals=True)
    raster = Raster(model, (36, 48))
    expected, found = look(), look(groups=raster.groups_for_rays)
    raster.draw(data, eye).add_to(found, np.arange(len(directions)))
    is_hit = expected.geom >= 0
    assert (found.geom == expected.geom).all() and len(set(found.geom)) > 15
    np.testing.assert_allclose(found.distance, expected.distance, atol=1e-6)
    np.testing.assert_allclose(np.abs((found.normal * expected.normal).sum(axis=1))[is_hit], 1, atol=1e-6)
