"""Runs the autopilot's trials for a command, and prints how they went."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from typing import Any

from rpl_sim2sim.cli.options import TrialOptions, WorldOptions
from rpl_sim2sim.cli.voice import voice
from rpl_sim2sim.course.sections import Course
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.scoring import FailureHandler, OpenSimulation, score
from rpl_sim2sim.sim.trial import Outcome, stops_x_m, trained_speed_m_s


class Trials:
    """Making one checks the options, so that bad ones are refused before anything is opened or written."""

    def __init__(self, world: WorldOptions, options: TrialOptions, policy: Policy, course: Course) -> None:
        self.plan = options.plan(world.direction)
        self._world = world
        self._options = options
        self._depth_delay_s = policy.depth_delay_s
        stops_x_m(course, self.plan.stop_s)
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
        print(f"Completed {result['completed']} of {result['trials']}: {task}")

    def _report(self, outcome: Outcome) -> None:
        where = f"in section {outcome.section} ({outcome.kind}) at {outcome.x_m:.1f} m"
        line = f"Trial {outcome.trial}: {outcome.result} {where}, after {outcome.time_s:.1f} s"
        print(line, file=sys.stderr if self._options.json else sys.stdout, flush=True)

    def _asked(self) -> dict[str, Any]:
        return {
            "course": self._world.course,
            "direction": self.plan.direction,
            "speed": self.plan.speed_m_s,
            "stop": self.plan.stop_s,
            "seed": self.plan.seed,
            "depth_delay": self._depth_delay_s,
        }
