"""Covers a mesh with flat convex patches, one cell of space at a time. MuJoCo collides only with convex shapes."""

from __future__ import annotations

from typing import Tuple

import numpy as np

from rpl_sim2sim.course.mesh import Mesh, normals

CELL_M = 0.25
FEW_TRIANGLES = 16
"""Up to this many small triangles in a cell are each a patch. More are merged."""
LARGE_AREA_M2 = 0.01
FLATNESS_M = 0.006
"""A merged patch is within this of its triangles' corners."""
LONGEST_EDGE_M = 0.017
GRID_M = 0.005
"""A merged patch may reach this far over an edge or a hole."""
CONTEXT_M = 2 * LONGEST_EDGE_M
GUESSES = 12
MOST_PLANES = 32
MOST_CORNERS = 48
_ANGLES_RAD = (np.arange(MOST_CORNERS) + 0.5) * 2 * np.pi / MOST_CORNERS
_DIRECTIONS = np.array([np.cos(_ANGLES_RAD), np.sin(_ANGLES_RAD)])
_ROTATIONS = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])

Cell = Tuple[int, ...]


class Patch:
    """A convex polygon."""

    def __init__(self, corners_m: np.ndarray, normal: np.ndarray) -> None:
        self.corners_m = corners_m
        self.normal = normal
        self.summary = np.array([corners_m.min(axis=0), corners_m.max(axis=0), normal, corners_m[0]])
        """Its lowest and its highest xyz, its normal, and a point on it."""


def patches_in(mesh: Mesh, cell: Cell) -> dict[object, Patch]:
    """Patches that cover all of the mesh in a cell. One that reaches into other cells has the same key there."""
    low_m = np.multiply(cell, CELL_M)
    triangles = mesh.near(low_m - CONTEXT_M, low_m + CELL_M + CONTEXT_M)
    if not len(triangles):
        return {}
    corners_m = mesh.corners_m(triangles)
    normal = normals(corners_m)
    areas_m2 = np.linalg.norm(normal, axis=1) / 2
    # The bounds of a slanting triangle take in much that it is nowhere near.
    apart = np.abs(((low_m + CELL_M / 2 - corners_m[:, 0]) * normal).sum(axis=1))
    is_near = (areas_m2 > 1e-12) & (apart <= (CELL_M / 2 + CONTEXT_M) * np.abs(normal).sum(axis=1))
    is_merged = is_near & (areas_m2 < LARGE_AREA_M2)
    is_merged &= is_merged.sum() > FEW_TRIANGLES
    patches: dict[object, Patch] = {
        int(triangles[i]): Patch(corners_m[i], normal[i] / (2 * areas_m2[i]))
        for i in np.flatnonzero(is_near & ~is_merged)
    }
    if is_merged.any():
        for number, patch in enumerate(_merged(_subdivided(corners_m[is_merged] - low_m))):
            patches[cell, number] = Patch(patch.corners_m + low_m, patch.normal)
    return patches


def _subdivided(corners_m: np.ndarray) -> np.ndarray:
    """The same surface near the cell at the origin, in triangles with no edge over LONGEST_EDGE_M."""
    done = []
    # NumPy is quickest along the last axis.
    left_m = np.ascontiguousarray(corners_m.transpose(2, 1, 0))
    while left_m.size:
        is_near = ((left_m.min(axis=1) <= CELL_M + CONTEXT_M) & (left_m.max(axis=1) >= -CONTEXT_M)).all(axis=0)
        squares_m2 = np.square(left_m.take((1, 2, 0), axis=1) - left_m).sum(axis=0)
        is_small = squares_m2.max(axis=0) <= LONGEST_EDGE_M**2
        done.append(left_m.compress(is_near & is_small, axis=2))
        (large,) = (is_near & ~is_small).nonzero()
        from_longest = _ROTATIONS.take(squares_m2.take(large, axis=1).argmax(axis=0), axis=1)
        turned_m = left_m.reshape(3, -1).take(from_longest * left_m.shape[2] + large, axis=1)
        left_m = np.concatenate([turned_m, turned_m], axis=2)
        left_m[:, 1, : len(large)] = left_m[:, 0, len(large) :] = (turned_m[:, 0] + turned_m[:, 1]) / 2
    return np.ascontiguousarray(np.concatenate(done, axis=2).transpose(2, 1, 0))


def _centres_m(corners_m: np.ndarray) -> np.ndarray:
    """The mean of [triangle, corner, axis] over the corners, several times as fast as by `mean`."""
    return (corners_m[:, 0] + corners_m[:, 1] + corners_m[:, 2]) / 3


