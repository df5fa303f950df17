"""Writes the recordings that `rpl_sim2sim.policy.recording` defines, without ever holding up the control loop."""

from __future__ import annotations

import json
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Callable

import numpy as np

from rpl_sim2sim.control.controller import Controller
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.recording import FORMAT_VERSION, MODES, TELEMETRY_FIELDS, record_type
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.state import RobotState

MAX_BACKLOG_BYTES = 128 << 20
"""How much may wait for a slow disk, which is some minutes of steps."""


class Recorder:
    """Appends a record per control step to a new file. If the disk fails, the recording ends and keeps what it has."""

    def __init__(self, path: Path, description: PolicyDescription, say: Callable[[str], None] | None = None) -> None:
        """`say` is told at once if the recording ends early. Without it, `close` raises InputError."""
        try:
            self._file = path.open("xb")
        except FileExistsError:
            raise InputError(f"{path} exists already; a recording never replaces a file") from None
        self._path = path
        self._say = say
        self._record = np.zeros((), record_type(description))
        self._backlog: SimpleQueue[bytes] = SimpleQueue()
        self._written_steps = 0
        self._failure = ""
        self._has_ended = False
        header = {"recording_version": FORMAT_VERSION, "policy": description.to_json()}
        if not self._write(json.dumps(header).encode() + b"\n"):
            self._close_file()
            raise InputError(f"{path}: {self._failure}")
        self._writer = threading.Thread(target=self._write_backlog, daemon=True)
        self._writer.start()

    def add(self, time_s: float, state: RobotState, command: MotorCommand | None, controller: Controller) -> None:
        """Record the step in which `controller` was given `state` and answered with `command`. Never waits."""
        if self._backlog.qsize() * self._record.itemsize > MAX_BACKLOG_BYTES:
            self._failure = self._failure or "the disk does not keep up"
        if self._failure:
            self._announce_end()
            return
        policy = controller.policy
        intent = policy.intent
        camera_faults = policy.camera_faults
        self._record[...] = (
            time_s,
            MODES.index(controller.mode.name.lower()),
            *state,
            *(command or [np.nan] * len(MotorCommand._fields)),
            intent.velocity,
            intent.base_height_m,
            policy.seen_depth,
            intent.walking,
            intent.waist_rad,
            intent.arms_rad,
            [camera.name in camera_faults for camera in policy.cameras],
            *(getattr(controller.telemetry, name) for name in TELEMETRY_FIELDS),
            (policy.depth_fault or policy.caution).encode(),
        )
        self._backlog.put(self._record.tobytes())

    def close(self) -> None:
        """Write what is still waiting."""
        self._backlog.put(b"")
        self._writer.join()
        self._close_file()
        if self._failure and self._say is None:
            raise InputError(self._end_notice)
        if self._failure:
            self._announce_end()

    @property
    def _end_notice(self) -> str:
        return f"{self._path}: the recording ended early: {self._failure}"

    def _announce_end(self) -> None:
        if self._say is not None and not self._has_ended:
            self._say(self._end_notice)
        self._has_ended = True

    def _write_backlog(self) -> None:
        while (record := self._backlog.get()) and self._write(record):
            self._written_steps += 1

    def _write(self, content: bytes) -> bool:
        try:
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            self._failure = error.strerror or str(error)
            return False
        return True

    def _close_file(self) -> None:
        """A file without a step is removed, so that its name is free for the next attempt."""
        # Closing tries a failed write again.
        with suppress(OSError):
            self._file.close()
        if not self._written_steps:
            self._path.unlink(missing_ok=True)
