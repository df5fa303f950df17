import mujoco
import numpy as np

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.robot import MOTOR_JOINTS, RobotState
from rpl_sim2sim.robot.kinematics import body_poses, palms_m


def leaning(yaw_rad):
    quat_wxyz = np.empty(4)
    mujoco.mju_euler2Quat(quat_wxyz, [yaw_rad, 0.3, -0.2], "zyx")
    return quat_wxyz


def test_the_bodies_are_where_mujoco_has_them_whatever_the_heading():
    model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
    data = mujoco.MjData(model)
    angles_rad = np.random.default_rng(0).uniform(-1, 1, 29)
    for joint, angle_rad in zip(MOTOR_JOINTS, angles_rad):
        data.joint(joint).qpos = angle_rad
    data.qpos[:7] = [0, 0, 0, *leaning(0.0)]
    mujoco.mj_kinematics(model, data)
    state = RobotState(leaning(2.5), np.zeros(3), angles_rad, np.zeros(29))
    np.testing.assert_allclose(palms_m(state), [data.site("left_palm").xpos, data.site("right_palm").xpos], atol=1e-9)
    poses = body_poses(state)
    assert len(poses) == 16
    for name, pose in poses.items():
        np.testing.assert_allclose(pose.position_m, data.body(name).xpos, atol=1e-9)
        np.testing.assert_allclose(pose.rotation.ravel(), data.body(name).xmat, atol=1e-9)
