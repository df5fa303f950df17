"""Recordings of a run: a line of JSON, then one fixed-size record per control step, so a crash loses only the end."""

from __future__ import annotations

import json
import time
from pathlib import Path

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.controller import Controller, Mode
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.transport.messages import MOTOR_JOINTS, MotorCommand, RobotState

FORMAT_VERSION = 1
MODES = list(Mode)


def _record_type(description: PolicyDescription) -> np.dtype:
    motors = len(MOTOR_JOINTS)
    sizes = {**dict(zip(RobotState._fields, (4, 3, motors, motors))), **dict.fromkeys(MotorCommand._fields, motors)}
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


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already; a recording never replaces a file")


class Recorder:
    def __init__(self, path: Path, description: PolicyDescription) -> None:
        refuse_existing(path)
        self._file = path.open("xb")
        header = {"recording_version": FORMAT_VERSION, "policy": description.to_json()}
        self._file.write(json.dumps(header).encode() + b"\n")
        self._record = np.zeros((), _record_type(description))
        self._started_s = time.monotonic()

    def add(self, state: RobotState, command: MotorCommand | None, controller: Controller) -> None:
        intent, depth = controller.operator.intent, controller.depth
        self._record[...] = (
            time.monotonic() - self._started_s,
            MODES.index(controller.mode),
            *state,
            *(command or [np.nan] * len(MotorCommand._fields)),
            intent.velocity,
            intent.base_height_m,
            np.nan if depth.is_empty else depth.frames[:, 0],
        )
        self._file.write(self._record.tobytes())

    def close(self) -> None:
        self._file.close()


def load_recording(path: Path) -> tuple[PolicyDescription, np.ndarray]:
    """The policy's description, and a structured array with a row per step. What was not sent or seen is NaN."""
    with path.open("rb") as file:
        line = file.readline(1 << 20)
    try:
        header = json.loads(line)
        version, policy = header["recording_version"], header["policy"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: not a recording made by rpl-sim2sim policy --record") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: format version {version}; this release reads {FORMAT_VERSION}")
    description = PolicyDescription.from_json(policy)
    record_type = _record_type(description)
    steps = (path.stat().st_size - len(line)) // record_type.itemsize
    if steps == 0:
        raise InputError(f"{path}: the recording has no steps")
    return description, np.memmap(path, record_type, "r", offset=len(line), shape=steps)
