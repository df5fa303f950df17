"""Measures how gentle a gait would be on hardware."""

from __future__ import annotations

import math
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Sequence

import numpy as np

from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.sections import STAIRS, Flat
from rpl_sim2sim.policy.description import Joint
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.sim.safety import FOOT_FORCE_WINDOW_S
from rpl_sim2sim.sim.snapshot import PhysicsSample, Snapshot

AT_LIMIT_SHARE = 0.99
LEVEL_GROUND_M = 0.2
"""Swing clearance, the height of the sole's middle, counts only this far inside a flat section."""
SHORTEST_SWING_S = 0.1
"""A rolling foot loses contact for moments, which are not swings."""
LANDING_S = 0.15
"""A landing is the hardest FOOT_FORCE_WINDOW_S within this long after a swing."""
KICK_S = 0.3
"""Strikes of one foot that follow each other within this time are one kick."""


@dataclass
class GaitTally:
    """What was counted over one walk."""

    samples: int = 0
    events: Counter[str] = field(default_factory=Counter)
    """In how many samples each thing happened, by the name of its share."""
    longest_flight_s: float = 0.0
    peak_foot_force_n: float = 0.0
    clearances_m: list[float] = field(default_factory=list)
    squared_kinks: list[float] = field(default_factory=list)
    """Per control step: the mean square distance of a target from the mean of the one before and the one after."""
    landings_n: list[float] = field(default_factory=list)
    stair_landings_n: list[float] = field(default_factory=list)
    kicks: int = 0
    flat_rolls_rad: list[float] = field(default_factory=list)
    """The size of the torso's roll, in each control step on level ground."""


class GaitMeter:
    """Tallies one walk, from consecutive snapshots that carry their physics samples."""

    def __init__(self, course: Course, joints: Sequence[Joint], timestep_s: float) -> None:
        self.tally = GaitTally()
        self._course = course
        self._timestep_s = timestep_s
        by_name = {joint.name: joint for joint in joints}
        self._speed_limit_rad_s = np.array([by_name[name].speed_limit_rad_s for name in MOTOR_JOINTS])
        self._flight_s = 0.0
        self._highest_m = [0.0, 0.0]
        self._last_stood_s = [math.inf, math.inf]
        self._targets_rad: deque[np.ndarray] = deque(maxlen=3)
        self._progress_m = 0.0
        self._last_struck_s = [-math.inf, -math.inf]
        self._landings_n: list[list[float] | None] = [None, None]

    def add(self, snapshot: Snapshot) -> None:
        """Count one control step."""
        self._progress_m = snapshot.place.progress_m
        if not np.isnan(self._level_ground_z_m(self._progress_m)):
            self.tally.flat_rolls_rad.append(abs(snapshot.torso_roll_rad))
        for sample in snapshot.samples:
            self._count(sample)
            for foot in range(len(sample.feet_down)):
                self._follow_landing(sample, foot)
                self._follow_swing(sample, foot)
        self._targets_rad.append(snapshot.motor_command.target_rad)
        if len(self._targets_rad) == 3:
            before, middle, after = self._targets_rad
            self.tally.squared_kinks.append(np.square(middle - (before + after) / 2).mean())

    def _count(self, sample: PhysicsSample) -> None:
        tally = self.tally
        flying = not any(sample.feet_down)
        speed_limit_rad_s = AT_LIMIT_SHARE * self._speed_limit_rad_s
        events = {
            "torque_limit_share": sample.torque_shares.max() >= AT_LIMIT_SHARE,
            "speed_limit_share": (np.abs(sample.joint_velocity_rad_s) >= speed_limit_rad_s).any(),
            "flight_share": flying,
            "double_support_share": all(sample.feet_down),
            "stumble_share": sample.stumbling,
            "self_collision_share": sample.self_colliding,
            "joint_stop_share": sample.is_on_a_stop,
        }
        tally.events.update({name: int(happened) for name, happened in events.items()})
        tally.samples += 1
        tally.peak_foot_force_n = max(tally.peak_foot_force_n, float(sample.foot_force_n.max()))
        self._flight_s = self._flight_s + self._timestep_s if flying else 0.0
        tally.longest_flight_s = max(tally.longest_flight_s, self._flight_s)

    def _follow_landing(self, sample: PhysicsSample, foot: int) -> None:
        if sample.feet_striking[foot]:
            self.tally.kicks += sample.time_s - self._last_struck_s[foot] > KICK_S
            self._last_struck_s[foot] = sample.time_s
        forces_n = self._landings_n[foot]
        if forces_n is None and sample.feet_down[foot] and self._has_swung(sample, foot):
            forces_n = self._landings_n[foot] = []
        if forces_n is None:
            return
        forces_n.append(float(sample.foot_force_n[foot]))
        if len(forces_n) >= round(LANDING_S / self._timestep_s):
            window = max(round(FOOT_FORCE_WINDOW_S / self._timestep_s), 1)
            landing_n = float(np.convolve(forces_n, np.ones(window) / window).max())
            self.tally.landings_n.append(landing_n)
            if self._course.is_on(self._progress_m, STAIRS):
                self.tally.stair_landings_n.append(landing_n)
            self._landings_n[foot] = None

    def _has_swung(self, sample: PhysicsSample, foot: int) -> bool:
        return sample.time_s - self._last_stood_s[foot] > SHORTEST_SWING_S

    def _follow_swing(self, sample: PhysicsSample, foot: int) -> None:
        if sample.feet_down[foot]:
            if self._has_swung(sample, foot) and self._highest_m[foot] > 0:
                self.tally.clearances_m.append(self._highest_m[foot])
            self._highest_m[foot] = 0.0
            self._last_stood_s[foot] = sample.time_s
        else:
            # NaN lasts until touchdown, so a swing that is partly off level ground does not count.
            place = self._course.route.locate(sample.feet_m[foot], self._progress_m)
            clearance_m = sample.soles_z_m[foot] - self._level_ground_z_m(place.progress_m)
            self._highest_m[foot] = np.maximum(self._highest_m[foot], clearance_m)

    def _level_ground_z_m(self, progress_m: float) -> float:
        """The ground's height well inside a flat section, and NaN elsewhere."""
        index = self._course.section_index(progress_m)
        section = self._course.sections[index]
        inside_m = section.length / 2 - abs(progress_m - self._course.middle_m(index))
        return (
            self._course.height_at_m(progress_m) if section.kind == Flat.kind and inside_m > LEVEL_GROUND_M else np.nan
        )


