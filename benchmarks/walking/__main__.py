"""Scores a student on every set of trials, measures its tracking, and prints the results page's tables.

Each result is saved as it arrives, so repeating an interrupted command goes on from there.
"""

from __future__ import annotations

import hashlib
import json
import operator
import os
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Callable, Literal, Tuple

import tyro

# As in rpl-sim2sim, and before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
from benchmarks.walking import tracking
from benchmarks.walking.runs import score_set
from benchmarks.walking.tables import EXTREMES, TRACKING, tables
from benchmarks.walking.trials import SETS
from rpl_sim2sim import InputError, Policy
from rpl_sim2sim.errors import exit_status, require_within
from rpl_sim2sim.sim.workers import map_in_workers, usable_cores

PROGRAM = "python -m benchmarks.walking"


@dataclass(frozen=True)
class Options:
    policy: str = "fast"
    """fast, omni, head or an ONNX file."""
    directions: Tuple[Literal["forward", "backward", "left", "right"], ...] = ("forward", "backward")
    output: Path = Path("walking.json")
    only: Tuple[str, ...] = ("",)
    """Score only the sets whose names hold one of these words."""
    trials: int = 40
    """At most this many per set and direction."""
    jobs: int = usable_cores()
    """How many sets are scored at once."""


def measure(options: Options) -> None:
    """Add what is missing to the output file, and print its tables."""
    require_within("--trials", options.trials, 1)
    opened = Policy(options.policy)
    policy = opened.path
    cameras = [camera.name for camera in opened.cameras]
    settings = {"policy_sha256": hashlib.sha256(policy.read_bytes()).hexdigest(), "trials": options.trials}
    results = json.loads(options.output.read_text()) if options.output.exists() else settings
    if any(results.get(key) != value for key, value in settings.items()):
        raise InputError(f"{options.output} is of another policy or --trials; name another --output")

    tasks: dict[str, Callable[[], Any]] = {TRACKING: partial(tracking.measure, policy)}
    tasks[EXTREMES] = partial(tracking.measure_extremes, policy)
    for name, runs in SETS.items():
        if runs[0].conditions.dark not in (None, *cameras):
            continue
        for direction in options.directions:
            tasks[f"{name}, {direction}"] = partial(score_set, policy, runs, direction, options.trials)
    chosen = [name for name in tasks if any(word in name for word in options.only)]
    if not chosen:
        raise InputError(f"--only matches none of: {'; '.join([TRACKING, EXTREMES, *SETS])}")
    missing = {name: tasks[name] for name in chosen if name not in results}
    start_job: Any = partial(nullcontext, operator.call)
    with map_in_workers(start_job, list(missing.values()), options.jobs) as arriving:
        for name, result in zip(missing, arriving):
            results[name] = result
            options.output.write_text(json.dumps(results, indent=1) + "\n")
            print(f"Done: {name}", file=sys.stderr)
    print(tables(results, options.directions))


sys.exit(exit_status(PROGRAM, lambda: measure(tyro.cli(Options, prog=PROGRAM, description=__doc__))))
