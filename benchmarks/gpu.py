"""Runs the GPU cases, each in a process of its own, and derives the headline ratios."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Iterator

from benchmarks import PREFIX

DEFAULT_ROBOTS = 8192
SIZES = (DEFAULT_ROBOTS, 1024, 4096, 32768)
CASES = (
    *(f"training expert {robots}" for robots in SIZES),
    f"training lanes {DEFAULT_ROBOTS}",
    *(f"training student {robots} 2" for robots in SIZES),
    f"training student {DEFAULT_ROBOTS} 4",
    *(f"training transformer {robots} 2" for robots in SIZES),
    *(f"training transformer 1024 {cameras}" for cameras in (1, 4)),
    *(f"depth 1024 {meshes}" for meshes in ("full", "light")),
    *(f"stereo_depth {robots}" for robots in (1024, DEFAULT_ROBOTS)),
    # Its best size: with 32768 robots, mjlab does not fit in an H200's memory.
    "mjlab_peer 16384",
)
CACHE_VARIABLES = ("WARP_CACHE_PATH", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")


def query_card(field: str) -> str:
    command = ["nvidia-smi", "--id=0", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    return subprocess.check_output(command, text=True).strip()


class Case:
    """A module of this package with its arguments, started at once and timed on demand."""

    def __init__(self, name: str, python: str = sys.executable, **variables: str) -> None:
        self.name = name
        module, *arguments = name.split()
        self._process = subprocess.Popen(
            [python, "-m", f"benchmarks.{module}", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, **variables},
        )

    def receive(self) -> dict[str, Any] | None:
        """None if the process has failed; it has then said why on standard error."""
        lines = (line for line in self._process.stdout or () if line.startswith(PREFIX))
        return next((json.loads(line[len(PREFIX) :]) for line in lines), None)

    def measure(self) -> dict[str, Any] | None:
        if self._process.poll() is not None:
            return None
        print(file=self._process.stdin, flush=True)
        result = self.receive()
        # What the card gets back is all that the process held, its CUDA context and graphs included.
        held_mib = int(query_card("memory.used"))
        self.stop()
        return result and {**result, "gpu_memory_gb": (held_mib - int(query_card("memory.used"))) * 2**20 / 1e9}

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def measure_cases(pattern: str, peer_python: str, jobs: int) -> Iterator[tuple[str, dict[str, Any] | None]]:
    pythons = {name: peer_python if name.startswith("mjlab") else sys.executable for name in CASES}
    names = [name for name in CASES if re.search(pattern, name) and pythons[name]]
    for first in range(0, len(names), jobs):
        batch = [Case(name, pythons[name]) for name in names[first : first + jobs]]
        with ThreadPoolExecutor(jobs) as threads:
            ready = [message is not None for message in threads.map(Case.receive, batch)]
        for case, is_ready in zip(batch, ready):
            yield case.name, case.measure() if is_ready else None


def measure_start_s(cold: bool) -> float | None:
    """From launching expert training to the end of its first iteration."""
    with tempfile.TemporaryDirectory() as folder:
        started_s = time.monotonic()
        caches = {name: f"{folder}/{name}" for name in CACHE_VARIABLES if cold}
        case = Case(f"training expert {DEFAULT_ROBOTS}", **caches)
        duration_s = None if case.receive() is None else time.monotonic() - started_s
        case.stop()
    return duration_s


def headlines(cases: dict[str, Any]) -> dict[str, float]:
    found = {}
    expert, student = cases.get(f"training expert {DEFAULT_ROBOTS}"), cases.get(f"training student {DEFAULT_ROBOTS} 2")
    peers = [result["steps_per_s"] for name, result in cases.items() if name.startswith("mjlab") and result]
    for name, ours in (("expert", expert), ("lanes_expert", cases.get(f"training lanes {DEFAULT_ROBOTS}"))):
        if ours and peers:
            found[f"{name}_vs_mjlab"] = ours["steps_per_s"] / max(peers)
    if student:
        found["student_steps_per_s"] = student["steps_per_s"]
    if depth := cases.get("depth 1024 full"):
        found.update(
            {f"depth_vs_{peer}": depth[f"{peer}_ms"] / depth["ours_ms"] for peer in ("mujoco_warp", "paper_method")}
        )
    if stereo := cases.get(f"stereo_depth {DEFAULT_ROBOTS}"):
        found["stereo_depth_vs_mujoco_warp"] = stereo["mujoco_warp_ms"] / stereo["ours_ms"]
    return found
