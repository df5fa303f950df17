"""The sets of trials. Each is a list of runs, which are made in each direction."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Sequence

import numpy as np

from benchmarks.walking.buildings import BUILDING_SETS, HELD_SETS
from benchmarks.walking.runs import LOADED, WITH_CARTON, Run
from rpl_sim2sim import Conditions
from rpl_sim2sim.course import Course, Flat, Section, Slope, Stairs, Stones
from rpl_sim2sim.sim import Plan

UNSEEN_COURSES = 20


def narrow_course(obstacles: Sequence[Section]) -> Course:
    """The obstacles on a lane of 0.8 m, with landings of 0.6 m."""
    middle = [part for obstacle in obstacles for part in (Flat(0.6), obstacle)][1:]
    return Course(0.8, (Flat(1.6), *middle, Flat(1.6)))


def random_run(seed: int) -> Run:
    """One of each obstacle in a random order, at a random speed."""
    rng = np.random.default_rng(seed)

    def draw(low: float, high: float) -> float:
        return round(rng.uniform(low, high), 3)

    obstacles: list[Section] = [
        Slope(25 * int(rng.choice((-1, 1))), 1.5),
        *(Stairs(4, sign * draw(0.10, 0.22), draw(0.22, 0.35)) for sign in (1, -1)),
        Stones(3, draw(0.25, 0.40), draw(0.10, 0.60), float(rng.choice((0.0, 0.0, 0.5)))),
    ]
    course = narrow_course([obstacles[index] for index in rng.permutation(len(obstacles))])
    return Run(course, Plan(speed_m_s=draw(0.4, 0.9), trials=1, seed=seed))


def _gentle(depth_delay_s: float = 0.0, **conditions: Any) -> list[Run]:
    return [Run("gentle", Plan(trials=10), replace(LOADED, **conditions), depth_delay_s)]


_WIDEST_GAPS = narrow_course([Stones(3, 0.25, 0.60)])
_STEEPEST_STAIRS = narrow_course([Stairs(5, 0.22, 0.22), Stairs(5, -0.22, 0.22)])
_STAIRS = narrow_course([Stairs(6, 0.18, 0.26), Stairs(6, -0.18, 0.26)])

SETS = {
    "`paper`, 2 kg": [Run("paper", Plan(trials=40))],
    "`stairs`, 4 kg carton": [Run("stairs", Plan(trials=40), WITH_CARTON)],
    "`gentle`, 4 kg carton": [Run("gentle", Plan(trials=40), WITH_CARTON)],
    "`gentle --patch 0.05`": [Run("gentle", Plan(trials=40), replace(LOADED, patch_share=0.05))],
    "`gentle --dark back`": [Run("gentle", Plan(trials=40), replace(LOADED, dark="back"))],
    "`paper`, 5 kg": [Run("paper", Plan(trials=10), Conditions(payload_kg=5.0))],
    "`paper`, unloaded": [Run("paper", Plan(trials=10), Conditions())],
    "`paper --sensors ideal`": [Run("paper", Plan(trials=10), replace(LOADED, sensors="ideal"))],
    "Random narrow courses": [random_run(seed) for seed in range(UNSEEN_COURSES)],
    **{
        f"{name} at {speed} m/s": [Run(course, Plan(speed_m_s=speed, trials=10))]
        for name, course in (("Gaps of 0.60 m", _WIDEST_GAPS), ("Stairs of 0.22 by 0.22 m", _STEEPEST_STAIRS))
        for speed in (0.4, 0.9)
    },
    "Stopping on stairs for 3 s": [Run(_STAIRS, Plan(stop_s=3.0, trials=10))],
    "`gentle`": [Run("gentle", Plan(trials=10, gait=True))],
    "`gentle --blind`": _gentle(blind=True),
    "`gentle --friction 0.5`": _gentle(friction=0.5),
    "`gentle --action-delay 0.02`": _gentle(action_delay_s=0.02),
    "`gentle --motor-strength 0.9`": _gentle(motor_strength=0.9),
    "`gentle --camera-error 4`": _gentle(camera_error_deg=4.0),
    "`gentle --camera-error -4`": _gentle(camera_error_deg=-4.0),
    "`gentle --depth-delay 0.1`": _gentle(depth_delay_s=0.1),
    "`gentle --push 0.3`": _gentle(push_m_s=0.3),
    **BUILDING_SETS,
    **HELD_SETS,
}
