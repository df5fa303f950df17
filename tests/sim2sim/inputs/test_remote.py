import struct

import pytest

from rpl_sim2sim.inputs.remote import RemoteReader
from rpl_sim2sim.robot import Button, Remote

SILENT = bytes(40)


def state_bytes(buttons=0, lx=0.0, rx=0.0, ry=0.0, ly=0.0):
    return b"\x55\x51" + struct.pack("<H5f", buttons, lx, rx, ry, 0.0, ly) + bytes(16)


def losses(messages):
    """`messages` are the topic's and the state's bytes, one pair a second."""
    reader = RemoteReader()
    return {second: loss for second, pair in enumerate(messages) if (loss := reader.read(second, *pair)[1])}


def test_the_states_bytes_take_the_place_of_the_topic():
    remote, _ = RemoteReader().read(0, Remote(Button.A), state_bytes(0x220, lx=0.25, rx=-0.5, ry=0.75, ly=1.0))
    assert remote == Remote(Button.L2 | Button.B, left_x=0.25, left_y=1.0, right_x=-0.5)


def test_a_drifting_stick_counts_as_centred():
    assert RemoteReader().read(0, Remote(0, 0.03, -0.05, 0.06), b"") == (Remote(), "")
    assert RemoteReader().read(0, Remote(0, 0.03, 0.5, 0.06), b"") == (Remote(0, 0.03, 0.5, 0.0), "")


@pytest.mark.parametrize(
    ("messages", "lost_at_s"),
    [
        ([(Remote(left_y=0.5), b"")] * 20, [3]),
        ([(Remote(left_y=1.0), b"")] * 20, [16]),
        ([(Remote(), b"")] * 20, []),
        ([(Remote(), state_bytes(ly=float("nan")))] * 2, [0]),
        ([(Remote(), SILENT)] * 20, []),
        ([(Remote(), state_bytes(ly=0.5))] * 20, []),
        ([(Remote(), state_bytes(ly=0.5)), *[(Remote(), SILENT)] * 9], [1]),
        ([(Remote(), state_bytes()), *[(Remote(), SILENT)] * 9], [4]),
    ],
)
def test_a_lost_remote_is_reported_once(messages, lost_at_s):
    assert list(losses(messages)) == lost_at_s


@pytest.mark.parametrize("left_y", [0.0, 0.5])
def test_a_button_that_is_held_throughout_is_never_pressed_anew(left_y):
    reader = RemoteReader()
    messages = [Remote(Button.START, left_y=left_y)] * 5 + [Remote(Button.START, left_y=0.3)]
    assert all(reader.read(second, message, b"")[0].buttons == Button.START for second, message in enumerate(messages))
