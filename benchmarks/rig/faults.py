"""The faults that must end in damping, and what the policy says of each."""

from __future__ import annotations

import os
import signal
from typing import Callable, NamedTuple

from benchmarks.rig.processes import Rig


class Fault(NamedTuple):
    cause: Callable[[Rig], None]
    message: str
    """Empty where the process cannot say anything."""


FAULTS = {
    "sim frozen": Fault(lambda rig: rig.sim.popen.send_signal(signal.SIGSTOP), "no state is arriving"),
    "sim killed": Fault(lambda rig: rig.sim.popen.kill(), "no state is arriving"),
    "NaN in the state": Fault(lambda rig: rig.sim.order("nan-state"), "state is not valid"),
    "NaN from the network": Fault(lambda rig: rig.policy.order("nan-action"), "output is not finite"),
    "fall": Fault(lambda rig: rig.sim.order("fall"), "has fallen"),
    "damping key": Fault(lambda rig: rig.policy.type("x"), "operator asked"),
    "Ctrl-C": Fault(lambda rig: rig.policy.type("\x03"), "stopped"),
    "SIGTERM": Fault(lambda rig: rig.policy.popen.terminate(), "stopped"),
    "exception": Fault(lambda rig: rig.policy.order("exception"), "RuntimeError: injected"),
    "Python hangs": Fault(lambda rig: rig.policy.order("hang"), "control loop stalled"),
    "policy killed": Fault(lambda rig: rig.policy.popen.kill(), ""),
    "guard hung up on": Fault(lambda rig: os.kill(rig.guard_pid, signal.SIGHUP), "guard process has ended"),
    "guard killed": Fault(lambda rig: os.kill(rig.guard_pid, signal.SIGKILL), "guard process has ended"),
}
