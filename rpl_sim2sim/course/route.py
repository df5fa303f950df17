"""The line that a robot is to follow through a world. A place on it is its progress: metres from the start, in plan."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Callable, NamedTuple, Sequence

import numpy as np

from rpl_sim2sim.course.boxes import Pose
from rpl_sim2sim.course.steering import wrap_angle
from rpl_sim2sim.errors import InputError

ARC_STEP_RAD = math.radians(5.0)
"""An arc is kept as chords that each turn by this much at most."""
LOOK_AHEAD_M = 0.3
"""Curvature is a mean over this distance, because a robot takes a step or so to begin a turn."""
CORNER_RADIUS_M = 0.6
SHARPEST_CORNER_RAD = math.radians(150.0)
LEAST_LEG_M = 0.01
SEARCH_M = 0.5
"""How far along the route `locate` looks for a nearer point, from the best so far."""


class Place(NamedTuple):
    """Where something is, as the route sees it."""

    progress_m: float
    offset_m: float
    """To the left of the route."""
    heading_rad: float
    """The route's own heading there. It is not wrapped, so two left half turns make 2 pi."""


class Route:
    """Straight lines and arcs on the walking surface, continued straight and level past both ends."""

    def __init__(
        self, progress_m: Sequence[float], poses: Sequence[Pose], height_m: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """The route has `poses` at `progress_m`, which rises from 0. `height_m` gives the surface's z by progress."""
        self.length_m = float(progress_m[-1])
        self.height_m = height_m
        self._progress_m = list(progress_m)
        self._poses = list(poses)
        self._table = np.array([progress_m, *zip(*poses)])

    @classmethod
    def through(cls, waypoints_m: Sequence[Sequence[float]] | np.ndarray) -> Route:
        """The route through two or more points (x, y), at a height of 0. It rounds each corner from the inside.

        A corner's radius is CORNER_RADIUS_M, or less where that would take more than half of a line next to it.
        """
        points_m = [tuple(map(float, point[:2])) for point in waypoints_m]
        if len(points_m) < 2 or not all(len(point) == 2 and np.isfinite(point).all() for point in points_m):
            raise InputError("a route needs two or more points, each with a finite x and y")
        legs_m = np.diff(points_m, axis=0)
        lengths_m = np.hypot(*legs_m.T)
        if lengths_m.min() < LEAST_LEG_M:
            first = int(lengths_m.argmin()) + 1
            raise InputError(f"points {first} and {first + 1} of the route are at the same x and y")
        headings_rad = np.arctan2(legs_m[:, 1], legs_m[:, 0])
        turns_rad = wrap_angle(np.diff(headings_rad))
        if (np.abs(turns_rad) > SHARPEST_CORNER_RAD).any():
            number = int(np.abs(turns_rad).argmax()) + 2
            raise InputError(f"the route doubles back at point {number}; give it two corners, some way apart")
        tangents = np.tan(np.abs(turns_rad) / 2)
        cuts_m = np.minimum(CORNER_RADIUS_M * tangents, np.minimum(lengths_m[:-1], lengths_m[1:]) / 2)
        straights_m = lengths_m - np.append(cuts_m, 0.0) - np.append(0.0, cuts_m)
        pieces = [(straights_m[0], 0.0)]
        for turn_rad, tangent, cut_m, straight_m in zip(turns_rad, tangents, cuts_m, straights_m[1:]):
            pieces += [(cut_m / tangent * abs(turn_rad) if tangent else 0.0, turn_rad), (straight_m, 0.0)]
        progress_m = [0.0]
        poses = [Pose(points_m[0][0], points_m[0][1], float(headings_rad[0]))]
        for length_m, turn_rad in pieces:
            start_m = progress_m[-1]
            for along_m, pose in arc(poses[-1], float(length_m), float(turn_rad)) if length_m > 1e-6 else ():
                progress_m.append(start_m + along_m)
                poses.append(pose)
        return cls(progress_m, poses, np.zeros_like)

    def on(self, height_m: Callable[[np.ndarray], np.ndarray]) -> Route:
        """The same route on another surface."""
        return Route(self._progress_m, self._poses, height_m)

    def sample(self, progress_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points [n, 3] on the walking surface, and the headings [n], at each progress."""
        progress_m = np.asarray(progress_m, dtype=float)
        x_m, y_m, heading_rad = (np.interp(progress_m, self._table[0], row) for row in self._table[1:])
        beyond_m = progress_m - np.clip(progress_m, 0.0, self.length_m)
        x_m = x_m + beyond_m * np.cos(heading_rad)
        y_m = y_m + beyond_m * np.sin(heading_rad)
        return np.stack([x_m, y_m, self.height_m(progress_m)], axis=-1), heading_rad

    def heading_rad(self, progress_m: np.ndarray) -> np.ndarray:
        """The route's heading at each progress."""
        return np.interp(progress_m, self._table[0], self._table[3])

    def curvature_per_m(self, progress_m: np.ndarray, sign: float = 1.0) -> np.ndarray:
        """How sharply the way turns left just ahead, in radians per metre. A `sign` of -1 looks back to the start."""
        return (self.heading_rad(progress_m + sign * LOOK_AHEAD_M) - self.heading_rad(progress_m)) / LOOK_AHEAD_M

    def pose(self, progress_m: float) -> Pose:
        """Where the route is at one progress, and which way it heads."""
        (x_m, y_m, _), heading_rad = self.sample(np.array(progress_m))
        return Pose(float(x_m), float(y_m), float(heading_rad))

    def locate(self, position_m: Sequence[float] | np.ndarray, near_progress_m: float) -> Place:
        """The place of the route's nearest point that can be reached from `near_progress_m` by coming ever nearer.

        So a robot on one flight of a staircase is never taken to be on the flight beside it, or above it.
        """
        x_m, y_m = float(position_m[0]), float(position_m[1])
        best = self._piece(near_progress_m)
        found = {best: self._project(x_m, y_m, best)}
        while True:
            _, progress_m, offset_m, heading_rad = found[best]
            pieces = range(self._piece(progress_m - SEARCH_M), self._piece(progress_m + SEARCH_M) + 1)
            found.update({piece: self._project(x_m, y_m, piece) for piece in pieces if piece not in found})
            nearest = min(found, key=found.__getitem__)
            if nearest == best:
                return Place(progress_m, offset_m, heading_rad)
            best = nearest

    def _piece(self, progress_m: float) -> int:
        """The index of the pose that comes last before `progress_m`, or -1 before the start."""
        return bisect_right(self._progress_m, progress_m) - 1

    def _project(self, x_m: float, y_m: float, piece: int) -> tuple[float, float, float, float]:
        """The distance to one piece of the route, and the `Place` of its nearest point."""
        start = self._poses[max(piece, 0)]
        start_m = self._progress_m[max(piece, 0)]
        if piece < 0:
            low_m, high_m, turn_rad = -math.inf, 0.0, 0.0
        elif piece == len(self._poses) - 1:
            low_m, high_m, turn_rad = 0.0, math.inf, 0.0
        else:
            low_m, high_m = 0.0, self._progress_m[piece + 1] - start_m
            turn_rad = self._poses[piece + 1].heading_rad - start.heading_rad
        cos, sin = math.cos(start.heading_rad + turn_rad / 2), math.sin(start.heading_rad + turn_rad / 2)
        ahead_m = cos * (x_m - start.x_m) + sin * (y_m - start.y_m)
        leftward_m = cos * (y_m - start.y_m) - sin * (x_m - start.x_m)
        along_m = min(max(ahead_m, low_m), high_m)
        distance_m = math.hypot(ahead_m - along_m, leftward_m)
        heading_rad = start.heading_rad + (turn_rad * along_m / high_m if turn_rad else 0.0)
        return distance_m, start_m + along_m, math.copysign(distance_m, leftward_m), heading_rad


def arc(start: Pose, length_m: float, turn_rad: float) -> list[tuple[float, Pose]]:
    """Distances and poses along an arc, or along a straight line if `turn_rad` is 0. They leave `start` out."""
    if abs(turn_rad) < 1e-9:
        return [(length_m, Pose(*start.point_m(length_m, 0.0), start.heading_rad))]
    radius_m = length_m / turn_rad
    chords = math.ceil(abs(turn_rad) / ARC_STEP_RAD)
    poses = []
    for chord in range(1, chords + 1):
        turned_rad = chord / chords * turn_rad
        point_m = start.point_m(radius_m * math.sin(turned_rad), radius_m * (1 - math.cos(turned_rad)))
        poses.append((chord / chords * length_m, Pose(*point_m, start.heading_rad + turned_rad)))
    return poses
