import mujoco
import numpy as np
from training_support import FULL_SIZE, make_env, small

from rpl_sim2sim.assets import G1_MODEL
from rpl_training.ops.joints import ARMS


def test_generated_arm_motions_are_smooth_and_clear_of_the_body():
    env = make_env(small(num_envs=1, levels=1, **FULL_SIZE))
    clips_rad = env.arm_reference._clips_rad.numpy()
    assert np.abs(clips_rad - np.roll(clips_rad, 1, axis=1)).max() / env.dt < 5.0
    model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
    data, touching = mujoco.MjData(model), []
    data.qpos[7:] = env.default_joint_pos_rad
    for pose_rad in clips_rad[:, ::50].reshape(-1, 14):
        data.qpos[7:][ARMS] = pose_rad
        mujoco.mj_fwdPosition(model, data)
        touching.append(data.ncon > 0)
    assert np.mean(touching) < 0.005
