"""Writes the recordings that `rpl_sim2sim.policy.recording` defines."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from rpl_sim2sim.control.controller import Controller
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.recording import FORMAT_VERSION, MODES, record_type
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.state import RobotState


class Recorder:
    """Appends a record per control step to a new file."""

    def __init__(self, path: Path, description: PolicyDescription) -> None:
        try:
            self._file = path.open("xb")
        except FileExistsError:
            raise InputError(f"{path} exists already; a recording never replaces a file") from None
        header = {"recording_version": FORMAT_VERSION, "policy": description.to_json()}
        self._file.write(json.dumps(header).encode() + b"\n")
        self._record = np.zeros((), record_type(description))

    def add(self, time_s: float, state: RobotState, command: MotorCommand | None, controller: Controller) -> None:
        """Record the step in which `controller` was given `state` and answered with `command`."""
        intent = controller.policy.intent
        self._record[...] = (
            time_s,
            MODES.index(controller.mode.name.lower()),
            *state,
            *(command or [np.nan] * len(MotorCommand._fields)),
            intent.velocity,
            intent.base_height_m,
            _newest_images(controller.policy),
        )
        self._file.write(self._record.tobytes())

    def close(self) -> None:
        """Write what is still buffered."""
        self._file.close()


def _newest_images(policy: Policy) -> np.ndarray | float:
    """The newest scaled depth that the network sees, as [camera, row, column]. NaN where it sees none."""
    depth = policy.depth_input
    if depth is None:
        return np.nan
    return np.where(depth[:, 1] > 0, depth[:, 0], np.nan) if policy.description.memory_size else depth[:, 0]
