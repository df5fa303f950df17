import mujoco
import numpy as np
import pytest

from rpl_sim2sim import Command, Conditions, Session
from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.robot import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.actuators import actuators_of
from rpl_sim2sim.sim.motors import Motors
from rpl_sim2sim.sim.world import World

PULL = MotorCommand(np.full(29, 10.0), np.full(29, 100.0), np.zeros(29))


@pytest.mark.parametrize(
    ("variant", "joint", "velocity_rad_s", "torque_nm"),
    [
        (5, "left_hip_pitch_joint", 1, 71),
        (11, "left_hip_pitch_joint", 1, 111),
        (11, "left_hip_pitch_joint", -1, 131),
        (5, "right_knee_joint", (14.5 + 22.7) / 2, 111 / 2),
        (5, "right_knee_joint", 25, 0),
        (5, "right_ankle_roll_joint", 1, 35),
        (11, "left_wrist_yaw_joint", 1, 4.8),
        (13, "left_wrist_yaw_joint", 1, 9.5),
        (13, "left_wrist_roll_joint", 1, 24.8),
    ],
)
def test_each_variant_has_its_own_motors(variant, joint, velocity_rad_s, torque_nm):
    motors = Motors(Conditions(variant=variant), 0.002)
    torques_nm = motors.step(PULL, np.zeros(29), np.full(29, velocity_rad_s))
    assert torques_nm[MOTOR_JOINTS.index(joint)] == pytest.approx(torque_nm, abs=1e-6)


def test_the_shipped_model_has_the_rotors_of_variant_5():
    model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
    armatures = [model.joint(name).armature[0] for name in MOTOR_JOINTS]
    np.testing.assert_allclose(armatures, actuators_of(5).armature_kg_m2, rtol=1e-3)


def test_a_robot_with_a_locked_waist_walks_with_it_straight_and_uncommanded(flat):
    session = Session(course=flat(4, 1), conditions=Conditions(variant=16, sensors="ideal"))
    session.reset()
    snapshots = [session.step(Command((0.5, 0, 0))) for _ in range(75)]
    assert snapshots[-1].position_m[0] > 2.4 and not snapshots[-1].has_fallen
    assert max(np.abs(snapshot.state.joint_position_rad[13:15]).max() for snapshot in snapshots) < 0.005
    assert not np.any([field[13:15] for field in snapshots[-1].motor_command])


def test_damping_brings_a_hanging_robot_to_rest_without_chatter(description):
    world = World(load_course("gentle"))
    world.hang(1.0, 0.0, 0.0, description.joints)
    for _ in range(250):
        world.step(MotorCommand.damping())
    assert np.abs(world.state.joint_velocity_rad_s).max() < 0.5
