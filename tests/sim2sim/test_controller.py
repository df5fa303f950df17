from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.walking.tracking import Subject
from rpl_sim2sim.assets import POLICIES, STUDENT
from rpl_sim2sim.control.controller import Controller, Mode
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.remote import Button, Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.transport.link import check_command

DESCRIPTION = Network(STUDENT).description
STATE = RobotState(np.array([1.0, 0, 0, 0]), np.zeros(3), np.linspace(-0.5, 0.5, 29), np.zeros(29))
NOTHING = RobotState(np.zeros(4), np.zeros(3), np.zeros(29), np.zeros(29))
START = Input(Remote(Button.START))


def controller_for(description=DESCRIPTION, act=lambda inputs: np.zeros(29), depth_m=1.0):
    network = SimpleNamespace(description=description, act=act)
    return Controller(network, lambda: np.full(description.depth_shape, depth_m, np.float32), say=lambda _: None)


def test_gains_and_targets_ramp_from_the_present_pose():
    controller = controller_for()
    assert controller.step(STATE, Input()) is None
    targets_rad, kp, _ = np.stack([controller.step(STATE, START) for _ in range(55)], axis=1)
    assert np.abs(np.diff(targets_rad, axis=0, prepend=STATE.joint_position_rad[None])).max() < 0.025
    assert kp[0].max() <= 3 and np.diff(kp, axis=0).max() <= 3.001
    np.testing.assert_allclose(targets_rad[-1], [joint.default_rad for joint in DESCRIPTION.joints])
    assert controller.mode is Mode.RUNNING


@pytest.mark.parametrize("before", [[], [(NOTHING, Input())], [(NOTHING, START)]])
def test_a_start_button_that_is_already_down_starts_nothing(before):
    controller = controller_for()
    assert all(controller.step(*step) is None for step in [*before, *[(STATE, START)] * 5])


@pytest.mark.parametrize("depth_m", [0.0, np.nan])
def test_it_does_not_start_without_depth(depth_m):
    controller = controller_for(depth_m=depth_m)
    assert [controller.step(STATE, controls) for controls in (Input(), START)] == [None, None]


def test_joints_are_matched_by_name_in_any_order():
    order = np.random.default_rng(0).permutation(29)
    joints = tuple(replace(DESCRIPTION.joints[motor], kp=100.0 + motor, kd=1.0 + motor) for motor in order)
    seen = []
    controller = controller_for(replace(DESCRIPTION, joints=joints), lambda inputs: seen.append(inputs) or order / 10)
    command = [controller.step(STATE, START if step else Input()) for step in range(60)][-1]
    default_rad = np.array([joint.default_rad for joint in DESCRIPTION.joints])
    assert [joint.name for joint in DESCRIPTION.joints] == list(MOTOR_JOINTS)
    np.testing.assert_allclose(
        command, [default_rad + 0.25 * np.arange(29) / 10, 100 + np.arange(29), 1 + np.arange(29)]
    )
    np.testing.assert_allclose(seen[-1][0][-87:-58], 2 * (STATE.joint_position_rad - default_rad)[order])


@pytest.mark.parametrize("target_rad", [np.zeros(12), np.full(29, np.nan)])
def test_a_short_or_nan_command_never_reaches_the_wire(target_rad):
    with pytest.raises(ValueError, match="every motor"):
        check_command(MotorCommand.damping()._replace(target_rad=target_rad))


@pytest.mark.parametrize("name", POLICIES)
def test_a_shipped_student_stays_where_it_stands(name):
    # A shuffle can take 10 s to build up.
    feet_m = Subject(POLICIES[name]).follow(16.0)["feet_m"]
    assert np.linalg.norm(feet_m - feet_m[0], axis=2).max() < 0.02
