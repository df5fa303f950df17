"""Recordings of a run: a line of JSON, then one fixed-size record per control step, so a crash loses only the end."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.state import FIELD_SIZES, RobotState

FORMAT_VERSION = 1
MODES = ("idle", "ramping", "running", "damping", "holding")


def record_type(description: PolicyDescription) -> np.dtype:
    """The layout of one control step. `mode` is an index into MODES."""
    sizes = {**dict(zip(RobotState._fields, FIELD_SIZES)), **dict.fromkeys(MotorCommand._fields, len(MOTOR_JOINTS))}
    return np.dtype(
        [
            ("time_s", "<f8"),
            ("mode", "u1"),
            *((name, "<f4", (size,)) for name, size in sizes.items()),
            ("velocity_command", "<f4", (3,)),
            ("base_height_command_m", "<f4"),
            ("depth", "<f2", (len(description.cameras), *description.depth.input_size)),
        ]
    )


def load_recording(path: str | Path) -> tuple[PolicyDescription, np.ndarray]:
    """The policy's description, and a structured array with a row per step. What was not sent or seen is NaN."""
    path = Path(path)
    with path.open("rb") as file:
        line = file.readline(1 << 20)
    try:
        header = json.loads(line)
        version = header["recording_version"]
        policy = header["policy"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: not a recording made by rpl-sim2sim policy --record") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: format version {version}; this release reads {FORMAT_VERSION}")
    description = PolicyDescription.from_json(policy)
    record = record_type(description)
    steps = (path.stat().st_size - len(line)) // record.itemsize
    if steps == 0:
        raise InputError(f"{path}: the recording has no steps")
    return description, np.memmap(path, record, "r", offset=len(line), shape=steps)