def _merged(corners_m: np.ndarray) -> list[Patch]:
    """Patches for the small triangles that are centred in the cell at the origin. The rest only show what is bare."""
    centres_m = _centres_m(corners_m)
    normal = normals(corners_m)
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    is_left = ((centres_m >= -1e-9) & (centres_m < CELL_M + 1e-9)).all(axis=1)
    patches = []
    for _ in range(MOST_PLANES):
        if not is_left.any():
            break
        origin_m, axes, is_in_plane = _likeliest_plane(corners_m, centres_m, normal, np.flatnonzero(is_left))
        flat_m = ((corners_m.compress(is_in_plane, axis=0).reshape(-1, 3) - origin_m) @ axes[:2].T).reshape(-1, 3, 2)
        for outline_m in _convex_outlines(flat_m[is_left[is_in_plane]], _bare_points_m(flat_m)):
            patches.append(Patch(origin_m + outline_m @ axes[:2], axes[2]))
        is_left &= ~is_in_plane
    return patches + [Patch(corners_m[i], normal[i]) for i in np.flatnonzero(is_left)]


def _likeliest_plane(
    corners_m: np.ndarray, centres_m: np.ndarray, normal: np.ndarray, left: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A plane with many of the triangles `left`: a point, two axes and the normal, and which triangles are in it."""

    def is_in(point_m: np.ndarray, across: np.ndarray) -> np.ndarray:
        is_close = np.abs(corners_m.reshape(-1, 3) @ across - point_m @ across) <= FLATNESS_M
        return is_close[0::3] & is_close[1::3] & is_close[2::3] & (np.abs(normal @ across) > 0.5)

    guesses = left[:: -(-len(left) // GUESSES)]
    apart_m = centres_m[left] @ normal[guesses].T - (centres_m[guesses] * normal[guesses]).sum(axis=1)
    best = guesses[(np.abs(apart_m) <= FLATNESS_M).sum(axis=0).argmax()]
    point_m, across = centres_m[best], normal[best]
    members = is_in(point_m, across)
    # One triangle of a scan is tilted by noise, so the plane is fitted to those that it finds, again and again.
    for _ in range(4):
        points_m = corners_m.compress(members, axis=0).reshape(-1, 3)
        middle_m = points_m.mean(axis=0)
        fitted = np.linalg.eigh((points_m - middle_m).T @ (points_m - middle_m))[1][:, 0]
        found = is_in(middle_m, fitted)
        if not found[left].any():
            break
        has_grown = found.sum() > members.sum()
        point_m, across, members = middle_m, fitted, found
        if not has_grown:
            break
    across = across if (normal[members] @ across).sum() > 0 else -across
    along = np.cross(across, np.eye(3)[np.abs(across).argmin()])
    along /= np.linalg.norm(along)
    return point_m, np.array([along, np.cross(across, along), across]), members


def _bare_points_m(flat_m: np.ndarray) -> np.ndarray:
    """The points of a grid that none of these [triangle, corner, xy] comes near."""
    points_m = np.concatenate([flat_m, (flat_m + np.roll(flat_m, 1, axis=1)) / 2]).reshape(-1, 2)
    x, y = (np.floor(along_m / GRID_M).astype(int) for along_m in points_m.T)
    is_bare = np.ones((np.ptp(x) + 2, np.ptp(y) + 2), bool)
    is_bare[x - x.min(), y - y.min()] = False
    is_bare[1:] &= is_bare[:-1].copy()
    is_bare[:, 1:] &= is_bare[:, :-1].copy()
    return (np.argwhere(is_bare) + np.array([x.min(), y.min()])) * GRID_M


def _convex_outlines(flat_m: np.ndarray, bare_m: np.ndarray) -> list[np.ndarray]:
    """Convex polygons that cover [triangle, corner, xy], and hold none of the points `bare_m`."""
    points_m = flat_m.reshape(-1, 2)
    outermost = (_DIRECTIONS.T @ points_m.T).argmax(axis=1)
    outline_m = points_m[outermost[outermost != np.roll(outermost, 1)]]
    outward = (np.roll(outline_m, -1, axis=0) - outline_m) @ np.array([[0, -1], [1, 0]])
    bare_m = bare_m[(bare_m @ outward.T <= (outline_m * outward).sum(axis=1)).all(axis=1)]
    if not len(bare_m) or len(flat_m) == 1:
        return [outline_m]
    centres_m = _centres_m(flat_m)
    order = centres_m[:, np.ptp(centres_m, axis=0).argmax()].argsort()
    return [outline for half in np.array_split(order, 2) for outline in _convex_outlines(flat_m[half], bare_m)]
