"""Prints the manual's table of how each fault ends on the paper's stairs and stones, in simulated time."""

from __future__ import annotations

import argparse
from functools import partial
from typing import Any

from rpl_sim2sim import Conditions, Policy, Session
from rpl_sim2sim.course import Course, Flat, Stairs, Stones
from rpl_sim2sim.sim import Plan, score
from rpl_sim2sim.sim.plan import FAULT_KINDS
from rpl_sim2sim.sim.workers import usable_cores

COURSES = {
    "Stairs": Course(1.2, (Flat(2.0), Stairs(5, -0.2, 0.25), Flat(1.2), Stairs(5, 0.2, 0.25), Flat(4.0))),
    "Stones": Course(1.2, (Flat(2.0), Stones(4, 0.25, 0.6), Flat(4.0))),
}
NO_FAULT = "none"


def _cells(result: dict[str, Any]) -> list[str]:
    """The falls, and the median and worst time until the robot was told to stand or to damp."""
    if "fault" not in result:
        return [str(sum(failure["result"] == "fell" for failure in result["failures"])), ""]
    fault = result["fault"]
    reaction = "" if fault["worst_reaction_ms"] is None else "{median_reaction_ms}, {worst_reaction_ms}".format(**fault)
    return [str(fault["falls"]), reaction]


def main() -> None:
    kinds = (NO_FAULT, *FAULT_KINDS)
    parser = argparse.ArgumentParser(prog="python -m benchmarks.falls", description=__doc__)
    parser.add_argument("--policy", default="fast")
    parser.add_argument("--faults", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=usable_cores())
    options = parser.parse_args()

    has_one_camera = len(Policy(options.policy).cameras) == 1
    print("| `--fault` |", *(f"{name}: falls of {options.trials} | Median, worst (ms) |" for name in COURSES))
    print("|---" * (1 + 2 * len(COURSES)) + "|")
    for kind in options.faults:
        if kind == "other-camera-dark" and has_one_camera:
            continue
        plan = Plan(trials=options.trials, seed=options.seed, fault=None if kind == NO_FAULT else kind)
        cells = [kind if kind == NO_FAULT else f"`{kind}`"]
        for course in COURSES.values():
            cells += _cells(score(partial(Session, options.policy, course, Conditions()), plan, options.jobs))
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
