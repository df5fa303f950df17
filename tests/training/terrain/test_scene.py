import math

import mujoco
import numpy as np
from training_support import scatter, with_tile

from rpl_training.terms.robots import SCAN_DEPTH_M


def test_the_height_scan_agrees_with_native_mujocos_rays(env, rng):
    scatter(env, rng)
    env.robots.scan.measure()
    grid_m = (np.indices((32, 8)).reshape(2, -1).T - (15.5, 3.5)) * (0.0625, 0.1)
    for robot in range(env.num_envs):
        model = with_tile(mujoco.MjSpec(), env, robot).compile()
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        base_m, yaw = env.simulator.base_position_m[robot].numpy(), env.robots.yaw_rad[robot].item()
        points_m = base_m[:2] + grid_m @ [[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]]
        ground_m = [10 - mujoco.mj_ray(model, data, [*xy, 10], [0, 0, -1], None, True, -1, None) for xy in points_m]
        expected_m = base_m[2] - SCAN_DEPTH_M - np.array(ground_m)
        np.testing.assert_allclose(env.robots.scan.clearance_m[robot, 0], expected_m, atol=1e-3)
