"""A joint that is still is not yet stuck: on made-up joints with true stiction, and in MuJoCo."""

import numpy as np
import pytest

from rpl_sim2sim import Command, Conditions, RobotState, Session
from rpl_sim2sim.control import monitor
from rpl_sim2sim.robot.actuators import actuators_of
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.sim.conditions import CARTON_M

PERIOD_S = 0.02
HIP_ROLL = MOTOR_JOINTS.index("left_hip_roll_joint")
FRICTION_NM = actuators_of(5).dry_friction_nm


def balance(joints, motor, friction_nm, delay_steps=0):
    """Swing one motor's target by 0.32 rad for 3 s, under a load that matches its torque to within dry friction.

    Returns the watch's verdict at each step, and the torque that it added.
    """
    rng = np.random.default_rng(0)
    watch = monitor.FollowingWatch(joints, PERIOD_S)
    angles_rad = np.mean([joint.range_rad for joint in joints], axis=1)
    kp = np.full(len(joints), 100.0)
    is_motor = np.arange(len(joints)) == motor
    verdicts, nudges_nm = [], [0.0] * delay_steps
    for step in range(150):
        wanted = MotorCommand(angles_rad + is_motor * 0.16 * (1 + np.sin(0.3 * step)), kp, 0 * kp)
        sent = watch.nudged(wanted)
        assert np.array_equal(sent.target_rad[~is_motor], wanted.target_rad[~is_motor])
        nudges_nm.append(kp[motor] * (sent.target_rad - wanted.target_rad)[motor])
        net_nm = nudges_nm[step] + rng.uniform(-1, 1) * FRICTION_NM[motor]
        angles_rad = angles_rad + is_motor * 0.002 * np.sign(net_nm) * (abs(net_nm) > friction_nm)
        state = RobotState(np.eye(4)[0], np.zeros(3), angles_rad, 0 * kp)
        verdicts.append(watch.judge(state, np.nan * kp, sent))
    return verdicts, np.array(nudges_nm)


@pytest.mark.parametrize("delay_steps", [0, 3])
def test_a_joint_that_friction_holds_against_its_load_is_not_stuck(description, delay_steps):
    for motor in range(len(MOTOR_JOINTS)):
        verdicts, nudges_nm = balance(description.joints, motor, FRICTION_NM[motor], delay_steps)
        assert not any(verdicts)
        assert 0 < np.abs(nudges_nm).max() < 0.41 * description.joints[motor].torque_limit_nm


def test_a_nudge_eases_the_motor_and_ends_when_the_joint_answers(description):
    _, nudges_nm = balance(description.joints, HIP_ROLL, FRICTION_NM[HIP_ROLL])
    assert nudges_nm.max() == 0 and np.diff(np.flatnonzero(nudges_nm)).min() * PERIOD_S >= monitor.STILL_S


def test_a_seized_joint_is_nudged_once_each_way_and_named(description):
    verdicts, nudges_nm = balance(description.joints, HIP_ROLL, np.inf)
    assert nudges_nm[nudges_nm != 0] == pytest.approx([-20] * 3 + [20] * 3)
    assert set(verdicts[27:]) == {"left_hip_roll_joint does not follow its commands: it does not move"}


def session_with(said, **conditions):
    return Session("fast", "gentle", Conditions(blind=True, **conditions), say=said.append)


def test_a_sound_robot_answers_however_readily_its_joints_are_doubted(monkeypatch):
    monkeypatch.setattr(monitor, "STILL_TARGET_RAD", 0.0)
    said = []
    with session_with(said, payload_kg=4.0, carry_m=CARTON_M) as session:
        session.reset(seed=0)
        for velocity in [None] * 100 + [(0, 0, 0.3)] * 50:
            assert not session.step(Command(velocity)).has_fallen
    assert not any("does not follow" in line for line in said)


def test_a_knee_that_seizes_in_a_walk_is_named_within_700_ms():
    said = []
    with session_with(said) as session:
        session.reset(seed=0)
        knee = session.model.joint("left_knee_joint")
        for step in range(30 + 35):
            if step == 30:
                knee.frictionloss = 1000
                session.model.dof_solimp[knee.dofadr, :2] = 0.9999
            session.step(Command((0.5, 0, 0)))
    assert "left_knee_joint does not follow its commands: it does not move" in said[-1]
