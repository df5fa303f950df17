"""From random weights to a scored student, as a user runs it. Kernels should be cached by an earlier run."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.walking.runs import score_set
from benchmarks.walking.trials import SETS

PAPER = "`paper`, 2 kg"


def measure(name: str, preset: str, seeds: tuple[int, ...], *options: str, trials: int = 40) -> dict[str, Any]:
    """The slowest seed's wall clock for `rpl-train all`, and each student's completions of `paper`, each way."""
    minutes, completed = [], []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as run:
            started_s = time.monotonic()
            command = ["all", "--preset", preset, "--seed", str(seed), "--run", run, *options]
            subprocess.check_call([sys.executable, "-m", "rpl_training.cli", *command])
            minutes.append((time.monotonic() - started_s) / 60)
            student = Path(run, "student", "student.onnx")
            ways = (score_set(student, SETS[PAPER], way, trials) for way in ("forward", "backward"))
            completed.append([way["completed"] for way in ways])
    return {f"{name}_minutes": max(minutes), f"{name}_completed_of_{trials}": completed}
