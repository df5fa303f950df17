"""What a running controller tells other programs on its machine: a small file on its channel, renewed at each step."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.control.status import Status
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.transport.channel import CHANNELS, Channel

FILE_NAME = "report"
LIFETIME_S = 0.5
"""An older report is of a controller that has ended or hangs."""


class Report(NamedTuple):
    """The robot and its controller after a control step."""

    state: RobotState
    """The orientation, the gyro and the joints, as last received. They are zeros until the robot has been heard."""
    status: Status
    age_s: float


class Reporter:
    """The controller's end. Neither a slow reader nor a full disk can hold it up."""

    def __init__(self, channel: Channel) -> None:
        self._path = channel.path(FILE_NAME)
        self._partial = channel.path(f"{FILE_NAME}.partial")

    def publish(self, state: RobotState, status: Status) -> None:
        """Replace the report."""
        with suppress(OSError):
            self._partial.write_text(json.dumps([time.monotonic(), [values.tolist() for values in state], status]))
            self._partial.replace(self._path)

    def close(self) -> None:
        """Withdraw the report."""
        self._path.unlink(missing_ok=True)


def read_report(channel: Channel) -> Report | None:
    """The newest report, or None if no controller is running on the channel."""
    try:
        written_s, state, status = json.loads(channel.path(FILE_NAME).read_text())
    except FileNotFoundError:
        return None
    age_s = time.monotonic() - written_s
    return Report(RobotState(*map(np.array, state)), Status(*status), age_s) if 0 <= age_s < LIFETIME_S else None


def simulated_channels() -> list[Channel]:
    """The channels on loopback on which a controller is running. A real robot's is never among them."""
    names = {path.name for path in Channel().path(FILE_NAME).parent.iterdir()}
    channels = (Channel(number) for number in range(CHANNELS) if f"{number}-{FILE_NAME}" in names)
    return [channel for channel in channels if read_report(channel)]
