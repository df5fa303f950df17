import numpy as np
import pytest
import torch
from training_support import TRANSFORMER, make_env, small, step

from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.policy.vision import DelayedFrames
from rpl_training.env import describe
from rpl_training.presets.changes import with_depth

FORMAT = DepthFormat()


def test_training_and_deployment_delay_frames_alike(seeing_env, sensor):
    count = iter(range(100))
    frames_m = []

    def numbered_frame():
        frames_m.append(np.full((2, 135, 240), 0.2 + 0.1 * next(count), np.float32))
        return torch.tensor(FORMAT.prepare(frames_m[-1])).expand(seeing_env.num_envs, -1, -1, -1)

    sensor.renderer.network_input = numbered_frame
    seeing_env.reset_all()
    deployed = DelayedFrames(describe(seeing_env))
    for index in range(22):
        deployed.step(None if index % 5 else frames_m[-1])
        np.testing.assert_allclose(sensor()[0], deployed.depth, atol=1e-3)
        step(seeing_env)
    np.testing.assert_allclose(deployed.depth[0, :, 0, 0], FORMAT.scale(np.array([0.4, 0.3])), atol=1e-5)


@pytest.mark.parametrize(
    ("size", "expected"), [((135, 240), [[0, 0], [60, 20], [90, 50]]), ((60, 106), [[0, 0], [26, 9], [40, 22]])]
)
def test_side_masks_hide_the_same_share_of_any_image(size, expected):
    preset = with_depth(TRANSFORMER, format={"camera_size": size, "input_size": (size[0] // 5, 21)})
    renderer = make_env(small(preset, num_envs=40, levels=1)).observation_manager.sensors["depth"].renderer
    assert renderer.hidden_columns.unique(dim=0).tolist() == expected
