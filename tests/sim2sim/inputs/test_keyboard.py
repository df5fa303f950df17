import pytest

from rpl_sim2sim.inputs.keyboard import Keyboard
from rpl_sim2sim.robot.remote import Button, Remote


def test_keyboard_speeds_stay_while_walking_and_are_forgotten_after():
    keyboard = Keyboard()
    assert keyboard.read("ww", walking=False) == Remote()
    assert keyboard.read("w" * 15 + "sae", walking=True) == pytest.approx(Remote(0, -0.1, 1.0, 0.1))
    assert keyboard.read("", walking=True).left_y == 1.0
    keyboard.read("", walking=False)
    assert keyboard.read("", walking=True) == Remote()


def test_leaning_one_way_and_then_the_other_is_not_the_stop_chord():
    assert Keyboard().read("fb", walking=False).buttons == Button.L1
