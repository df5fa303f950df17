"""What a set of trials is made of, and how one is scored."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Sequence

from rpl_sim2sim import Conditions, Policy, Session
from rpl_sim2sim.course import Course
from rpl_sim2sim.sim import Plan, score
from rpl_sim2sim.sim.conditions import CARTON_M

FIRST_SEED = 1000
"""Nothing is tuned on the seeds from here on."""
LOADED = Conditions(payload_kg=2.0)
WITH_CARTON = Conditions(payload_kg=4.0, carry_m=CARTON_M)


@dataclass(frozen=True)
class Run:
    """What one `rpl-sim2sim score` would do, apart from the policy and the direction."""

    course: Course | str
    plan: Plan
    conditions: Conditions = LOADED
    depth_delay_s: float = 0.0


def score_set(policy: Path, runs: Sequence[Run], direction: str, most_trials: int) -> dict[str, Any]:
    """Make a set's runs in one direction, and add up their results."""
    total: dict[str, Any] = {"trials": 0, "completed": 0, "safe": 0, "stopped": 0, "failures": [], "unsafe": []}
    for run in runs[:most_trials]:
        plan = replace(
            run.plan, direction=direction, trials=min(run.plan.trials, most_trials), seed=FIRST_SEED + run.plan.seed
        )
        result = score(partial(Session, Policy(policy, run.depth_delay_s), run.course, run.conditions), plan)
        for count in ("trials", "completed", "safe", "stopped"):
            total[count] += result[count]
        about: dict[str, Any] = {"seed": plan.seed}
        if plan.hold_stick_deg is not None and isinstance(run.course, Course):
            about.update(speed_m_s=plan.speed_m_s, angle_deg=plan.hold_stick_deg, obstacle=str(run.course.sections[1]))
            for trial in result["failures"]:
                trial["short_by_m"] = round(run.course.boundaries_m[1] - trial["progress_m"], 2)
        for listed in ("failures", "unsafe"):
            total[listed] += [{**about, **trial} for trial in result[listed]]
        if plan.gait:
            total["gait"] = result["gait"]
    return total
