"""Recordings of a run: a line of JSON, then one fixed-size record per control step, so a crash loses only the end."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.limits import check_description
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.state import FIELD_SIZES, RobotState

FORMAT_VERSION = 3
READABLE_VERSIONS = (1, 2, 3)
MODES = ("idle", "ramping", "running", "damping", "holding")
CAUTION_BYTES = 128
TELEMETRY_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("torque_nm", "casing_c", "winding_c", "voltage_v"), ("<f4", (len(MOTOR_JOINTS),))),
    "fault_bits": ("<f8", (len(MOTOR_JOINTS),)),
    "battery_percent": "<f4",
    "tick_s": "<f8",
}
"""The recorded fields of `Telemetry`, with their types."""


def record_type(description: PolicyDescription, version: int = FORMAT_VERSION) -> np.dtype:
    """The layout of one control step. `mode` is an index into MODES."""
    sizes = {**dict(zip(RobotState._fields, FIELD_SIZES)), **dict.fromkeys(MotorCommand._fields, len(MOTOR_JOINTS))}
    fields: list[Any] = [
        ("time_s", "<f8"),
        ("mode", "u1"),
        *((name, "<f4", (size,)) for name, size in sizes.items()),
        ("velocity_command", "<f4", (3,)),
        ("base_height_command_m", "<f4"),
        ("depth", "<f2", (len(description.cameras), *description.depth.input_size)),
    ]
    if version >= 2:
        fields += [
            ("walk_command", "?"),
            ("waist_command_rad", "<f4", (len(description.waist_joints),)),
            ("arm_command_rad", "<f4", (len(description.arm_joints),)),
            ("camera_is_dark", "?", (len(description.cameras),)),
            *TELEMETRY_FIELDS.items(),
        ]
    if version >= 3:
        fields.append(("caution", f"S{CAUTION_BYTES}"))
    return np.dtype(fields)


def robot_time_s(steps: np.ndarray) -> np.ndarray:
    """Each step's time by the robot's own clock, from the first step's `time_s`. Where there is none, by `time_s`."""
    if "tick_s" not in steps.dtype.names:
        return steps["time_s"]
    # Before its first message a link reports zero, and a robot that is restarted counts anew.
    ticked_s = np.diff(np.where(steps["tick_s"] > 0, steps["tick_s"], np.nan))
    passed_s = np.where(ticked_s >= 0, ticked_s, np.diff(steps["time_s"]))
    return np.cumsum([steps["time_s"][0], *passed_s])


def load_recording(path: str | Path) -> tuple[PolicyDescription, np.ndarray]:
    """The policy's description, and a structured array with a row per step. What was not sent or seen is NaN."""
    path = Path(path)
    with path.open("rb") as file:
        line = file.readline(1 << 20)
    try:
        header = json.loads(line)
        version = header["recording_version"]
        policy = header["policy"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: not a recording made by rpl-sim2sim policy --record") from None
    if version not in READABLE_VERSIONS:
        raise InputError(f"{path}: format version {version}; this release reads up to {FORMAT_VERSION}")
    try:
        description = PolicyDescription.from_json(policy)
        check_description(description)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    record = record_type(description, version)
    steps = (path.stat().st_size - len(line)) // record.itemsize
    if steps == 0:
        raise InputError(f"{path}: the recording has no steps")
    return description, np.memmap(path, record, "r", offset=len(line), shape=steps)
