"""Runs a plan's trials, on several cores, and sums them up."""

from __future__ import annotations

from collections import deque
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any, Callable, ContextManager, Iterator, Sequence

from rpl_sim2sim.sim.faults import DAMPED, summarise_fault
from rpl_sim2sim.sim.gait import summarise_gait
from rpl_sim2sim.sim.plan import Plan
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.sim.trial import COMPLETED, FELL, STOPPED, Outcome, run_trial
from rpl_sim2sim.sim.workers import map_in_workers

FAILURE_HISTORY_S = 4.0

OpenSimulation = Callable[[], ContextManager[Simulation]]
FailureHandler = Callable[[Simulation, Outcome, Sequence[Snapshot]], None]


def score(
    open_simulation: OpenSimulation,
    plan: Plan,
    jobs: int = 1,
    report: Callable[[Outcome], None] = lambda _: None,
    on_failure: FailureHandler | None = None,
) -> dict[str, Any]:
    """Run the plan, and return the `summarise` of its trials. The result is the same for any number of jobs.

    Each job opens one simulation, as `functools.partial(Session, "fast", "paper")` does. `report` gets every outcome,
    in order. `on_failure` is called in the job, with a failed trial's last FAILURE_HISTORY_S of snapshots.
    """
    outcomes = []
    start_job = partial(_trial_runner, open_simulation, plan, on_failure)
    with map_in_workers(start_job, range(plan.trials), jobs) as results:
        for outcome in results:
            report(outcome)
            outcomes.append(outcome)
    if plan.fault is None:
        return summarise(outcomes)
    ends = [outcome.result for outcome in outcomes]
    reactions_s = [outcome.reaction_s for outcome in outcomes if outcome.reaction_s is not None]
    falls = ends.count(FELL) + ends.count(DAMPED)
    return {**summarise(outcomes), "fault": summarise_fault(plan.fault, ends, falls, reactions_s)}


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Plain data: `trials`, `completed`, `safe`, `stopped`, the `failures`, the `unsafe` trials, and any `gait`."""
    failures = [
        {name: value for name, value in vars(outcome).items() if name not in ("gait", "breaches", "reaction_s")}
        for outcome in outcomes
        if outcome.result != COMPLETED
    ]
    unsafe = [
        {"trial": outcome.trial, "breaches": [asdict(breach) for breach in outcome.breaches]}
        for outcome in outcomes
        if outcome.result == COMPLETED and outcome.breaches
    ]
    completed = len(outcomes) - len(failures)
    summary = {
        "trials": len(outcomes),
        "completed": completed,
        "safe": completed - len(unsafe),
        "stopped": sum(outcome.result == STOPPED for outcome in outcomes),
        "failures": failures,
        "unsafe": unsafe,
    }
    tallies = [outcome.gait for outcome in outcomes if outcome.gait is not None]
    return {**summary, "gait": summarise_gait(tallies)} if tallies else summary


@contextmanager
def _trial_runner(
    open_simulation: OpenSimulation, plan: Plan, on_failure: FailureHandler | None
) -> Iterator[Callable[[int], Outcome]]:
    with open_simulation() as simulation:
        history: deque[Snapshot] = deque(maxlen=round(FAILURE_HISTORY_S / simulation.description.control_period_s))
        if on_failure is not None:
            simulation.watchers.append(history.append)

        def run(index: int) -> Outcome:
            history.clear()
            outcome = run_trial(simulation, plan, index)
            if on_failure is not None and outcome.result != COMPLETED:
                on_failure(simulation, outcome, history)
            return outcome

        yield run
