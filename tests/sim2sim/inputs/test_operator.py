import numpy as np
import pytest

from rpl_sim2sim.inputs.operator import ARM_POSES_RAD, Input, Operator
from rpl_sim2sim.policy.command import Command, CommandShaper
from rpl_sim2sim.robot.remote import Button, Remote


@pytest.fixture
def operate(description):
    """One control step, from the operator's controls to what the network is told."""
    operator = Operator(description, say=lambda _: None)
    shaper = CommandShaper(description)
    return lambda controls, pressed=0: shaper.follow(operator.update(controls, pressed, objection=""))


def test_sticks_count_only_while_walking(operate):
    sticks = Input(Remote(0, 1.0, 0.5, -0.25))
    assert not operate(sticks).velocity.any()
    assert operate(sticks, Button.R2).velocity.tolist() == [0.5, -0.5, 0.25]


def test_the_stance_returns_to_neutral_for_walking(operate):
    for _ in range(100):
        intent = operate(Input(Remote(Button.DOWN | Button.LEFT | Button.R1)))
    assert (intent.base_height_m, *intent.waist_rad) == pytest.approx((0.45, 1.0, 0.0, 0.45))
    for step in range(100):
        intent = operate(Input(Remote(Button.DOWN)), Button.R2 * (step == 0))
    assert (intent.base_height_m, *intent.waist_rad) == pytest.approx((0.75, 0, 0, 0))


@pytest.mark.parametrize("button", ARM_POSES_RAD)
def test_arm_poses_are_symmetric(operate, button):
    for step in range(100):
        intent = operate(Input(), button * (step == 0))
    left, right = intent.arms_rad.reshape(2, 7)
    np.testing.assert_allclose(left * (1, -1, -1, 1, -1, 1, -1), right)
    assert left[3] == pytest.approx(ARM_POSES_RAD[button].get("elbow", 0.6))


def test_any_targets_give_smooth_commands_within_the_trained_ranges(operate, description):
    rng = np.random.default_rng(0)
    ranges = description.command_ranges
    low, high = np.transpose(list(ranges.values()))
    last = None
    for step in range(600):
        if step % 100 == 0:
            targets = dict(zip(ranges, rng.normal(0, 10, len(ranges))))
        intent = operate(Input(targets=targets), Button.R2 * (step % 150 == 0))
        values = np.hstack([intent.velocity, intent.base_height_m, intent.waist_rad, intent.arms_rad])
        assert ((low - 1e-9 <= values) & (values <= high + 1e-9)).all()
        assert last is None or np.abs(values - last)[3:].max() < 0.025
        last = values


def test_a_programs_command_stands_while_there_is_an_objection(description):
    said = []
    operator = Operator(description, said.append)
    controls = Input(command=Command((0.5, 0, 0), arms_rad={"left_elbow_joint": 0.1}))
    assert operator.update(controls, 0, objection="") == controls.command
    assert operator.update(controls, 0, objection="it is dark") == Command(arms_rad={"left_elbow_joint": 0.1})
    assert said == ["walking", "standing: it is dark"]
