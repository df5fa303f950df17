"""Runs the autopilot's trials for a command, and prints how they went."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from typing import Any, Callable

from rpl_sim2sim.cli.options import TrialOptions, WorldOptions
from rpl_sim2sim.cli.voice import voice
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.sim.cautions import CautionLog
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.driver import stops_m
from rpl_sim2sim.sim.safety import Breach
from rpl_sim2sim.sim.scoring import FailureHandler, OpenSimulation, score
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.sim.trial import COMPLETED, FELL, Outcome, trained_speed_m_s

MEASURE_TEXTS = {
    "foot_force_n": "a foot force of {:.0f} N",
    "pelvis_tilt_deg": "a pelvis tilt of {:.1f} degrees",
    "wall_push_n": "a push on a wall of {:.0f} N",
    "overspeed_m_s": "{:.2f} m/s over the command",
}


class Trials:
    """Making one checks the options, so that bad ones are refused before anything is opened or written."""

    def __init__(self, world: WorldOptions, options: TrialOptions, policy: Policy, course: Course) -> None:
        self.plan = options.plan(world.direction)
        self.make_room: Callable[[], None] = lambda: None
        """Called before each line is printed, to clear a progress bar."""
        self._world = world
        self._options = options
        self._depth_delay_s = policy.depth_delay_s
        stops_m(course, self.plan)
        fastest_m_s = trained_speed_m_s(policy.description, world.direction)
        if options.speed > fastest_m_s:
            limit = f"{fastest_m_s:g} m/s, the most that the policy was trained for in this direction"
            voice("warning")(f"--speed {options.speed:g} will be limited to {limit}")

    def run(
        self,
        open_simulation: OpenSimulation,
        conditions: Conditions,
        jobs: int = 1,
        on_failure: FailureHandler | None = None,
    ) -> None:
        """Print a line after each trial, and then the result."""
        result = score(open_simulation, self.plan, jobs, self._report, on_failure)
        if self._options.json:
            print(json.dumps({**result, **self._asked(), **asdict(conditions)}))
            return
        for name, value in result.get("gait", {}).items():
            print(f"{name}: {value}")
        task = f"{self._world.course}, {self.plan.direction}, {conditions.payload_kg:g} kg"
        stopped = f"; {result['stopped']} stopped untouched" if result["stopped"] else ""
        print(f"Completed {result['completed']} of {result['trials']}: {task}; {result['safe']} safe{stopped}")
        if fault := result.get("fault"):
            ends = ", ".join(f"{count} {end}" for end, count in fault["results"].items())
            line = f"After {fault['kind']}, {fault['falls']} of {result['trials']} went down: {ends}"
            if fault["worst_reaction_ms"] is not None:
                line += "; told to stand or damp after {median_reaction_ms} ms, at worst {worst_reaction_ms}".format(
                    **fault
                )
            print(line)

    def tell_cautions(self, simulation: Simulation) -> None:
        """From now on, print the controller's reason for slowing or standing whenever it has a new one."""
        log = CautionLog(simulation.description.control_period_s)

        def tell(snapshot: Snapshot) -> None:
            said = log.present
            log.add(None if snapshot.is_hanging else snapshot.status)
            if log.present not in ("", said):
                self.make_room()
                voice("policy")(log.present)

        simulation.watchers.append(tell)

    def _report(self, outcome: Outcome) -> None:
        line = f"Trial {outcome.trial}: {outcome.result} {_where(outcome)}, after {outcome.time_s:.1f} s"
        if outcome.result == COMPLETED and outcome.breaches:
            line += f"; unsafe: {'; '.join(map(_describe, outcome.breaches))}"
        elif outcome.result not in (COMPLETED, FELL) and outcome.caution:
            line += f"; {outcome.caution}"
        self.make_room()
        print(line, file=sys.stderr if self._options.json else sys.stdout, flush=True)

    def _asked(self) -> dict[str, Any]:
        return {
            "course": self._world.course,
            "route": self._world.route,
            "direction": self.plan.direction,
            "speed": self.plan.speed_m_s,
            "stop": self.plan.stop_s,
            "stop_on": self.plan.stop_on,
            "stop_by": self.plan.stop_by,
            "turn_round": self.plan.turn_round,
            "hold_stick": self.plan.hold_stick_deg,
            "seed": self.plan.seed,
            "depth_delay": self._depth_delay_s,
        }


def _where(event: Outcome | Breach) -> str:
    return f"in section {event.section} ({event.kind}) at {event.progress_m:.1f} m"


def _describe(breach: Breach) -> str:
    return f"{MEASURE_TEXTS[breach.measure].format(breach.value)} {_where(breach)}"
