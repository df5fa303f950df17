"""A small process that owns the DDS link in real time, and damps the robot if the policy process hangs or dies.

The binding repeats the last command for as long as its process lives, and the robot obeys it at full gain. A thread
could not be relied on to stop that: it may never get the interpreter's lock, and it dies with its process.
"""

from __future__ import annotations

import signal
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import NO_TELEMETRY
from rpl_sim2sim.transport.bindings import open_link
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.link import LAST_COMMAND_S

SILENCE_S = 0.07


class GuardedLink:
    """A `Link` whose messages go through the guard process, which this starts."""

    def __init__(self, channel: Channel, transport: str) -> None:
        self.tripped = False
        """As of the last read: the guard has stepped in, and refuses stiff commands until it is sent damping."""
        self.telemetry = NO_TELEMETRY
        self._pipe, far_end = Pipe()
        with far_end:
            # In a session of its own, Ctrl-C and Ctrl-Z do not reach it.
            command = [sys.executable, "-m", __name__, str(far_end.fileno())]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[far_end.fileno()], start_new_session=True
            )
        problem = self._ask((channel, transport))
        if problem is not None:
            raise problem

    def read(self) -> tuple[RobotState, Remote]:
        """The last messages that arrived, however old. This also updates `tripped`."""
        state, remote, self.telemetry, self.tripped = self._ask(None)
        return state, remote

    def write(self, command: MotorCommand) -> None:
        """Send a command. After a stiff one, the next must follow within SILENCE_S."""
        self._ask(command)

    def _ask(self, request: object) -> Any:
        try:
            self._pipe.send(request)
            return self._pipe.recv()
        except (EOFError, ConnectionError) as error:
            raise LinkError("the guard process has ended, and with it all commands") from error

    def close(self) -> None:
        """End the guard, which leaves a started robot damping."""
        self._pipe.close()
        self._process.wait()


def _serve(pipe: Connection) -> None:
    try:
        link = open_link(*pipe.recv())
    except (InputError, LinkError) as error:
        pipe.send(error)
        return
    pipe.send(None)
    started = False
    stiff = False
    tripped = False
    written_s = 0.0
    try:
        while True:
            if stiff and not pipe.poll(max(written_s + SILENCE_S - time.monotonic(), 0)):
                link.write(MotorCommand.damping())
                stiff = False
                tripped = True
            command = pipe.recv()
            if command is not None and not (tripped and command.is_stiff):
                link.write(command)
                started = True
                stiff = command.is_stiff
                tripped = False
                written_s = time.monotonic()
            pipe.send((*link.read(), link.read_telemetry(), tripped) if command is None else None)
    finally:
        if started:
            link.write(MotorCommand.damping())
            time.sleep(LAST_COMMAND_S)


if __name__ == "__main__":
    # A SIGTERM to every process, as at shutdown, must still end in damping.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        _serve(Connection(int(sys.argv[1])))
