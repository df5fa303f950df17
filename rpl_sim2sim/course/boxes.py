"""Oriented boxes: the one description of terrain behind contacts, height scans and depth."""

from __future__ import annotations

import math
from typing import NamedTuple, Tuple

import numpy as np

Vector = Tuple[float, float, float]


class Box(NamedTuple):
    """A solid box in the world."""

    centre_m: Vector
    half_size_m: Vector
    quat_wxyz: Tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)


class Pose(NamedTuple):
    """A place and a heading, seen from above. The heading counts from +x towards +y."""

    x_m: float
    y_m: float
    heading_rad: float

    def point_m(self, ahead_m: float, leftward_m: float) -> tuple[float, float]:
        """The x and y of a point that is given from this pose."""
        cos, sin = math.cos(self.heading_rad), math.sin(self.heading_rad)
        return self.x_m + cos * ahead_m - sin * leftward_m, self.y_m + sin * ahead_m + cos * leftward_m


def block(x_m: Tuple[float, float], y_m: Tuple[float, float], z_m: Tuple[float, float]) -> Box:
    """The axis-aligned box that spans three ranges."""
    (x0, x1), (y0, y1), (z0, z1) = x_m, y_m, z_m
    return Box(((x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2), ((x1 - x0) / 2, (y1 - y0) / 2, (z1 - z0) / 2))


def span(a: float, b: float) -> tuple[float, float]:
    """The range between two numbers, the lower first."""
    return (a, b) if a < b else (b, a)


def plate(top_centre_m: Vector, size_m: Vector, incline_rad: float, yaw_rad: float = 0.0) -> Box:
    """A box placed by its top face, which climbs along x and is turned by `yaw_rad` within its own plane."""
    x, y, z = top_centre_m
    half = (size_m[0] / 2, size_m[1] / 2, size_m[2] / 2)
    centre = (x + half[2] * math.sin(incline_rad), y, z - half[2] * math.cos(incline_rad))
    cos_p, sin_p = math.cos(incline_rad / 2), -math.sin(incline_rad / 2)
    cos_y, sin_y = math.cos(yaw_rad / 2), math.sin(yaw_rad / 2)
    return Box(centre, half, (cos_p * cos_y, sin_p * sin_y, sin_p * cos_y, cos_p * sin_y))


def rotation(box: Box) -> np.ndarray:
    """The matrix from the box's frame to the world's."""
    w, x, y, z = box.quat_wxyz
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def moved(box: Box, pose: Pose, from_x_m: float = 0.0) -> Box:
    """`box`, carried along as the point (`from_x_m`, 0) goes to `pose`, and +x turns to its heading."""
    x_m, y_m, z_m = box.centre_m
    w, x, y, z = box.quat_wxyz
    cos, sin = math.cos(pose.heading_rad / 2), math.sin(pose.heading_rad / 2)
    quat_wxyz = (cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w)
    return Box((*pose.point_m(x_m - from_x_m, y_m), z_m), box.half_size_m, quat_wxyz)
