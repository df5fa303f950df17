"""The processes of a rig, each with a terminal of its own, on a private loopback channel."""

from __future__ import annotations

import fcntl
import os
import queue
import random
import signal
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.transport.bindings import DEFAULT_TRANSPORT
from rpl_sim2sim.transport.channel import Channel

PATIENCE_S = 30.0
RETRY_S = 0.2
CHANNELS = range(50, 100)


def _take_terminal() -> None:
    """Make standard input the controlling terminal. Its hang-up counts, even if the rig itself runs under nohup."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Process:
    """A module of this package, running. `lines` is all that it has printed."""

    def __init__(self, module: str, *arguments: Any, terminal: bool = True, display: str | None = None) -> None:
        orders, self._orders = os.pipe()
        self._keyboard, device = os.openpty()
        environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
        environment.update(OPENBLAS_NUM_THREADS="1", **({"DISPLAY": display} if display else {}))
        self.popen = subprocess.Popen(
            [
                sys.executable,
                "-m",
                f"benchmarks.rig.{module}",
                *map(str, [orders] * (module == "injector") + [*arguments]),
            ],
            stdin=device if terminal else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=Path(__file__).parents[2],
            env=environment,
            pass_fds=[orders],
            start_new_session=True,
            preexec_fn=_take_terminal if terminal else None,
        )
        os.close(orders)
        os.close(device)
        self.lines: list[str] = []
        self._unread: queue.Queue[tuple[float, str]] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self.popen.stdout or ():
            self.lines.append(line.rstrip())
            self._unread.put((time.monotonic(), line))

    def expect(self, text: str, patience_s: float = PATIENCE_S) -> float:
        """Skips to the next line with this text, and returns when it was printed."""
        deadline_s = time.monotonic() + patience_s
        while True:
            try:
                time_s, line = self._unread.get(timeout=max(deadline_s - time.monotonic(), 0))
            except queue.Empty:
                raise TimeoutError(f"no {text!r} after:\n" + "\n".join(self.lines[-20:])) from None
            if text in line:
                return time_s

    def type(self, keys: str) -> None:
        """Type into its terminal."""
        os.write(self._keyboard, keys.encode())

    def press_until(self, key: str, text: str) -> None:
        """As an operator would: a key that comes before the policy's first step rightly counts for nothing."""
        for _ in range(round(PATIENCE_S / RETRY_S)):
            self.type(key)
            with suppress(TimeoutError):
                self.expect(text, RETRY_S)
                return
        self.expect(text, 0)

    def order(self, order: str) -> None:
        """Give the injector an order."""
        os.write(self._orders, f"{order}\n".encode())

    def close(self) -> None:
        self.popen.kill()
        self.popen.wait()
        os.close(self._keyboard)
        os.close(self._orders)


class Rig:
    """A free channel, and the processes that are launched on it."""

    def __init__(self, transport: str = DEFAULT_TRANSPORT) -> None:
        self._transport = transport
        self.processes: list[Process] = []
        # In a random order, so that the last damping commands of the rig before are unlikely to be heard.
        for self.channel in map(Channel, random.sample(CHANNELS, len(CHANNELS))):
            try:
                self._claim = self.channel.claim("rig")
                return
            except InputError:
                continue
        raise InputError("no channel is free for a rig")

    def launch(self, command: str, *arguments: Any, **options: Any) -> Process:
        """Start a command of rpl-sim2sim on this channel."""
        self.processes.append(Process("injector", command, "--channel", self.channel.number, *arguments, **options))
        return self.processes[-1]

    def launch_sim(self, *arguments: Any, **options: Any) -> Process:
        """Start the sim, and wait until it is ready. Its sensors are ideal, so that the only faults are the rig's."""
        self.sim = self.launch("sim", "--sensors", "ideal", *arguments, **options)
        self.sim.expect("releases the band")
        return self.sim

    def launch_policy(self, *arguments: Any, **options: Any) -> Process:
        """Start the policy, and wait until it is ready."""
        self.policy = self.launch("policy", "--transport", self._transport, *arguments, **options)
        self.policy.expect("Nothing is sent")
        return self.policy

    def listen(self) -> Process:
        """Start `wire`, which reports what a robot on this channel would be told."""
        self.wire = Process("listener", self.channel.number, terminal=False)
        self.processes.append(self.wire)
        self.wire.expect("")
        return self.wire

    @property
    def guard_pid(self) -> int:
        policy = self.policy.popen.pid
        return int(Path(f"/proc/{policy}/task/{policy}/children").read_text())

    def start(self) -> None:
        """Press Start, and wait until the policy runs."""
        self.policy.press_until("g", "policy: running")

    def walk(self) -> None:
        """Take the robot from hanging to walking on the spot."""
        self.start()
        self.sim.type("9")
        self.sim.expect("released")
        self.policy.type("r")
        self.policy.expect("walking")

    def close(self) -> None:
        for process in self.processes:
            process.close()
        self._claim.close()
