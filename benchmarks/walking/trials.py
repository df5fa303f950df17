"""The sets of trials, each a list of `rpl-sim2sim score` runs that are made in each direction."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import NamedTuple, Sequence

import numpy as np

from rpl_sim2sim.course.sections import Flat, Section, Slope, Stairs, Stones

UNSEEN_COURSES = 20
CONDITIONS = (
    "--friction 0.5",
    "--action-delay 0.02",
    "--motor-strength 0.9",
    "--camera-error 2",
    "--depth-delay 0.1",
    "--depth-delay -0.1",
    "--push 0.3",
)


class Run(NamedTuple):
    course: str
    """A shipped course's name, or a course file's text."""
    options: str
    trials: int


def narrow_course(obstacles: Sequence[Section]) -> str:
    """The obstacles on a lane of 0.8 m, with landings of 0.6 m."""
    middle = [part for obstacle in obstacles for part in (Flat(0.6), obstacle)][1:]
    sections = [Flat(1.6), *middle, Flat(1.6)]
    rows = (", ".join(f"{k} = {json.dumps(v)}" for k, v in {"kind": s.kind, **asdict(s)}.items()) for s in sections)
    return "width = 0.8\nsection = [\n" + "".join(f"  {{ {row} }},\n" for row in rows) + "]\n"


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
    return Run(course, f"--payload 2 --speed {draw(0.4, 0.9)} --seed {seed}", 1)


_WIDEST_GAPS = narrow_course([Stones(3, 0.25, 0.60)])
_STEEPEST_STAIRS = narrow_course([Stairs(5, 0.22, 0.22), Stairs(5, -0.22, 0.22)])
_STAIRS = narrow_course([Stairs(6, 0.18, 0.26), Stairs(6, -0.18, 0.26)])

SETS = {
    "`paper`, 2 kg": [Run("paper", "--payload 2", 40)],
    "`paper`, 5 kg": [Run("paper", "--payload 5", 40)],
    "`paper`, unloaded": [Run("paper", "--payload 0", 40)],
    "Random narrow courses": [random_run(seed) for seed in range(UNSEEN_COURSES)],
    **{
        f"{name} at {speed} m/s": [Run(course, f"--payload 2 --speed {speed}", 10)]
        for name, course in (("Gaps of 0.60 m", _WIDEST_GAPS), ("Stairs of 0.22 by 0.22 m", _STEEPEST_STAIRS))
        for speed in (0.4, 0.9)
    },
    "Stopping on stairs for 3 s": [Run(_STAIRS, "--payload 2 --stop 3", 10)],
    "`gentle`": [Run("gentle", "--payload 2 --gait", 20)],
    "`gentle --blind`": [Run("gentle", "--payload 2 --blind", 10)],
    **{f"`gentle {condition}`": [Run("gentle", f"--payload 2 {condition}", 10)] for condition in CONDITIONS},
}
