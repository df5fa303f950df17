"""Measures how gentle a gait would be on hardware."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Sequence

import numpy as np

from rpl_sim2sim.course.sections import Course, Flat
from rpl_sim2sim.policy.description import Joint
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.sim.snapshot import PhysicsSample, Snapshot

AT_LIMIT_SHARE = 0.99
LEVEL_GROUND_M = 0.2
"""Swing clearance, the height of the sole's middle, counts only this far inside a flat section."""
SHORTEST_SWING_S = 0.1
"""A rolling foot loses contact for moments, which are not swings."""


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
        self._last_stood_s = [0.0, 0.0]
        self._targets_rad: deque[np.ndarray] = deque(maxlen=3)

    def add(self, snapshot: Snapshot) -> None:
        """Count one control step."""
        for sample in snapshot.samples:
            self._count(sample)
            for foot in range(len(sample.feet_down)):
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
        }
        tally.events.update({name: int(happened) for name, happened in events.items()})
        tally.samples += 1
        tally.peak_foot_force_n = max(tally.peak_foot_force_n, float(sample.foot_force_n.max()))
        self._flight_s = self._flight_s + self._timestep_s if flying else 0.0
        tally.longest_flight_s = max(tally.longest_flight_s, self._flight_s)

    def _follow_swing(self, sample: PhysicsSample, foot: int) -> None:
        if sample.feet_down[foot]:
            if sample.time_s - self._last_stood_s[foot] > SHORTEST_SWING_S and self._highest_m[foot] > 0:
                self.tally.clearances_m.append(self._highest_m[foot])
            self._highest_m[foot] = 0.0
            self._last_stood_s[foot] = sample.time_s
        else:
            # NaN lasts until touchdown, so a swing that is partly off level ground does not count.
            clearance_m = sample.soles_z_m[foot] - self._level_ground_z_m(sample.feet_m[foot, 0])
            self._highest_m[foot] = np.maximum(self._highest_m[foot], clearance_m)

    def _level_ground_z_m(self, x_m: float) -> float:
        """The ground's height well inside a flat section, and NaN elsewhere."""
        index = self._course.section_index(x_m)
        section = self._course.sections[index]
        inside_m = section.length / 2 - abs(x_m - self._course.middle_x_m(index))
        return self._course.boundaries_z_m[index] if isinstance(section, Flat) and inside_m > LEVEL_GROUND_M else np.nan


def summarise_gait(tallies: Sequence[GaitTally]) -> dict[str, float | None]:
    """The measures that `score --gait` prints, over all the walks. Shares are of their physics steps."""
    samples = sum(tally.samples for tally in tallies)
    events: Counter[str] = Counter()
    for tally in tallies:
        events.update(tally.events)
    kinks = [kink for tally in tallies for kink in tally.squared_kinks]
    clearances_m = [clearance_m for tally in tallies for clearance_m in tally.clearances_m]
    return {
        **{name: round(count / samples, 5) for name, count in events.items()},
        "longest_flight_s": round(max(tally.longest_flight_s for tally in tallies), 3) if samples else None,
        "chatter_rad": round(float(np.sqrt(np.mean(kinks))), 4) if kinks else None,
        "peak_foot_force_n": round(max(tally.peak_foot_force_n for tally in tallies)) if samples else None,
        "swing_clearance_m": round(float(np.median(clearances_m)), 3) if clearances_m else None,
    }
