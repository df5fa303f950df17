"""What the robot reports besides the state that the policy reads."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.robot.motors import MOTOR_JOINTS

_NOT_GIVEN = np.full(len(MOTOR_JOINTS), math.nan, np.float32)
_NOT_GIVEN.flags.writeable = False


class Telemetry(NamedTuple):
    """Per-motor arrays are in Unitree's motor order. A number that the transport does not give is NaN."""

    torque_nm: np.ndarray = _NOT_GIVEN
    """Each motor's own estimate."""
    casing_c: np.ndarray = _NOT_GIVEN
    winding_c: np.ndarray = _NOT_GIVEN
    voltage_v: np.ndarray = _NOT_GIVEN
    fault_bits: np.ndarray = _NOT_GIVEN
    """Unitree's `motorstate`, which is 0 for a sound motor. Its 32 bits need float64."""
    battery_percent: float = math.nan
    tick_s: float = math.nan
    """The robot's own clock."""
    mode_machine: int | None = None
    """Unitree's number for the variant of the robot."""
    remote_bytes: bytes = b""
    """The 40 bytes of the state that hold the remote, or none."""


NO_TELEMETRY = Telemetry()
