"""A small process that owns the DDS link in real time, and damps the robot if the policy process hangs or dies.

The binding repeats the last command for as long as its process lives, and the robot obeys it at full gain. A thread
could not be relied on to stop that: it may never get the interpreter's lock, and it dies with its process. In turn the
policy process keeps a spare link, through which it damps the robot if the guard hangs or dies.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.transport.bindings import open_link
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.link import Reading, leave_damping, take_reading

SILENCE_S = 0.16
"""The last stiff command is held for this long while either process pauses."""
CLOSING_S = 0.5


class GuardedLink:
    """The policy's link in real time. Its messages go through the guard process, which this starts."""

    def __init__(self, channel: Channel, transport: str) -> None:
        self.tripped = False
        """As of the last read: the guard has stepped in, and refuses stiff commands until it is sent damping."""
        self._last_command: MotorCommand | None = None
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
        self._spare = open_link(channel, transport)

    def read(self) -> Reading:
        """The last messages that arrived, however old. This also updates `tripped`."""
        reading, self.tripped = self._ask(None)
        return reading

    def write(self, command: MotorCommand) -> None:
        """Send a command. After a stiff one, the next must follow within SILENCE_S."""
        self._last_command = command
        self._ask(command)

    def _ask(self, request: object) -> Any:
        is_stiff = self._last_command is not None and self._last_command.is_stiff
        with suppress(EOFError, ConnectionError):
            self._pipe.send(request)
            if self._pipe.poll(SILENCE_S if is_stiff else None):
                return self._pipe.recv()
        self._process.kill()
        raise LinkError("the guard process has ended or hung")

    def close(self) -> None:
        """End the guard. A robot that was started is left damping, by the guard or else through the spare link."""
        self._pipe.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(CLOSING_S)
        self._process.kill()
        if self._process.wait() != 0 and self._last_command is not None:
            # The link learns the robot's variant from a state.
            self._spare.read()
            leave_damping(self._spare)


def _serve(pipe: Connection) -> None:
    try:
        link = open_link(*pipe.recv())
    except (InputError, LinkError) as error:
        pipe.send(error)
        return
    # A binding that prints to a stopped terminal would hold up the commands.
    for descriptor in (sys.stdout.fileno(), sys.stderr.fileno()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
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
                started = True
                link.write(command)
                stiff = command.is_stiff
                tripped = False
                written_s = time.monotonic()
            pipe.send((take_reading(link), tripped) if command is None else None)
    finally:
        if started:
            leave_damping(link)


if __name__ == "__main__":
    # A signal to every process, as at shutdown, must still end in damping.
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(stop, signal.default_int_handler)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        _serve(Connection(int(sys.argv[1])))
