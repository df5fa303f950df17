"""The policy's end of the DDS link, over either binding. A process can open only one link."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.messages import MOTOR_JOINTS, MotorCommand, Remote, RobotState

LAST_COMMAND_S = 0.05
"""Commands leave from a timer, which needs a moment to get the last one out."""


class Link(Protocol):
    def read(self) -> tuple[RobotState, Remote]:
        """The last messages that arrived, however old; zeros before the first."""

    def write(self, command: MotorCommand) -> None: ...


def open_link(channel: Channel, transport: str) -> Link:
    if transport == "far":
        from rpl_sim2sim.transport.far import FarLink

        return FarLink(channel)
    try:
        from rpl_sim2sim.transport.sdk2py import Sdk2pyLink
    except ImportError as error:
        raise InputError(f"--transport sdk2py needs Unitree's unitree_sdk2py ({error})") from error
    return Sdk2pyLink(channel)


def check_command(command: MotorCommand) -> None:
    """The bindings check nothing: one would put whatever lies behind a short list on the wire."""
    if any(np.shape(field) != (len(MOTOR_JOINTS),) for field in command) or not np.isfinite(command).all():
        raise ValueError("a motor command needs a finite value for every motor")
