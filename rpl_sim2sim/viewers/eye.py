"""Where the following camera is, and what has to be taken away for it to see the robot."""

from __future__ import annotations

import math
from collections import deque

import mujoco
import numpy as np

from rpl_sim2sim.policy.depth import Camera
from rpl_sim2sim.sim.rays import cast
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.sim.terrain import COURSE_BODY

GLIDE = 0.15
"""The share of the way that the followed point goes in a frame, so that the picture does not bob with the gait."""
SWING = 0.06
SIDE_RAD = math.radians(69.0)
"""The side view is from this far round from straight ahead."""
SIDE_DISTANCE_M = 2.8
SIDE_HEIGHT_M = 0.8
LOOK_BELOW_M = 0.15
KEPT_IN_SIGHT_M = np.array([(0.0, 0.0, -0.5), *((ahead, 0.0, up) for ahead in (-0.9, 0.0, 0.9) for up in (0.0, 0.6))])
"""Points about the pelvis, along the route and up, that nothing may hide."""
HIDDEN_GROUP = 5
TRAIL_M = 1.5
TRAIL_SPACING_M = 0.02
TRAIL_HEIGHT_M = 0.7
CLEARANCE_M = 0.1


class SideEye:
    """Looks from beside the route, outside its last bend. It hides the boxes of `model` that are in the way."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, first: Snapshot) -> None:
        self._model = model
        self._data = data
        self._groups = model.geom_group.copy()
        self.target_m = _over_route_m(first)
        self._heading_rad = first.place.heading_rad
        self._side = -1.0
        self._bearing_rad = self._heading_rad - SIDE_RAD

    def follow(self, snapshot: Snapshot) -> np.ndarray:
        """The eye's position for the next frame."""
        heading_rad = snapshot.place.heading_rad
        if abs(heading_rad - self._heading_rad) > 0.5:
            self._side = math.copysign(1.0, self._heading_rad - heading_rad)
            self._heading_rad = heading_rad
        self._bearing_rad += SWING * (heading_rad + self._side * SIDE_RAD - self._bearing_rad)
        self.target_m = self.target_m + GLIDE * (_over_route_m(snapshot) - self.target_m)
        eye_m = self.target_m + SIDE_DISTANCE_M * _along(self._bearing_rad) + (0.0, 0.0, SIDE_HEIGHT_M)
        points_m = self.target_m + KEPT_IN_SIGHT_M[:, :1] * _along(heading_rad) + KEPT_IN_SIGHT_M * (0, 0, 1)
        self._model.geom_group[:] = self._groups
        while True:
            hits = cast(self._model, self._data, eye_m, points_m - eye_m, 2 * SIDE_DISTANCE_M)
            is_between = (hits.distance > 0) & (hits.distance < 0.9)
            blocking = hits.geom[is_between & (self._model.geom_bodyid[hits.geom] == COURSE_BODY)]
            if not len(blocking):
                return eye_m
            self._model.geom_group[blocking] = HIDDEN_GROUP


class TrailingEye:
    """Comes after the robot along its own track, since a mesh is all one shape and none of it can be hidden."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, first: Snapshot) -> None:
        self._model = model
        self._data = data
        self.target_m = _over_route_m(first)
        behind_m = np.arange(TRAIL_M, 0.0, -TRAIL_SPACING_M)[:, None] * _along(first.place.heading_rad)
        self._trail_m = deque(self.target_m - behind_m, maxlen=len(behind_m))

    def follow(self, snapshot: Snapshot) -> np.ndarray:
        """The eye's position for the next frame. It closes up until it has the robot in sight."""
        self.target_m = self.target_m + GLIDE * (_over_route_m(snapshot) - self.target_m)
        while (apart_m := math.dist(self.target_m, self._trail_m[-1])) > TRAIL_SPACING_M:
            self._trail_m.append(self._trail_m[-1] + (self.target_m - self._trail_m[-1]) * TRAIL_SPACING_M / apart_m)
        eyes_m = np.array(self._trail_m)[: len(self._trail_m) * 2 // 3] + np.array([0.0, 0.0, TRAIL_HEIGHT_M])
        # From over the head, so that the robot itself is not in the way.
        over_head_m = self.target_m + np.array([0.0, 0.0, TRAIL_HEIGHT_M + CLEARANCE_M])
        distances = cast(self._model, self._data, over_head_m, eyes_m - over_head_m, 2 * TRAIL_M).distance
        is_clear = (distances < 0) | (distances > 1 + CLEARANCE_M)
        return eyes_m[is_clear.argmax() if is_clear.any() else -1]


def looking(eye_m: np.ndarray, target_m: np.ndarray) -> np.ndarray:
    """The rotation from the right, down and forward of an upright eye to the world."""
    x_m, y_m, z_m = target_m - eye_m
    pitch_down_deg = math.degrees(math.atan2(LOOK_BELOW_M - z_m, math.hypot(x_m, y_m)))
    return Camera("follower", "world", (0.0, 0.0, 0.0), math.degrees(math.atan2(y_m, x_m)), pitch_down_deg).rotation


def _along(heading_rad: float) -> np.ndarray:
    return np.array([math.cos(heading_rad), math.sin(heading_rad), 0.0])


def _over_route_m(snapshot: Snapshot) -> np.ndarray:
    """The pelvis's position, without its sway to the sides of the route."""
    sway_m = min(max(snapshot.place.offset_m, -0.3), 0.3)
    return snapshot.position_m - sway_m * _along(snapshot.place.heading_rad + math.pi / 2)
