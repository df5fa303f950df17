import pytest
from support import NEEDS_PYGAME

from benchmarks.rig.virtual_pad import VirtualPad
from rpl_sim2sim.inputs.pad import Pad
from rpl_sim2sim.robot.remote import Button, Remote

pytestmark = NEEDS_PYGAME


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
        virtual.set("lefttrigger", 1)
        buttons = Button.L2 | Button.R2 | Button.SELECT | Button.LEFT | Button.Y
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