def summarise_gait(tallies: Sequence[GaitTally]) -> dict[str, float | None]:
    """The measures that `score --gait` prints, over all the walks. Shares are of their physics steps."""
    samples = sum(tally.samples for tally in tallies)
    events: Counter[str] = Counter()
    for tally in tallies:
        events.update(tally.events)
    kinks = [kink for tally in tallies for kink in tally.squared_kinks]
    clearances_m = [clearance_m for tally in tallies for clearance_m in tally.clearances_m]
    landings_n = [force_n for tally in tallies for force_n in tally.landings_n]
    stair_landings_n = [force_n for tally in tallies for force_n in tally.stair_landings_n]
    rolls_rad = [roll_rad for tally in tallies for roll_rad in tally.flat_rolls_rad]
    return {
        **{name: round(count / samples, 5) for name, count in events.items()},
        "longest_flight_s": round(max(tally.longest_flight_s for tally in tallies), 3) if samples else None,
        "chatter_rad": round(float(np.sqrt(np.mean(kinks))), 4) if kinks else None,
        "peak_foot_force_n": round(max(tally.peak_foot_force_n for tally in tallies)) if samples else None,
        "swing_clearance_m": round(float(np.median(clearances_m)), 3) if clearances_m else None,
        "landing_n": round(float(np.median(landings_n))) if landings_n else None,
        "stair_landing_n": round(float(np.median(stair_landings_n))) if stair_landings_n else None,
        "kicks_per_trial": round(sum(tally.kicks for tally in tallies) / len(tallies), 2) if samples else None,
        "torso_roll_deg": round(math.degrees(np.percentile(rolls_rad, 95)), 1) if rolls_rad else None,
    }
