"""Training's stereo kernels, against sim2sim's NumPy."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
import torch
from training_support import RECURRENT_ON_LANES, make_env, qpos_of, scatter, small, with_tile

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.policy.stereo import StereoFaults
from rpl_sim2sim.sim.cameras import RayCameras, View
from rpl_sim2sim.sim.scene import add_scenery
from rpl_sim2sim.sim.stereo import StereoCamera, stereo_readable
from rpl_training.depth import DepthRenderer, StereoDepth
from rpl_training.presets import FAST
from rpl_training.terms.stereo_faults import EpisodeFaults

pytestmark = pytest.mark.xdist_group("stereo")
POOLING = FAST.rig.format
EVERY_PIXEL = replace(POOLING, input_size=POOLING.camera_size)
OWN_LENS = {"horizontal_fov_deg": 70.0, "near_m": 0.5, "far_m": 1.5, "baseline_m": 0.05}
CAMERAS = (FAST.rig.named_cameras[0], Camera("odd", "torso_link", (0.2, -0.1, 0.3), -20.0, 60.0, 25.0, **OWN_LENS))
FLAWLESS = {name: 0.0 for name, value in vars(StereoFaults()).items() if name.endswith(("chance", "error", "per_m"))}


@pytest.fixture(scope="module")
def env():
    env = make_env(small(RECURRENT_ON_LANES, num_envs=20, tiles_per_cell=1))
    scatter(env, np.random.default_rng(0))
    return env


def renderer_of(env, format):
    return DepthRenderer(env.simulator.scene, env.body_names, CAMERAS, format)


def test_each_camera_has_its_own_roll_and_lens(env):
    ours_m = renderer_of(env, POOLING).true_depth_m().numpy().clip(max=1.5)
    for robot in (5, 10, 19):
        spec = mujoco.MjSpec.from_file(str(G1_MODEL))
        add_scenery(spec, box_size_m=None)
        model = with_tile(spec, env, robot).compile()
        native_m = RayCameras(model, CAMERAS, POOLING).render(qpos_of(env)[robot]).clip(max=1.5)
        assert (np.abs(ours_m[robot] - native_m) < 0.01).mean(axis=(1, 2)).min() > 0.98


def test_shadows_band_near_limit_and_pooling_are_sim2sims(env):
    renderer = renderer_of(env, POOLING)
    pooled = StereoDepth(renderer).pooled().numpy()
    for camera, lens in enumerate(renderer.lenses):
        expected = [
            lens.pool(image_m * stereo_readable(image_m, lens.focal_length_px(), lens.baseline_m, lens.near_m))
            for image_m in renderer.true_depth_m()[:, camera].numpy()
        ]
        assert 0.3 < np.mean(expected, axis=(0, 2, 3))[1] < 0.98
        assert np.isclose(pooled[:, camera], expected, atol=1e-4).mean() > 0.999


@pytest.mark.parametrize(
    "fault",
    [
        {"noise_per_m": 0.05},
        {"scale_error": 0.05},
        {"edge_hole_chance": 1.0},
        {"flying_chance": 1.0},
        {"blotch_share": 0.3},
        {"lens_patch_chance": 1.0},
        {"strap_chance": 1.0},
    ],
)
def test_each_fault_spoils_as_much_as_in_sim2sim(env, fault, rng):
    torch.manual_seed(0)
    settings = StereoFaults(**{**FLAWLESS, "blotch_share": 0.0, **fault})
    renderer = DepthRenderer(env.simulator.scene, env.body_names, CAMERAS[:1], EVERY_PIXEL)
    stereo = StereoDepth(renderer)
    clean = stereo.pooled()[:, 0].numpy().copy()
    faults = EpisodeFaults(env, settings, stereo, EVERY_PIXEL)
    everyone = torch.ones(env.num_envs, dtype=torch.bool)
    lens = renderer.lenses[0]
    views = [
        View(image_m, np.zeros(3), np.zeros((image_m.size, 3)), lens.focal_length_px())
        for image_m in renderer.true_depth_m()[:, 0].numpy()
    ]

    def harm(images):
        """The share of readings that are lost, and the mean error of the others."""
        kept = clean[:, 1] * images[:, 1]
        return 1 - kept.sum() / clean[:, 1].sum(), (np.abs(images[:, 0] - clean[:, 0]) * kept).sum() / kept.sum()

    ours, theirs = [], []
    for _ in range(24 if "strap_chance" in fault else 8):
        faults.redraw(everyone)
        faults.apply(everyone)
        ours.append(harm(stereo.pooled()[:, 0].numpy()))
        theirs.append(harm(np.array([lens.pool(StereoCamera(lens, settings, rng).read(view)) for view in views])))
    assert np.max(np.mean(theirs, axis=0)) > 0.001
    np.testing.assert_allclose(np.mean(ours, axis=0), np.mean(theirs, axis=0), rtol=0.3, atol=5e-4)


def test_a_patch_of_the_world_stays_where_it_is_as_the_camera_moves():
    env = make_env(small(RECURRENT_ON_LANES, num_envs=8, levels=1, tiles_per_cell=1))
    env.simulator.place(env.reset_buf, torch.tensor([[-9.0, 0, 1, 1, 0, 0, 0]] * 8), torch.zeros(8, 29))
    env.simulator.forward_kinematics()
    # Straight down at the open ground from 1 m, where a pixel is 1/48 m wide.
    format = DepthFormat((54, 96), (54, 96), horizontal_fov_deg=90.0, baseline_m=0.0)
    renderer = DepthRenderer(env.simulator.scene, env.body_names, [Camera("down", "pelvis", (2, 0, 0), 0, 90)], format)
    stereo = StereoDepth(renderer)
    stereo.world_patch_chance.fill_(1.0)
    before = stereo.pooled()[0, 0, 1].clone()
    renderer.mounts[..., 1] += 10 / 48
    after = stereo.pooled()[0, 0, 1]
    assert 0.02 < 1 - before.mean() < 0.15
    assert (after[:, 10:] == before[:, :-10]).float().mean() > 0.999
