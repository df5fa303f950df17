"""A world of triangles, such as an export or a scan of a building. It need not be closed, nor consistently wound."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Sequence

import numpy as np

COLUMN_M = 2.0
"""Triangles are sorted into square columns of this side, as those are asked for."""
LARGEST_QUERY_M = 1.0


class Mesh:
    """`vertices_m` is [vertex, xyz] with z up, and `faces` is [triangle, corner]."""

    def __init__(self, vertices_m: np.ndarray, faces: np.ndarray) -> None:
        self.vertices_m = np.asarray(vertices_m, dtype=float)
        self.faces = np.asarray(faces, dtype=np.int32)
        self._columns: dict[tuple[int, ...], tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def __reduce__(self) -> Any:
        """Worker processes get the triangles without their index."""
        return Mesh, (self.vertices_m, self.faces)

    @cached_property
    def _bounds_m(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest [xyz, triangle]."""
        by_axis_m = np.ascontiguousarray(self.vertices_m.T)
        a_m, b_m, c_m = (by_axis_m.take(corner, axis=1) for corner in self.faces.T)
        return np.minimum(np.minimum(a_m, b_m), c_m), np.maximum(np.maximum(a_m, b_m), c_m)

    def corners_m(self, triangles: np.ndarray | slice) -> np.ndarray:
        """[triangle, corner, xyz] of the triangles with these indices."""
        return self.vertices_m.take(self.faces[triangles], axis=0)

    def near(self, low_m: Sequence[float] | np.ndarray, high_m: Sequence[float] | np.ndarray) -> np.ndarray:
        """The triangles whose bounds overlap a box, in xy or in xyz. It is at most LARGEST_QUERY_M long and wide."""
        key = tuple(int((low + high) / 2 // COLUMN_M) for low, high in zip(low_m[:2], high_m[:2]))
        if key not in self._columns:
            corner_m = np.multiply(key, COLUMN_M)
            inside = _overlapping(
                *self._bounds_m, corner_m - LARGEST_QUERY_M / 2, corner_m + COLUMN_M + LARGEST_QUERY_M / 2
            )
            self._columns[key] = inside, self._bounds_m[0].take(inside, axis=1), self._bounds_m[1].take(inside, axis=1)
        triangles, lows_m, highs_m = self._columns[key]
        return triangles[_overlapping(lows_m, highs_m, low_m, high_m)]

    def levels_m(self, points_m: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each of some [point, xy] close together: the z of all triangles over or under it, and which face up."""
        # Off the round numbers, a point is not on the edge between two triangles.
        points_m = points_m + np.array([1.3e-6, 0.7e-6])
        corners_m = self.corners_m(self.near(points_m.min(axis=0), points_m.max(axis=0)))
        x_m, y_m = (corners_m[:, :, axis] - points_m[:, axis, None, None] for axis in (0, 1))
        # Twice the area between the point and the edge across from each corner, as [point, triangle, corner].
        areas = x_m[..., (1, 2, 0)] * y_m[..., (2, 0, 1)] - x_m[..., (2, 0, 1)] * y_m[..., (1, 2, 0)]
        levels = []
        for weights, is_inside in zip(areas, (areas > 0).all(axis=2) | (areas < 0).all(axis=2)):
            totals = weights[is_inside].sum(axis=1)
            levels.append(((weights[is_inside] * corners_m[is_inside, :, 2]).sum(axis=1) / totals, totals > 0))
        return levels


def normals(corners_m: np.ndarray) -> np.ndarray:
    """Each of [triangle, corner, xyz]'s normal, as long as twice its area."""
    return np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])


def _overlapping(lows_m: np.ndarray, highs_m: np.ndarray, low_m: Any, high_m: Any) -> np.ndarray:
    """The indices of those of the boxes [xyz, box] that overlap one box, on the axes that it has."""
    (boxes,) = ((lows_m[0] <= high_m[0]) & (highs_m[0] >= low_m[0])).nonzero()
    for lows, highs, low, high in zip(lows_m[1:], highs_m[1:], low_m[1:], high_m[1:]):
        boxes = boxes[(lows.take(boxes) <= high) & (highs.take(boxes) >= low)]
    return boxes
