"""A lockstep simulation that starts its own policy process."""

from __future__ import annotations

import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator

from rpl_sim2sim.course.course import Course
from rpl_sim2sim.errors import LinkError
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.sim.conditions import NOMINAL, Conditions
from rpl_sim2sim.sim.linked import LockstepSimulation
from rpl_sim2sim.transport.channel import claim_free_channel
from rpl_sim2sim.user_code import IMPORTED_FILES


@contextmanager
def open_two_process(
    policy: str | Path, course: Course, conditions: Conditions = NOMINAL, depth_delay_s: float = 0.0
) -> Iterator[LockstepSimulation]:
    """What a `Session` is, but with the controller behind the default transport, on a free channel."""
    opened = Policy(policy, depth_delay_s)
    channel, claim = claim_free_channel()
    with claim, ExitStack() as stack:
        simulation = stack.enter_context(LockstepSimulation(opened.description, course, conditions, channel))
        options = [
            f"--channel={channel.number}",
            f"--policy={opened.path.absolute()}",
            f"--depth-delay={depth_delay_s}",
            *(f"--import-file={path}" for path in IMPORTED_FILES.values()),
        ]
        process = subprocess.Popen(
            [sys.executable, "-m", "rpl_sim2sim", "policy", "--lockstep", "--unattended", *options],
            stdout=subprocess.DEVNULL,
            # In a session of its own, the terminal's Ctrl-C does not reach it.
            start_new_session=True,
        )
        # Once they are connected it ends by itself when the simulation does. Until then it has to be killed.
        with ExitStack() as until_connected:
            until_connected.callback(process.wait)
            until_connected.callback(process.kill)
            simulation.await_policy(lambda: _require_running(process))
            until_connected.pop_all()
        stack.callback(process.wait)
        stack.callback(simulation.close)
        yield simulation


def _require_running(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        raise LinkError(f"the policy process ended with status {process.returncode}")
