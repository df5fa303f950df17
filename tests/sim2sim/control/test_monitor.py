"""A joint that is still for a stride is not yet stuck."""

import numpy as np

from rpl_sim2sim import Command, Conditions, RobotState, Session
from rpl_sim2sim.control.monitor import FollowingWatch
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand

PERIOD_S = 0.02
IS_HIP_ROLL = np.array(MOTOR_JOINTS) == "left_hip_roll_joint"


def verdicts(joints, slip_period_s):
    """At each step of 4 s, in which a hip roll's target swings by 0.32 rad and the joint only slips now and then."""
    watch = FollowingWatch(joints, PERIOD_S)
    middle_rad = np.mean([joint.range_rad for joint in joints], axis=1)
    kp = np.full(len(joints), 100.0)
    for step in range(200):
        angles_rad = middle_rad + IS_HIP_ROLL * 0.002 * (step * PERIOD_S // slip_period_s)
        command = MotorCommand(middle_rad + IS_HIP_ROLL * 0.16 * np.sin(0.3 * step), kp, 0 * kp)
        yield watch.judge(RobotState(np.eye(4)[0], np.zeros(3), angles_rad, 0 * kp), np.nan * kp, command)


def test_a_joint_that_friction_holds_for_two_strides_is_not_stuck(description):
    assert not any(verdicts(description.joints, slip_period_s=1.4))


def test_a_joint_that_never_slips_is_named(description):
    said = list(verdicts(description.joints, slip_period_s=np.inf))
    assert said[74] == "left_hip_roll_joint does not follow its commands: it does not move" and not any(said[:74])


def test_a_knee_that_seizes_in_a_walk_is_named_within_1700_ms():
    said = []
    with Session("fast", "gentle", Conditions(blind=True), say=said.append) as session:
        session.reset(seed=0)
        knee = session.model.joint("left_knee_joint")
        for step in range(30 + 85):
            if step == 30:
                knee.frictionloss = 1000
                session.model.dof_solimp[knee.dofadr, :2] = 0.9999
            session.step(Command((0.5, 0, 0)))
    assert "left_knee_joint does not follow its commands: it does not move" in said[-1]
