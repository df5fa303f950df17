"""A link between a simulator and a policy through shared memory. It needs no DDS binding, and reaches no real robot."""

from __future__ import annotations

import os
import time
import zlib
from pathlib import Path

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import NO_TELEMETRY, Telemetry
from rpl_sim2sim.robot.variants import MODELLED_VARIANT
from rpl_sim2sim.robot.waist import without_locked
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.link import check_command

_MOTORS = len(MOTOR_JOINTS)
_CRC_BYTES = 4
_MOTOR_TELEMETRY = ("torque_nm", "casing_c", "winding_c", "voltage_v", "fault_bits")
# Whatever the controller acts on is float32, as on the robot's wire.
_STATE = [
    *((name, "f4", size) for name, size in zip(RobotState._fields, (4, 3, _MOTORS, _MOTORS))),
    ("buttons", "u2"),
    ("sticks", "f4", 3),
    ("motor_telemetry", "f8", (len(_MOTOR_TELEMETRY), _MOTORS)),
    ("battery_percent", "f8"),
    ("tick_s", "f8"),
    ("mode_machine", "u1"),
]
_COMMAND = [("command", "f4", (len(MotorCommand._fields), _MOTORS)), ("process_id", "i8")]


class _Topic:
    """The newest message of one kind. A checksum stands in for a lock, so that a stopped process holds up no other."""

    def __init__(self, path: Path, fields: list) -> None:
        path.touch()
        self._file = path.open("r+b", buffering=0)
        self._layout = np.dtype([("sent_ns", "i8"), *fields])
        self._opened_ns = time.monotonic_ns()
        self._newest = np.zeros(1, self._layout)[0]

    def send(self, *values: object) -> None:
        body = np.array((time.monotonic_ns(), *values), self._layout).tobytes()
        os.pwrite(self._file.fileno(), _checksum(body) + body, 0)

    def read(self) -> np.void:
        """The last message that was sent since this was opened and that arrived whole; zeros before the first."""
        packet = os.pread(self._file.fileno(), _CRC_BYTES + self._layout.itemsize, 0)
        body = packet[_CRC_BYTES:]
        if packet[:_CRC_BYTES] == _checksum(body):
            message = np.frombuffer(body, self._layout)[0]
            if message["sent_ns"] >= self._opened_ns:
                self._newest = message
        return self._newest


class MemoryLink:
    """Has both ends: the policy reads state and writes commands, and the sim does the reverse."""

    def __init__(self, channel: Channel) -> None:
        if channel.is_real:
            raise InputError("a real robot needs DDS: --transport far or sdk2py, on Linux with Python 3.8 to 3.12")
        self._states = _Topic(channel.path("state"), _STATE)
        self._commands = _Topic(channel.path("command"), _COMMAND)
        self._state = self._states.read()
        self._last_heard_ns = 0

    def read(self) -> tuple[RobotState, Remote]:
        """The last message that arrived, however old; zeros before the first."""
        message = self._state = self._states.read()
        state = RobotState(*(message[name].copy() for name in RobotState._fields))
        return state, Remote(int(message["buttons"]), *message["sticks"].tolist())

    def read_telemetry(self) -> Telemetry:
        """What came with the state of the last `read`."""
        message = self._state
        return NO_TELEMETRY._replace(
            **dict(zip(_MOTOR_TELEMETRY, message["motor_telemetry"].copy())),
            battery_percent=float(message["battery_percent"]),
            tick_s=float(message["tick_s"]),
            mode_machine=int(message["mode_machine"]),
        )

    def hears_rival(self) -> bool:
        """Whether the last command is another process's, and was sent since the last call."""
        message = self._commands.read()
        is_new = message["sent_ns"] != self._last_heard_ns
        self._last_heard_ns = int(message["sent_ns"])
        return bool(is_new and message["process_id"] != os.getpid())

    def write(self, command: MotorCommand) -> None:
        """Send a command, which stays until the next."""
        check_command(command)
        self._commands.send(without_locked(command, int(self._states.read()["mode_machine"])), os.getpid())

    def publish(self, state: RobotState, remote: Remote, time_s: float, telemetry: Telemetry = NO_TELEMETRY) -> None:
        """Send what a robot would: its state, its remote and its telemetry."""
        of_motors = [getattr(telemetry, name) for name in _MOTOR_TELEMETRY]
        variant = MODELLED_VARIANT if telemetry.mode_machine is None else telemetry.mode_machine
        self._states.send(*state, remote.buttons, remote[1:], of_motors, telemetry.battery_percent, time_s, variant)

    def read_command(self) -> MotorCommand:
        """The last command that anyone sent; zeros before the first."""
        return MotorCommand(*self._commands.read()["command"].copy())


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CRC_BYTES, "little")
