"""Measures how gentle a gait would be on hardware."""

from __future__ import annotations

from collections import Counter, deque
from typing import Sequence

import mujoco
import numpy as np

from rpl_sim2sim.course.sections import Flat
from rpl_sim2sim.policy.description import Joint
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.sim.world import TIMESTEP_S, World

AT_LIMIT_SHARE = 0.99
LEVEL_GROUND_M = 0.2
"""Swing clearance, the height of the sole's middle, counts only this far inside a flat section."""
SHORTEST_SWING_S = 0.1
"""A rolling foot loses contact for moments, which are not swings."""
WALL_NORMAL_Z = 0.5


class GaitMeter:
    """`sample` is to be called after every physics step; shares are of those."""

    def __init__(self, world: World, joints: Sequence[Joint]) -> None:
        self._world = world
        by_name = {joint.name: joint for joint in joints}
        self._speed_limit_rad_s = np.array([by_name[name].speed_limit_rad_s for name in MOTOR_JOINTS])
        self._feet = [world.model.body(f"{side}_ankle_roll_link").id for side in ("left", "right")]
        self._soles = [
            np.flatnonzero((world.model.geom_bodyid == f) & (world.model.geom_contype > 0)) for f in self._feet
        ]
        self._counts: Counter[str] = Counter()
        self._samples = 0
        self._peak_force_n = 0.0
        self._highest_m, self._last_stood_s = [0.0, 0.0], [0.0, 0.0]
        self._clearances_m: list[float] = []
        self._flight_s = self._longest_flight_s = 0.0
        self._targets_rad: deque[np.ndarray] = deque(maxlen=3)
        self._squared_kinks: list[float] = []

    def sample(self) -> None:
        world, model, data = self._world, self._world.model, self._world.data
        bodies = model.geom_bodyid[data.contact.geom]
        on_course = (bodies == 0).any(axis=1)
        standing = [bool((bodies[on_course] == foot).any()) for foot in self._feet]
        mujoco.mj_rnePostConstraint(model, data)
        self._peak_force_n = max(self._peak_force_n, float(np.linalg.norm(data.cfrc_ext[self._feet, 3:], axis=1).max()))
        events = {
            "torque_limit_share": world.torque_shares.max() >= AT_LIMIT_SHARE,
            "speed_limit_share": (
                np.abs(world.state.joint_velocity_rad_s) >= AT_LIMIT_SHARE * self._speed_limit_rad_s
            ).any(),
            "flight_share": not any(standing),
            "double_support_share": all(standing),
            "stumble_share": (np.abs(data.contact.frame[on_course, 2]) < WALL_NORMAL_Z).any(),
            "self_collision_share": not on_course.all(),
        }
        self._counts.update({name: int(happened) for name, happened in events.items()})
        self._samples += 1
        self._flight_s = 0.0 if any(standing) else self._flight_s + TIMESTEP_S
        self._longest_flight_s = max(self._longest_flight_s, self._flight_s)
        for leg in range(2):
            self._follow_swing(leg, standing[leg])
        self._follow_targets(world.command.target_rad)

    def _follow_targets(self, target_rad: np.ndarray) -> None:
        """Chatter is how far a joint's target lies from the mean of the one before and the one after."""
        recent = self._targets_rad
        if not recent or target_rad is not recent[-1]:
            recent.append(target_rad)
            if len(recent) == 3:
                self._squared_kinks.append(np.square(recent[1] - (recent[0] + recent[2]) / 2).mean())

    def _follow_swing(self, leg: int, standing: bool) -> None:
        course, sole = self._world.course, self._soles[leg]
        x_m, now_s = self._world.data.xpos[self._feet[leg], 0], self._world.data.time
        index = course.section_index(x_m)
        inside_m = course.sections[index].length / 2 - abs(x_m - course.middle_x_m(index))
        if standing:
            if now_s - self._last_stood_s[leg] > SHORTEST_SWING_S and self._highest_m[leg] > 0:
                self._clearances_m.append(self._highest_m[leg])
            self._highest_m[leg], self._last_stood_s[leg] = 0.0, now_s
        elif isinstance(course.sections[index], Flat) and inside_m > LEVEL_GROUND_M:
            lowest_m = (self._world.data.geom_xpos[sole, 2] - self._world.model.geom_size[sole, 0]).min()
            self._highest_m[leg] = np.maximum(self._highest_m[leg], lowest_m - course.boundaries_z_m[index])
        else:
            # NaN lasts until touchdown, so a swing that is partly elsewhere does not count.
            self._highest_m[leg] = np.nan

    def summary(self) -> dict[str, float | None]:
        return {
            **{name: round(count / self._samples, 5) for name, count in self._counts.items()},
            "longest_flight_s": round(self._longest_flight_s, 3),
            "chatter_rad": round(float(np.sqrt(np.mean(self._squared_kinks))), 4) if self._squared_kinks else None,
            "peak_foot_force_n": round(self._peak_force_n),
            "swing_clearance_m": round(float(np.median(self._clearances_m)), 3) if self._clearances_m else None,
        }
