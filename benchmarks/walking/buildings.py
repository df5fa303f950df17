"""The sets of trials on what buildings have: each kind of section, the envelope's edge, and what has to be refused."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Callable

import numpy as np

from benchmarks.walking.runs import LOADED, WITH_CARTON, Run
from rpl_sim2sim import Conditions
from rpl_sim2sim.course import (
    Beam,
    Course,
    CrossSlope,
    Door,
    FannedStairs,
    Fitted,
    Flat,
    Gap,
    Platform,
    Section,
    Stairs,
    Step,
    StoneField,
    Stones,
    Table,
    Turn,
    Wall,
    tightest_radius_m,
)
from rpl_sim2sim.sim import Plan

TRIALS = 40
WIDTH_M = 1.1
RADIUS_M = tightest_radius_m(WIDTH_M)
APPROACHES = ((0.0, 1.0), (45.0, 0.4), (0.0, 0.4), (45.0, 1.0), (0.0, 1.0), (-45.0, 0.4), (0.0, 0.4), (-45.0, 1.0))
"""Angles in degrees and speeds in m/s, which the trials with a held stick take in turn."""
UNLOADED = Conditions()


def _short(
    *sections: Section,
    width_m: float = WIDTH_M,
    floor_m: float | None = None,
    conditions: Conditions = LOADED,
    walls: str = "none",
    rails: str = "none",
    **plan: Any,
) -> list[Run]:
    fitted = tuple(Fitted(section, walls=walls, rails=rails) for section in (Flat(2.0), *sections, Flat(1.6)))
    return [Run(Course(width_m, fitted, floor_m), Plan(trials=TRIALS, **plan), conditions)]


def _up_and_down(steps: int = 4, rise_m: float = 0.17, tread_m: float = 0.28, **style: Any) -> list[Section]:
    return [Stairs(steps, rise_m, tread_m, **style), Flat(1.0), Stairs(steps, -rise_m, tread_m, **style)]


def _held(obstacle: Callable[[float], Section], conditions: Conditions = LOADED, head_on: bool = False) -> list[Run]:
    """One run for each trial, in a wide hall. `obstacle` gets shares from 0 to 1, of which any first few are spread."""
    runs = []
    for seed in range(TRIALS):
        angle_deg, speed_m_s = APPROACHES[seed % len(APPROACHES)]
        share = (0.5 + seed * (np.sqrt(5) - 1) / 2) % 1
        course = Course(16.0, (Flat(4.0), obstacle(round(float(share), 2)), Flat(2.0)), floor=1.5)
        plan = Plan(speed_m_s=speed_m_s, trials=1, seed=seed, hold_stick_deg=0.0 if head_on else angle_deg)
        runs.append(Run(course, plan, conditions))
    return runs


_FLIGHT = Stairs(3, 0.17, 0.28)
_DESCENT = replace(_FLIGHT, rise=-_FLIGHT.rise)

BUILDING_SETS = {
    "`building`, 4 kg carton": [Run("building", Plan(trials=TRIALS), WITH_CARTON)],
    "`building`, 4 kg, arms down": [Run("building", Plan(trials=TRIALS), Conditions(payload_kg=4.0))],
    "Kind: corners between walls": _short(Turn(90, RADIUS_M), Flat(0.5), Turn(-90, RADIUS_M), walls="both"),
    "Kind: half landing": _short(_FLIGHT, Turn(180, RADIUS_M), _FLIGHT, walls="both"),
    "Kind: fanned steps up": _short(_FLIGHT, FannedStairs(90, RADIUS_M, 3, 0.17), _FLIGHT, walls="both"),
    "Kind: fanned steps down": _short(_DESCENT, FannedStairs(-90, RADIUS_M, 3, -0.17), _DESCENT, walls="both"),
    "Kind: rails": _short(*_up_and_down(), rails="both", floor_m=0.0),
    "Kind: door of 0.8 m": _short(Door(), width_m=2.0, walls="both"),
    "Kind: open risers": _short(*_up_and_down(open_risers=True), floor_m=0.0),
    "Kind: nosings of 0.03 m": _short(*_up_and_down(nosing=0.03)),
    "Kind: uneven steps, by 0.03 m": _short(*_up_and_down(uneven=0.03)),
    "Kind: cross slope of 10 degrees": _short(CrossSlope(10, 2.0)),
    "Kind: beam of 0.35 m": _short(Beam(2.0, 0.35), floor_m=0.5),
    "Kind: platform of 0.3 m": _short(Platform(0.3, 1.0), floor_m=0.0),
    "Kind: step of 0.2 m": _short(Step(0.2), Step(-0.2, 0.1)),
    "Kind: gap of 0.5 m": _short(Gap(0.5), floor_m=1.0),
    "Kind: stone field": _short(StoneField(4, 0.3, 0.2, side_gap=0.1, scatter=0.04, uneven=0.03), width_m=2.5),
    "Kind: blocks of 0.1 m on a floor": _short(Stones(4, 0.3, 0.3), floor_m=0.1),
    "Stand: 3 s on stairs": _short(*_up_and_down(6), stop_s=3.0),
    "Stand: 3 s on stones": _short(Stones(5, 0.3, 0.3), stop_s=3.0, stop_on="stones"),
    "Stand: 3 s on stones, by letting go": _short(Stones(5, 0.3, 0.3), stop_s=3.0, stop_on="stones", stop_by="stick"),
    "Turning round on stairs, going up": _short(Stairs(8, 0.17, 0.28), turn_round=True),
    "Turning round on stairs, going down": _short(Stairs(8, -0.17, 0.28), turn_round=True),
    "Envelope: risers of 0.35 m": _short(*_up_and_down(3, 0.35, 0.35), conditions=UNLOADED),
    "Envelope: box of 0.50 m": _short(Platform(0.5, 1.2), floor_m=0.0, conditions=UNLOADED),
    "Envelope: gap of 0.85 m": _short(Gap(0.85), conditions=UNLOADED),
    "Ordinary stairs": _short(*_up_and_down(8), gait=True),
}
HELD_SETS = {
    "Refusal: wall": _held(lambda _: Wall()),
    "Refusal: wall, with the carton": _held(lambda _: Wall(), WITH_CARTON),
    "Refusal: drop of 1 m": _held(lambda _: Step(-1.0)),
    "Refusal: gap of 1.5 m": _held(lambda _: Gap(1.5)),
    "Between: steps of 0.5 to 1 m": _held(lambda share: Step(0.5 + share / 2)),
    "Between: drops of 0.5 to 1 m": _held(lambda share: Step(-0.5 - share / 2)),
    "Between: gaps of 0.85 to 1.5 m": _held(lambda share: Gap(0.85 + 0.65 * share)),
    "Reach: table": _held(lambda _: Table(), head_on=True),
    "Reach: table, with the carton": _held(lambda _: Table(), WITH_CARTON, head_on=True),
}
"""In these the stick is simply held, and stopping is no failure."""
