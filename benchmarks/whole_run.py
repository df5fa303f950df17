"""From random weights to a scored student, as a user runs it. Kernels should be cached by an earlier run."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from benchmarks.cpu import TRAIN, wall_time_s
from benchmarks.walking.runs import score_set
from benchmarks.walking.trials import SETS

PAPER = "`paper`, 2 kg"
TRIALS = 40


def measure(name: str, preset: str, seeds: tuple[int, ...]) -> dict[str, Any]:
    """The slowest seed's wall clock for `rpl-train all`, and each student's completions of `paper`, each way."""
    minutes, completed = [], []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as run:
            duration_s, _ = wall_time_s(TRAIN, "all", "--preset", preset, "--seed", seed, "--run", run)
            minutes.append(duration_s / 60)
            student = Path(run, "student", "student.onnx")
            ways = (score_set(student, SETS[PAPER], way, TRIALS) for way in ("forward", "backward"))
            completed.append([way["completed"] for way in ways])
    return {f"{name}_minutes": max(minutes), f"{name}_completed_of_{TRIALS}": completed}
