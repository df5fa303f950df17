"""The limits within which a completed trial counts as safe."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.sections import FOOTHOLDS
from rpl_sim2sim.robot.rotations import down_in_body
from rpl_sim2sim.sim.snapshot import Snapshot

LIMITS = {"foot_force_n": 1500.0, "pelvis_tilt_deg": 15.0, "wall_push_n": 100.0, "overspeed_m_s": 0.5}
FOOT_FORCE_WINDOW_S = 0.02
STRIDE_S = 0.7


@dataclass(frozen=True)
class Breach:
    """The moment of a walk at which a measure was furthest over its limit."""

    measure: str
    """One of the names in LIMITS."""
    value: float
    limit: float
    section: int
    """The section that the pelvis was over, counting from 1."""
    kind: str
    x_m: float
    progress_m: float
    time_s: float


def whereabouts(course: Course, position_m: np.ndarray, progress_m: float) -> tuple[int, str, float, float]:
    """A pelvis's `section`, `kind`, `x_m` and `progress_m`, as results give them."""
    index = course.section_index(progress_m)
    return index + 1, course.sections[index].kind, round(float(position_m[0]), 2), round(progress_m, 2)


class SafetyMeter:
    """Holds the consecutive snapshots of one walk against the LIMITS."""

    def __init__(self, course: Course, control_period_s: float, timestep_s: float) -> None:
        self._course = course
        self._period_s = control_period_s
        self._force_steps = round(FOOT_FORCE_WINDOW_S / timestep_s)
        self._forces_n = np.zeros((self._force_steps, 2))
        stride_steps = round(STRIDE_S / control_period_s)
        self._places_m: deque[np.ndarray] = deque(maxlen=stride_steps + 1)
        self._commands_m_s: deque[float] = deque(maxlen=stride_steps)
        self._worst: dict[str, Breach] = {}

    @property
    def breaches(self) -> tuple[Breach, ...]:
        """One for each limit that has been passed."""
        return tuple(self._worst.values())

    def add(self, snapshot: Snapshot, time_s: float, commanded_m_s: float) -> None:
        """Take the control step that ends `time_s` into the walk, and the horizontal speed that was asked for in it."""
        progress_m = snapshot.place.progress_m
        is_on_footholds = bool(self._course.is_on(progress_m, FOOTHOLDS))
        upright_share = -down_in_body(*snapshot.qpos[3:7].tolist())[2]
        values = {
            "foot_force_n": self._mean_foot_force_n(snapshot.foot_forces_n),
            "pelvis_tilt_deg": math.degrees(math.acos(min(max(upright_share, -1.0), 1.0))),
            "wall_push_n": snapshot.wall_push_n,
            "overspeed_m_s": self._overspeed_m_s(snapshot.position_m[:2], commanded_m_s, is_on_footholds),
        }
        for measure, value in values.items():
            if value > (self._worst[measure].value if measure in self._worst else LIMITS[measure]):
                where = whereabouts(self._course, snapshot.position_m, progress_m)
                self._worst[measure] = Breach(measure, round(value, 3), LIMITS[measure], *where, round(time_s, 2))

    def _mean_foot_force_n(self, forces_n: np.ndarray) -> float:
        """The largest mean on one foot, over the windows that end at each of these physics steps."""
        window = self._force_steps
        self._forces_n = np.concatenate([self._forces_n[-window:], forces_n])
        sums_n = self._forces_n.cumsum(axis=0)
        return float((sums_n[window:] - sums_n[:-window]).max()) / window

    def _overspeed_m_s(self, place_m: np.ndarray, commanded_m_s: float, is_on_footholds: bool) -> float:
        """The last stride's speed less its mean command, or 0 unless all of that stride was on solid ground."""
        self._places_m.append(place_m)
        self._commands_m_s.append(commanded_m_s)
        if is_on_footholds:
            self._places_m.clear()
        if len(self._places_m) != self._places_m.maxlen:
            return 0.0
        covered_m = math.dist(self._places_m[0], place_m)
        return (covered_m / self._period_s - sum(self._commands_m_s)) / len(self._commands_m_s)
