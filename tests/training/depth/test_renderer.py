import mujoco
import numpy as np
import pytest
import torch
from holosoma.utils.path import resolve_path
from training_support import make_env, qpos_of, scatter, small, tile_of, with_tile

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.course.boxes import block
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.sim.cameras import RayCameras
from rpl_sim2sim.sim.scene import add_scenery
from rpl_training.config.rig_file import read_rig
from rpl_training.depth.renderer import DepthRenderer
from rpl_training.presets import FAST, HEAD, experiments
from rpl_training.presets.changes import with_depth
from rpl_training.terrain.scene import make_scene, upload_tiles

FORMAT = DepthFormat()


@pytest.fixture
def exact(seeing_env, sensor):
    return DepthRenderer(seeing_env.simulator.scene, seeing_env.body_names, sensor.cameras, FORMAT)


def share_within_1_cm_of_native(env, renderer, cameras):
    """Against MuJoCo's rays on all of Holosoma's full meshes."""
    ours_m, shares = renderer.true_depth_m().numpy().clip(max=FORMAT.far_m), []
    for robot in range(env.num_envs):
        spec = mujoco.MjSpec.from_file(resolve_path("@holosoma/data/robots/g1/g1_29dof.xml"))
        for pair in list(spec.pairs):
            spec.delete(pair)
        add_scenery(spec, box_size_m=None)
        native_m = RayCameras(with_tile(spec, env, robot).compile(), cameras, renderer.format).render(
            qpos_of(env)[robot]
        )
        shares.append(np.mean(np.abs(ours_m[robot] - native_m.clip(max=FORMAT.far_m)) < 0.01))
    return np.array(shares)


def test_depth_agrees_with_native_mujoco_on_every_terrain(seeing_env, sensor, exact, rng):
    scatter(seeing_env, rng)
    # One robot holds its left hand right in front of the lens.
    qpos_of(seeing_env)[0, 7 + 15 : 7 + 19] = (0.2, 0.0, -0.5, 0.6)
    # Another stands at the very end of its tile, with one camera over the void.
    course = tile_of(seeing_env, 5).course
    qpos_of(seeing_env)[5, :3] = (course.boundaries_m[-1], course.width / 2, course.boundaries_z_m[-1] + 0.78)
    seeing_env.simulator.forward_kinematics()
    assert exact.true_depth_m()[0, 0].min() < 0.07
    shares = share_within_1_cm_of_native(seeing_env, exact, sensor.cameras)
    assert shares.min() > 0.99, shares


@pytest.mark.parametrize("name", ["down", "omni", "head"])
def test_the_other_rigs_see_no_mesh_that_training_lacks(name, rng):
    env = make_env(with_depth(small(experiments.fast_student, num_envs=4), cameras=read_rig(name)["cameras"]))
    scatter(env, rng)
    rig = env.observation_manager.sensors["depth"].cameras
    format = HEAD.rig.format if name == "head" else FAST.rig.format
    shares = share_within_1_cm_of_native(env, DepthRenderer(env.simulator.scene, env.body_names, rig, format), rig)
    assert shares.min() > 0.99, shares


def test_the_fused_chain_equals_deployments_preparation(seeing_env, exact, rng):
    scatter(seeing_env, rng)
    np.testing.assert_allclose(exact.network_input(), FORMAT.prepare(exact.true_depth_m().numpy()), atol=1e-5)


def test_the_resize_is_torchs_anti_aliased_bicubic(rng):
    depth_m = rng.uniform(0.1, 2.0, (2, 1, 135, 240)).astype(np.float32)
    resized = torch.nn.functional.interpolate(torch.tensor(depth_m), (27, 48), mode="bicubic", antialias=True)
    np.testing.assert_allclose(FORMAT.prepare(depth_m), (resized - 0.1) / 1.9 - 0.5, atol=1e-5)


def test_noise_and_dropout_have_the_statistics_of_a_numpy_chain(exact, rng):
    depth_m, clean = exact.true_depth_m().numpy(), exact.network_input().numpy()
    exact.noise_share.fill_(0.1)
    exact.dropout_chance.fill_(0.05)
    faulty_m = depth_m * rng.normal(1, 0.1, depth_m.shape) * (rng.random(depth_m.shape) > 0.05)
    ours, expected = exact.network_input().numpy() - clean, FORMAT.prepare(np.maximum(faulty_m, FORMAT.near_m)) - clean
    assert ours.mean() == pytest.approx(expected.mean(), rel=0.05)
    assert ours.std() == pytest.approx(expected.std(), rel=0.05)


def test_side_masks_hide_the_same_strips_in_both_cameras(exact):
    clean = exact.network_input()
    exact.hidden_columns[:] = torch.tensor([90, 50])
    masked = exact.network_input()
    torch.testing.assert_close(masked[..., 20:36], clean[..., 20:36])
    for strip in (slice(0, 16), slice(40, 48)):
        torch.testing.assert_close(masked[:, 0, :, strip], masked[:, 1, :, strip])
        assert masked[..., strip].mean().abs() < 0.01 and masked[..., strip].std() > 0.03


