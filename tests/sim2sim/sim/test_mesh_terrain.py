import mujoco
import numpy as np
import pytest
import trimesh
from mesh_support import sheet

from rpl_sim2sim.course.mesh import Mesh
from rpl_sim2sim.course.survey import survey
from rpl_sim2sim.robot import MotorCommand
from rpl_sim2sim.sim.cameras import RayCamera
from rpl_sim2sim.sim.world import World

FLOOR = [(-3, -3, 0), (6, 0, 0), (0, 6, 0)]
STEP = [[(1, -0.3, 0), (0, 0, 0.17), (0, 0.6, 0)], [(1, -0.3, 0.17), (0.3, 0, 0), (0, 0.6, 0)]]
FRAME = [[(1.3, -0.3, 0.17), (0.1, 0, 0), (0, 0.2, 0)], [(1.3, -0.06, 0.17), (0.1, 0, 0), (0, 0.36, 0)]]
"""Beyond the step's tread, with a slot of 4 cm."""
WALL = [(-1, 0.6, 0), (2, 0, 0), (0, 0, 2)]


def open_world(edge_m, noise_m=0.0, yaw_rad=0.4, shift_m=(0, 0, 0)):
    """Loose sheets, turned so that no edge lies along an axis. Half of the coarse triangles are wound backwards."""
    rng = np.random.default_rng(0)
    mesh = trimesh.util.concatenate([sheet(*FLOOR), sheet(*WALL), *(sheet(*part, edge_m) for part in STEP + FRAME)])
    pose = trimesh.transformations.rotation_matrix(yaw_rad, (0, 0, 1))
    pose[:3, 3] = shift_m
    mesh.apply_transform(pose)
    mesh.vertices[8:] += rng.normal(0, noise_m, mesh.vertices[8:].shape)
    faces = np.array(mesh.faces)
    faces[:4:2] = faces[:4:2, ::-1]
    route = trimesh.transform_points([(0, 0, 0), (0.9, 0, 0)], pose)[:, :2]
    return World(survey(Mesh(mesh.vertices, faces), route)), mesh, pose


@pytest.mark.parametrize(("edge_m", "noise_m"), [(9, 0), (0.06, 0), (0.015, 0), (0.02, 0.0015)])
def test_an_open_concave_mesh_collides_as_it_looks_within_a_centimetre(description, edge_m, noise_m):
    world, _, pose = open_world(edge_m, noise_m)
    model, data = world.model, world.data
    world.hang(0, 0, 0, description.joints)
    ball = next(geom for geom in range(model.ngeom) if model.geom_contype[geom] == 4)
    from_pelvis_m = data.geom_xpos[ball] - data.qpos[:3]
    points_m = np.random.default_rng(1).uniform((0.9, -0.36, 0.02), (1.46, 0.36, 0.22), (600, 3))
    points_m = trimesh.transform_points(points_m[points_m[:, 2].argsort()[::-2]], pose)
    _, expected_m, _ = trimesh.proximity.closest_point_naive(open_world(9)[1], points_m)
    is_near = (expected_m > 0.012) & (expected_m < 0.04)
    errors_m = []
    for point_m, distance_m in zip(points_m[is_near], expected_m[is_near]):
        data.qpos[:3] = point_m - from_pelvis_m
        world.terrain.follow(model, data, has_jumped=True)
        mujoco.mj_kinematics(model, data)
        plates = np.flatnonzero((model.geom_bodyid == 0) & (model.geom_conaffinity > 0))
        gap_m = min(mujoco.mj_geomDistance(model, data, ball, plate, 1.0, None) for plate in plates)
        errors_m.append(gap_m + model.geom_size[ball, 0] - distance_m)
    assert len(errors_m) > 40 and np.abs(errors_m).max() < 0.01


def test_a_foot_that_lands_at_4_m_s_does_not_go_through_a_sheet(description):
    world, _, _ = open_world(9)
    world.hang(0, 0, 0, description.joints)
    world.release()
    world.data.qvel[2] = -4.0
    stiff = MotorCommand(world.state.joint_position_rad, np.full(29, 300.0), np.full(29, 5.0))
    for _ in range(100):
        world.step(stiff)
    assert world.data.xpos[world.feet, 2].min() > 0.03


def test_an_arm_on_a_mesh_s_wall_is_a_touch_and_no_fall(description):
    world, _, _ = open_world(9, yaw_rad=0)
    for y_m, touches in ((0.2, False), (0.36, True)):
        world.hang(0, y_m, 0, description.joints)
        assert (world.touches_barrier, world.has_fallen) == (touches, False)


def test_cameras_see_the_mesh_itself_also_far_from_the_origin(description):
    views = []
    for shift_m in ((0, 0, 0), (400_000, 5_000_000, 30)):
        world, _, _ = open_world(9, yaw_rad=0, shift_m=shift_m)
        world.hang(*shift_m[:2], 0, description.joints)
        view = RayCamera(world.model, description.cameras[0], description.depth).look(world.data.qpos, False)
        views.append(view.depth_m)
    z_m = (view.origin_m + view.directions * view.depth_m.reshape(-1, 1))[:, 2] - 30
    assert np.isclose(z_m, 0, atol=1e-3).mean() > 0.2 and np.isclose(z_m, 0.17, atol=1e-3).any()
    assert np.isclose(*views, atol=1e-3).mean() > 0.995
