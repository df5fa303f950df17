import numpy as np
import torch
from training_support import step

from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.policy.observation import DepthHistory

FORMAT = DepthFormat()


def test_training_and_deployment_delay_frames_alike(seeing_env, sensor):
    count = iter(range(100))
    frames_m = []

    def numbered_frame():
        frames_m.append(np.full((2, 135, 240), 0.2 + 0.1 * next(count), np.float32))
        return torch.tensor(FORMAT.prepare(frames_m[-1])).expand(seeing_env.num_envs, -1, -1, -1)

    sensor.renderer.network_input = numbered_frame
    seeing_env.reset_all()
    deployed = DepthHistory(FORMAT)
    for _ in range(22):
        deployed.step(lambda: frames_m[-1])
        np.testing.assert_allclose(sensor()[0], deployed.frames, atol=1e-3)
        step(seeing_env)
    np.testing.assert_allclose(deployed.frames[0, :, 0, 0], FORMAT.scale(np.array([0.4, 0.3])), atol=1e-5)
