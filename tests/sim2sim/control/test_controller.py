import numpy as np
import pytest

from rpl_sim2sim import Policy, RobotState
from rpl_sim2sim.control import Controller, Mode
from rpl_sim2sim.inputs import Input
from rpl_sim2sim.robot import Button, Remote

NOTHING = RobotState(np.zeros(4), np.zeros(3), np.zeros(29), np.zeros(29))
START = Input(Remote(Button.START))


@pytest.fixture
def said():
    return []


@pytest.fixture
def controller(network, said):
    return Controller(Policy(), said.append)


@pytest.fixture
def step(controller, upright, description):
    def step(controls, state=upright, depth_m=1.0):
        return controller.step(state, np.full(description.depth_shape, depth_m, np.float32), controls)

    return step


def start(step):
    for controls in [Input(), *[START] * 50]:
        step(controls)


def test_gains_and_targets_ramp_from_the_present_pose(controller, step, upright, description):
    assert step(Input()) is None
    targets_rad, kp, _ = np.stack([step(START) for _ in range(55)], axis=1)
    assert np.abs(np.diff(targets_rad, axis=0, prepend=upright.joint_position_rad[None])).max() < 0.025
    assert kp[0].max() <= 3 and np.diff(kp, axis=0).max() <= 3.001
    np.testing.assert_allclose(targets_rad[-1], [joint.default_rad for joint in description.joints])
    assert controller.mode is Mode.RUNNING


@pytest.mark.parametrize("before", [[], [Input()], [START]])
def test_a_start_button_that_is_already_down_starts_nothing(step, before):
    assert all(step(controls, NOTHING) is None for controls in before)
    assert all(step(START) is None for _ in range(5))


@pytest.mark.parametrize("depth_m", [0.0, np.nan])
def test_it_does_not_start_without_depth(step, said, depth_m):
    assert [step(controls, depth_m=depth_m) for controls in (Input(), START)] == [None, None]
    assert said == ["not starting: depth frames are empty"]


def test_lost_depth_stands_the_robot_at_full_gain(controller, step, said):
    start(step)
    step(Input(Remote(Button.R2)))
    for _ in range(60):
        command = step(Input(Remote(left_y=0.5)), depth_m=0.0)
    assert command.is_stiff and not controller.policy.intent.walking
    assert said[-1] == "standing: depth frames are empty"


def test_a_run_after_damping_remembers_nothing_of_the_one_before(controller, step, network, said):
    network.action = np.ones(29)
    start(step)
    step(Input())
    for _ in range(10):
        step(Input(Remote(Button.R2 | Button.B, left_y=0.5)))
    network.action = np.full(29, np.nan)
    assert not step(Input()).is_stiff and said[-1] == "damping: the network's output is not finite"
    start(step)
    step(Input())
    np.testing.assert_array_equal(network.inputs[-1]["proprioception"], network.inputs[0]["proprioception"])
