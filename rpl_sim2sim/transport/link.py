"""The policy's end of the link, over any transport. A process can open DDS only once."""

from __future__ import annotations

import time
from typing import NamedTuple, Protocol

import numpy as np

from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import Telemetry

LAST_COMMAND_S = 0.05
"""Commands leave from a timer, which needs a moment to get the last one out."""


class Link(Protocol):
    """What the policy process needs of a transport."""

    def read(self) -> tuple[RobotState, Remote]:
        """The last messages that arrived, however old; zeros before the first."""

    def read_telemetry(self) -> Telemetry:
        """What came with the state of the last `read`."""

    def hears_rival(self) -> bool:
        """Whether another process is sending commands. One call can miss it, so ask repeatedly."""

    def write(self, command: MotorCommand) -> None:
        """Send a command, and repeat it until the next. Locked joints get zeros."""


class Reading(NamedTuple):
    """All that a link tells at one moment."""

    state: RobotState
    remote: Remote
    telemetry: Telemetry
    hears_rival: bool


def take_reading(link: Link) -> Reading:
    """The last messages that arrived, however old."""
    return Reading(*link.read(), link.read_telemetry(), link.hears_rival())


def leave_damping(link: Link) -> None:
    """Send damping as the last command, and wait until it has left."""
    link.write(MotorCommand.damping())
    time.sleep(LAST_COMMAND_S)


def check_command(command: MotorCommand) -> None:
    """Raise ValueError unless every motor has finite values. A binding would send what lies behind a short list."""
    if any(np.shape(field) != (len(MOTOR_JOINTS),) for field in command) or not np.isfinite(command).all():
        raise ValueError("a motor command needs a finite value for every motor")
