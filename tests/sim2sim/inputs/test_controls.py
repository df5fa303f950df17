from contextlib import closing

import pytest

from rpl_sim2sim.inputs import controls
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.robot.remote import Button, Remote


def test_a_remote_that_has_died_mid_stride_is_dropped(monkeypatch, channel):
    held = Remote(0, 0.0, 0.5, 0.0)
    with closing(controls.Controls(channel, say=lambda _: None)) as merged:
        assert merged.read(held, keys=[], walking=True) == Input(held)
        monkeypatch.setattr(controls, "FROZEN_REMOTE_S", 0.0)
        dropped = merged.read(held, keys=[], walking=True)
    assert dropped.remote == Remote() and "remote has not changed" in dropped.lost


def test_devices_add_up_and_need_no_channel():
    merged = controls.Controls(None, say=lambda _: None).read(Remote(Button.A, 0.0, 0.5, 0.0), "wr", walking=True)
    assert merged.remote == pytest.approx(Remote(int(Button.A | Button.R2), 0.0, 0.6, 0.0))
