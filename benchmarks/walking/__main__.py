"""Scores a student on every set of trials, measures its tracking, and prints the results page's tables.

Each result is saved as it arrives, so repeating an interrupted command goes on from there.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, Iterable

from rpl_sim2sim.arguments import number, run_command
from rpl_sim2sim.assets import policy_path
from rpl_sim2sim.errors import InputError

# As in rpl-sim2sim, and before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
from benchmarks.walking import tracking
from benchmarks.walking.trials import SETS, Run
from rpl_sim2sim.course.steering import FACING_RAD

TRACKING = "tracking"


def score(policy: Path, runs: list[Run], direction: str, most_trials: int) -> dict[str, Any]:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for course, options, trials in runs[:most_trials]:
            if "\n" in course:
                Path(folder, "course.toml").write_text(course)
                course = f"{folder}/course.toml"
            chosen = ["--policy", str(policy), "--course", course, "--direction", direction, *options.split()]
            command = [sys.executable, "-m", "rpl_sim2sim", "score", *chosen, f"--trials={min(trials, most_trials)}"]
            finished = subprocess.run([*command, "--json"], capture_output=True, text=True)
            if finished.returncode:
                raise InputError(finished.stderr.strip())
            results.append(json.loads(finished.stdout))
    return {
        **{key: sum(result[key] for result in results) for key in ("trials", "completed")},
        "failures": [{"seed": result["seed"], **failure} for result in results for failure in result["failures"]],
        **({"gait": results[0]["gait"]} if "gait" in results[0] else {}),
    }


def table(*rows: Iterable[Any]) -> str:
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body, ""])


def tables(results: dict[str, Any], directions: list[str]) -> str:
    keys = {name: [f"{name}, {direction}" for direction in directions] for name in SETS}
    whole = {name: [results[key] for key in row] for name, row in keys.items() if set(row) <= set(results)}
    counts = ((name, *(f"{way['completed']} of {way['trials']}" for way in ways)) for name, ways in whole.items())
    heads = [direction.capitalize() for direction in directions]
    parts = [table(("Trials", *heads), *counts)]
    for name, ways in whole.items():
        if "gait" in ways[0]:
            measures = ((f"`{key}`", *(way["gait"][key] for way in ways)) for key in ways[0]["gait"])
            parts.append(table((f"Gait on {name}", *heads), *measures))
    if TRACKING in results:
        parts.append(table(("Error", "Worst"), *((name, f"{value:.3f}") for name, value in results[TRACKING].items())))
    return "\n".join(parts)


def measure(options: argparse.Namespace) -> None:
    settings = {"policy_sha256": hashlib.sha256(options.policy.read_bytes()).hexdigest(), "trials": options.trials}
    results = json.loads(options.output.read_text()) if options.output.exists() else settings
    if any(results.get(key) != value for key, value in settings.items()):
        raise InputError(f"{options.output} is of another policy or --trials; name another --output")
    jobs: dict[str, Any] = {TRACKING: (tracking.measure, options.policy)}
    for name, runs in SETS.items():
        for direction in options.directions:
            jobs[f"{name}, {direction}"] = (score, options.policy, runs, direction, options.trials)
    wanted = [name for name in jobs if name not in results and any(word in name for word in options.only)]
    threads = ThreadPoolExecutor(options.jobs)
    names = {threads.submit(*jobs[name]): name for name in wanted}
    try:
        for future in as_completed(names):
            results[names[future]] = future.result()
            options.output.write_text(json.dumps(results, indent=1) + "\n")
            print(f"Done: {names[future]}", file=sys.stderr)
    finally:
        for future in names:
            future.cancel()
    print(tables(results, options.directions))


parser = argparse.ArgumentParser(prog="python -m benchmarks.walking", description=__doc__)
parser.add_argument("--policy", type=policy_path, default="fast", help="fast (the default), omni or an ONNX file")
parser.add_argument("--directions", nargs="+", choices=FACING_RAD, default=["forward", "backward"])
parser.add_argument("--output", type=Path, default=Path("walking.json"), help="default %(default)s")
parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="the sets whose names hold one of these")
parser.add_argument("--trials", type=number(int, 1), default=40, help="at most this many per set and direction")
parser.add_argument("--jobs", type=number(int, 1), default=len(os.sched_getaffinity(0)), help="default: one per core")
sys.exit(run_command(parser, measure, None))
