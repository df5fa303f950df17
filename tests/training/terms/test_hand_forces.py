import mujoco
import numpy as np
import torch
from training_support import keep_randomization, make_env, qpos_of, scatter, small, step

from rpl_training.ops.joints import ARMS


def test_hand_forces_keep_within_the_torque_budget_and_move_the_arms(rng):
    env = make_env(small(randomization=keep_randomization()))
    scatter(env, rng, height_m=(2.0, 2.1), joint_rad=0.5)
    wanted = env.state_tensors()["hands.wanted"]
    wanted[:] = torch.tensor(rng.normal(0, 300, wanted.shape))
    wanted[0] = torch.tensor([0.0, 0.0, -5.0])
    env.hand_forces.apply()
    torch.testing.assert_close(env.hand_forces.force_w[0], wanted[0])

    model = env.simulator.host_model
    for robot in range(1, env.num_envs):
        data, torque_nm = mujoco.MjData(model), np.zeros(model.nv)
        data.qpos[:] = qpos_of(env)[robot]
        mujoco.mj_forward(model, data)
        for hand in env.robots.hands.tolist():
            wrench = env.simulator.data.xfrc_applied.numpy()[robot, hand].astype(float)
            mujoco.mj_applyFT(model, data, wrench[:3], wrench[3:], data.xipos[hand], hand, torque_nm)
        used = np.abs(torque_nm[6:][ARMS]) / env.torque_limits[ARMS].numpy()
        np.testing.assert_allclose(used.reshape(2, 7).max(axis=1), 0.8, atol=0.005)

    def elbow_sag_rad(force_n):
        env.reset_all()
        env.state_tensors()["arms.clip"].zero_()
        for _ in range(12):
            wanted[:] = torch.tensor([0.0, 0.0, force_n])
            step(env)
        return env.simulator.dof_pos[:, env.dof_names.index("left_elbow_joint")].mean()

    assert elbow_sag_rad(-20.0) > elbow_sag_rad(0.0) + 0.03
