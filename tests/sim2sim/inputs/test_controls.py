import pytest

from rpl_sim2sim.inputs import controls
from rpl_sim2sim.robot.remote import Button, Remote


def test_devices_add_up_and_need_no_channel():
    merged = controls.Controls(None, say=lambda _: None).read(Remote(Button.A, 0.0, 0.5, 0.0), "wr", walking=True)
    assert merged.remote == pytest.approx(Remote(int(Button.A | Button.R2), 0.0, 0.6, 0.0))
