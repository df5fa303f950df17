"""How soon damping follows each fault, and how the two processes fare over a long walk. Both run in real time."""

from __future__ import annotations

import random
import re
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.rig.faults import FAULTS
from benchmarks.rig.processes import Rig

REPEATS = 5
SOAK_MINUTES = 30
OPEN_GROUND = 'width = 20\nsection = [{kind = "flat", length = 20}, {kind = "flat", length = 1}]'


def measure_damping() -> dict[str, Any]:
    """From causing the fault until a third process sees the damping command on DDS; the worst of several."""
    worst_ms = dict.fromkeys(FAULTS, 0.0)
    for name, fault in [*FAULTS.items()] * REPEATS:
        with closing(Rig()) as rig:
            rig.launch_sim()
            rig.launch_policy()
            rig.listen()
            rig.start()
            rig.wire.expect("stiff")
            # Anywhere within a control period.
            time.sleep(random.uniform(0.1, 0.2))
            caused_s = time.monotonic()
            fault.cause(rig)
            worst_ms[name] = max(worst_ms[name], 1e3 * (rig.wire.expect("damping") - caused_s))
    return {"damping_after_ms": worst_ms}


def _resident_mb(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def soak() -> dict[str, Any]:
    """The robot walks in circles, driven from the keyboard. Memory is read once a minute."""
    with closing(Rig()) as rig, tempfile.NamedTemporaryFile("w", suffix=".toml") as course:
        print(OPEN_GROUND, file=course, flush=True)
        rig.launch_sim("--course", course.name, "--payload", 2)
        rig.launch_policy()
        rig.walk()
        rig.policy.type("w" * 4 + "q" * 5)
        pids = {"sim": rig.sim.popen.pid, "policy": rig.policy.popen.pid, "guard": rig.guard_pid}
        said = len(rig.policy.lines)
        memory_mb: dict[str, list[float]] = {name: [] for name in pids}
        for _ in range(SOAK_MINUTES):
            time.sleep(60)
            for name, pid in pids.items():
                memory_mb[name].append(_resident_mb(pid))
            print({name: values[-1] for name, values in memory_mb.items()}, rig.policy.lines[said:], flush=True)
        interruptions = rig.policy.lines[said:]
        rig.policy.type("\x03")
        rig.policy.expect("stopped")
        (lateness,) = (line for line in rig.policy.lines if "woke late" in line)
    return {
        "soak": {
            "minutes": SOAK_MINUTES,
            "interruptions": interruptions,
            "resident_mb_first_and_last_minute": {name: [mb[0], mb[-1]] for name, mb in memory_mb.items()},
            "late_ms": dict(zip(("median", "p99", "worst"), map(float, re.findall(r"([\d.]+) ms", lateness)))),
        }
    }
