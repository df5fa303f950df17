"""Writes a recording of a run."""

from __future__ import annotations

import json
import time
from pathlib import Path

import numpy as np

from rpl_sim2sim.control.controller import Controller
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.recording import FORMAT_VERSION, MODES, record_type
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.state import RobotState


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already; a recording never replaces a file")


class Recorder:
    def __init__(self, path: Path, description: PolicyDescription) -> None:
        refuse_existing(path)
        self._file = path.open("xb")
        header = {"recording_version": FORMAT_VERSION, "policy": description.to_json()}
        self._file.write(json.dumps(header).encode() + b"\n")
        self._record = np.zeros((), record_type(description))
        self._started_s = time.monotonic()

    def add(self, state: RobotState, command: MotorCommand | None, controller: Controller) -> None:
        intent, depth = controller.operator.intent, controller.depth
        self._record[...] = (
            time.monotonic() - self._started_s,
            MODES.index(controller.mode.name.lower()),
            *state,
            *(command or [np.nan] * len(MotorCommand._fields)),
            intent.velocity,
            intent.base_height_m,
            np.nan if depth.is_empty else depth.frames[:, 0],
        )
        self._file.write(self._record.tobytes())

    def close(self) -> None:
        self._file.close()
