import numpy as np
import pytest

from benchmarks.rig.virtual_pad import VirtualPad
from rpl_sim2sim.assets import STUDENT
from rpl_sim2sim.inputs import controls
from rpl_sim2sim.inputs.keyboard import Keyboard
from rpl_sim2sim.inputs.operator import ARM_POSES_RAD, Input, Operator
from rpl_sim2sim.inputs.pad import Pad
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.robot.remote import Button, Remote
from rpl_sim2sim.teleop import Teleop
from rpl_sim2sim.transport.channel import claim_free_channel

DESCRIPTION = Network(STUDENT).description


@pytest.fixture
def operator():
    return Operator(DESCRIPTION, say=lambda _: None)


def settled(pad):
    return [pad.read() for _ in range(3)][-1]


@pytest.mark.parametrize("shift", [0, 2, 5])
def test_pads_that_number_their_controls_differently_agree(shift):
    pad = Pad()
    assert settled(pad) == Remote() and not pad.is_connected
    virtual = VirtualPad(shift)
    try:
        virtual.set("leftx", 0.1)
        assert settled(pad) == Remote() and pad.is_connected
        for control, value in {"lefty": -1, "rightx": 0.575, "righttrigger": 1, "back": 1, "dpleft": 1, "y": 1}.items():
            virtual.set(control, value)
        buttons = Button.R2 | Button.SELECT | Button.LEFT | Button.Y
        assert settled(pad) == pytest.approx(Remote(int(buttons), 0.0, 1.0, 0.5), abs=1e-3)
    finally:
        virtual.unplug()
    assert pad.read() == Remote() and not pad.is_connected


def test_what_is_held_while_a_pad_connects_is_ignored():
    pad, virtual = Pad(), VirtualPad()
    try:
        virtual.set("start", 1)
        assert settled(pad) == Remote()
        virtual.set("start", 0)
        settled(pad)
        virtual.set("start", 1)
        assert settled(pad) == Remote(Button.START)
    finally:
        virtual.unplug()


def test_keyboard_speeds_stay_while_walking_and_are_forgotten_after():
    keyboard = Keyboard()
    assert keyboard.read("ww", walking=False) == Remote()
    assert keyboard.read("w" * 15 + "sae", walking=True) == pytest.approx(Remote(0, -0.1, 1.0, 0.1))
    assert keyboard.read("", walking=True).left_y == 1.0
    keyboard.read("", walking=False)
    assert keyboard.read("", walking=True) == Remote()


def test_a_remote_that_has_died_mid_stride_is_dropped(monkeypatch):
    channel, claim = claim_free_channel()
    with claim:
        merged, held = controls.Controls(channel, say=lambda _: None), Remote(0, 0.0, 0.5, 0.0)
        assert merged.read(held, walking=True) == Input(held)
        monkeypatch.setattr(controls, "FROZEN_REMOTE_S", 0.0)
        dropped = merged.read(held, walking=True)
        merged.close()
    assert dropped.remote == Remote() and "remote has not changed" in dropped.lost


def test_sticks_count_only_while_walking(operator):
    sticks = Input(Remote(0, 1.0, 0.5, -0.25))
    operator.update(sticks, 0, "")
    assert not operator.intent.velocity.any()
    operator.update(sticks, Button.R2, "")
    assert operator.intent.velocity.tolist() == [0.5, -0.5, 0.25]


def test_the_stance_returns_to_neutral_for_walking(operator):
    for _ in range(100):
        operator.update(Input(Remote(Button.DOWN | Button.LEFT | Button.R1)), 0, "")
    assert (operator.intent.base_height_m, *operator.intent.waist_rad) == pytest.approx((0.45, 1.0, 0.0, 0.45))
    for step in range(100):
        operator.update(Input(Remote(Button.DOWN)), Button.R2 * (step == 0), "")
    assert (operator.intent.base_height_m, *operator.intent.waist_rad) == pytest.approx((0.75, 0, 0, 0))


@pytest.mark.parametrize("button", ARM_POSES_RAD)
def test_arm_poses_are_symmetric(operator, button):
    for step in range(100):
        operator.update(Input(), button * (step == 0), "")
    left, right = operator.intent.arms_rad.reshape(2, 7)
    np.testing.assert_allclose(left * (1, -1, -1, 1, -1, 1, -1), right)
    assert left[3] == pytest.approx(ARM_POSES_RAD[button].get("elbow", 0.6))


def test_any_targets_give_smooth_commands_within_the_trained_ranges(operator):
    rng, ranges = np.random.default_rng(0), DESCRIPTION.command_ranges
    (low, high), last = np.transpose(list(ranges.values())), None
    for step in range(600):
        if step % 100 == 0:
            targets = dict(zip(ranges, rng.normal(0, 10, len(ranges))))
        operator.update(Input(targets=targets), Button.R2 * (step % 150 == 0), "")
        intent = operator.intent
        values = np.hstack([intent.velocity, intent.base_height_m, intent.waist_rad, intent.arms_rad])
        assert ((low - 1e-9 <= values) & (values <= high + 1e-9)).all()
        assert last is None or np.abs(values - last)[3:].max() < 0.025
        last = values


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_hand_reaches_poses_that_the_arm_can_take(side):
    teleop, poser, rng = Teleop(), Teleop(), np.random.default_rng(0)
    names = [name for name in DESCRIPTION.arm_joints if name.startswith(side)]
    for _ in range(20):
        for name in names:
            poser._data.joint(name).qpos = rng.uniform(*teleop.ranges[name])
        position_m = -poser._palm_error(side, (0, 0, 0), None)[:3]
        reach = teleop.reach(side, position_m, poser._data.body(f"{side}_wrist_yaw_link").xquat)
        assert reach.position_error_m < 0.01 and reach.orientation_error_rad < 0.05
    far = teleop.reach(side, (2.0, 0, 0))
    assert far.position_error_m > 1.4
    assert all(teleop.ranges[name][0] <= angle <= teleop.ranges[name][1] for name, angle in far.arms_rad.items())


@pytest.mark.parametrize(
    ("targets", "cause"),
    [
        ({"velocity": (1, 0)}, "three values"),
        ({"base_height_m": np.nan}, "nan"),
        ({"arms_rad": {"elbow": 0}}, "arm joint"),
    ],
)
def test_bad_targets_are_refused_by_cause(targets, cause):
    with pytest.raises(ValueError, match=cause):
        Teleop().send(**targets)