def test_every_camera_is_mounted_a_little_differently(sensor, exact):
    shift_m = (sensor.renderer.mounts - exact.mounts)[..., :3].abs()
    assert 0.01 < shift_m.max() <= 0.015
    assert sensor.renderer.focal_length_px.unique().numel() == sensor.renderer.focal_length_px.numel()
    assert ((sensor.renderer.true_depth_m() - exact.true_depth_m()).abs().flatten(2).mean(dim=2) > 0.002).all()


def facing_a_wall(distance_m, depth_format, body="pelvis", boxes=1):
    """One camera that is clear of the robot, and looks straight at a wall that covers the left half of its image."""
    model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
    wall = block((1 + distance_m, 2 + distance_m), (0, 100), (-100, 100))
    position_m = torch.zeros(1, model.nbody, 3)
    quat_wxyz = torch.tensor([1.0, 0, 0, 0]).repeat(1, model.nbody, 1)
    scene = make_scene(upload_tiles([[wall] * boxes], "cpu"), torch.zeros(1, dtype=torch.int32), position_m, quat_wxyz)
    camera = Camera("ahead", body, position_m=(1.0, 0.0, 0.0), yaw_deg=0.0, pitch_down_deg=0.0)
    return DepthRenderer(scene, [model.body(i).name for i in range(model.nbody)], [camera], depth_format)


@pytest.mark.parametrize(
    ("depth_format", "wall_m", "nothing_m", "wall_input"),
    [
        (DepthFormat(), 1.05, 2.5, 0.0),
        (DepthFormat(near_m=1.0, far_m=6.0), 5.0, 7.5, 0.3),
        (DepthFormat(near_m=0.5, far_m=1.0), 0.3, 1.25, -0.5),
        (DepthFormat(camera_size=(60, 106), input_size=(12, 20), near_m=0.0, far_m=4.0), 3.0, 5.0, 0.25),
    ],
)
def test_the_format_sets_the_range_and_the_size(depth_format, wall_m, nothing_m, wall_input):
    renderer = facing_a_wall(wall_m, depth_format)
    depth_m = renderer.true_depth_m()[0, 0]
    assert depth_m.shape == depth_format.camera_size
    left_m, right_m = depth_m.chunk(2, dim=1)
    np.testing.assert_allclose(left_m, wall_m, atol=1e-4)
    np.testing.assert_allclose(right_m, nothing_m, atol=1e-4)
    inputs = renderer.network_input()[0, 0]
    assert inputs.shape == depth_format.input_size
    np.testing.assert_allclose(inputs[:, :5], wall_input, atol=1e-4)
    np.testing.assert_allclose(inputs[:, -5:], 0.5, atol=1e-4)


@pytest.mark.parametrize(
    ("depth_format", "options", "cause"),
    [
        ({"camera_size": (120, 240)}, {}, "5 times as many rows"),
        ({"near_m": 2.0}, {}, "near_m.*far_m"),
        ({"far_m": 20_000.0}, {}, "far_m <= 17179"),
        ({"horizontal_fov_deg": 180.0}, {}, "between 0 and 180"),
        ({}, {"body": "head"}, "'ahead' is on 'head'"),
        ({}, {"boxes": 2**15}, "32768 boxes"),
    ],
)
def test_what_would_be_rendered_wrongly_is_refused(depth_format, options, cause):
    with pytest.raises(InputError, match=cause):
        facing_a_wall(1.0, DepthFormat(**depth_format), **options).network_input()


def test_mount_errors_move_turn_and_widen_the_view():
    def depth_m(shift_m=(0, 0, 0), turn_deg=(0, 0, 0), fov_error_deg=0.0):
        renderer = facing_a_wall(1.0, DepthFormat(horizontal_fov_deg=90.0))
        renderer.set_mount_errors(*(np.array([[error]], float) for error in (shift_m, turn_deg, fov_error_deg)))
        return renderer.true_depth_m()[0, 0, 67]

    def wall_columns(**errors):
        return (depth_m(**errors) < 2.4).sum().item()

    assert depth_m(shift_m=(0.1, 0, 0))[0] == pytest.approx(0.9)
    # The focal length is 120 pixels, and the wall's edge is at column 120.
    assert wall_columns(shift_m=(0, 0.25, 0)) == 120 + 30
    assert wall_columns(turn_deg=(0, 0, 10)) == 120 + round(120 * np.tan(np.radians(10)))
    assert wall_columns(shift_m=(0, 0.25, 0), fov_error_deg=30.0) == 120 + round(30 / np.tan(np.radians(60)))
