"""Measures the chosen parts and writes them into results.json, keeping what is there of the others."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path
from typing import Any

from benchmarks import gpu, safety

RESULTS = Path(__file__).with_name("results.json")
PARTS = ("gpu", "warm-start", "cold-start", "quick", "all", "cpu", "plot", "damping", "soak")


def recorded() -> dict[str, Any]:
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def record(**values: Any) -> None:
    """After every measurement, so that an interrupted run loses none."""
    text = json.dumps({**recorded(), **values})
    RESULTS.write_text(json.dumps(json.loads(text, parse_float=lambda x: float(f"{float(x):.4g}")), indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--peer-python", default="", help="an interpreter with mjlab 1.6.1; without it, mjlab is not measured"
    )
    parser.add_argument("--cases", default="", metavar="REGEX", help="only the GPU cases whose names match")
    parser.add_argument("--jobs", type=int, default=1, help="GPU cases that start up at once; each is timed alone")
    options = parser.parse_args()

    if "gpu" in options.only:
        cases, card = {}, gpu.query_card("name")
        earlier = recorded()["gpu_cases"] if recorded().get("gpu") == card else {}
        for name, result in gpu.measure_cases(options.cases, options.peer_python, options.jobs):
            print(name, result or "failed", flush=True)
            cases[name] = result
            # A ratio is always of two cases of one run.
            record(**gpu.headlines(cases), gpu=card, gpu_cases={**earlier, **cases})
    for start in ("warm", "cold"):
        if f"{start}-start" in options.only:
            record(**{f"{start}_start_s": gpu.measure_start_s(cold=start == "cold")})
    # As in rpl-sim2sim, and before NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name, preset, seeds in (("quick", "quick", (1, 2)), ("all", "fast", (1,))):
        if name in options.only:
            from benchmarks import whole_run

            record(**whole_run.measure(name, preset, seeds))
    if "cpu" in options.only:
        from benchmarks import cpu

        record(**cpu.measure())
    if "plot" in options.only:
        from benchmarks import plot

        plot.draw(recorded())
    if "damping" in options.only:
        record(**safety.measure_damping())
    if "soak" in options.only:
        record(**safety.soak())
    print(RESULTS.read_text())


main()
