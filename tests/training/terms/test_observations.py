import numpy as np
import torch
from training_support import make_env, small, step

from rpl_sim2sim.policy.command import Intent
from rpl_sim2sim.policy.observation import ProprioceptionHistory
from rpl_sim2sim.robot.state import RobotState
from rpl_training.env import describe


def test_training_and_deployment_build_equal_observations(seeing_env):
    env, description = seeing_env, describe(seeing_env)
    histories = [ProprioceptionHistory(description) for _ in range(env.num_envs)]
    resets = 0
    for _ in range(60):
        sim, command = env.simulator, env.command
        for robot in range(env.num_envs):
            if env.reset_buf[robot]:
                histories[robot], resets = ProprioceptionHistory(description), resets + 1
            state = (sim.base_quat_wxyz, sim.base_angular_velocity_b, sim.dof_pos, sim.dof_vel)
            wish = (
                command.walking,
                command.velocity,
                command.base_height_m,
                command.waist_rad,
                env.arm_reference.angles_rad,
            )
            state, intent = (
                kind(*(x[robot].numpy() for x in xs)) for kind, xs in ((RobotState, state), (Intent, wish))
            )
            deployed = histories[robot].add(state, intent, env.servos.action[robot].numpy())
            np.testing.assert_allclose(deployed, env.obs_buf_dict["proprioception"][robot], atol=1e-5)
        step(env, actions=torch.randn(env.num_envs, 29))
    assert deployed.shape == (575,) and resets > env.num_envs


def test_sensor_noise_reaches_the_actors_but_not_the_critics():
    env = make_env(small())
    noise = env.obs_buf_dict["proprioception"][:, -115:] - env.obs_buf_dict["state"][:, :115]
    assert 0.03 < noise[:, :3].abs().max() <= 0.15 * 0.25
    assert not noise[:, 6:28].any()


def test_observations_stay_bounded_off_the_map(env):
    env.simulator.base_position_m[:, :2] = 200.0
    env._sense()
    env._observe()
    assert all(values.abs().max() <= 5 for values in env.obs_buf_dict.values())
