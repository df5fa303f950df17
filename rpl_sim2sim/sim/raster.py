"""The depth of boxes and small meshes in a camera's image. It gives what MuJoCo's rays would, several times as fast."""

from __future__ import annotations

from itertools import product

import mujoco
import numpy as np

from rpl_sim2sim.robot.meshes import geom_mesh

MOST_FACES = 5000
"""In a larger mesh, rays find the few faces that show sooner than all can be drawn."""
OVERLAP = 1e-9
"""Faces are widened by this much, so that rounding loses no pixel on an edge between two."""
_BOX_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_BOX_SIDES = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]])
_BOX_FACES = np.vstack([_BOX_SIDES[:, [0, 1, 2]], _BOX_SIDES[:, [0, 2, 3]]])
_BORDER_BITS = np.array([[1], [2], [4], [8], [16]], np.uint8)


def is_drawable(model: mujoco.MjModel) -> np.ndarray:
    """Whether each geom is a box or a small mesh."""
    is_small = model.mesh_facenum[model.geom_dataid] <= MOST_FACES
    is_mesh = model.geom_type == mujoco.mjtGeom.mjGEOM_MESH
    return (model.geom_type == mujoco.mjtGeom.mjGEOM_BOX) | (is_mesh & is_small)


class Raster:
    """Draws some box and mesh geoms of a model, from both sides, into images of `size` (rows, columns).

    A point's image coordinates are (column, row, 1) times its depth. They are linear, and so hold behind the lens too.
    """

    def __init__(self, model: mujoco.MjModel, geoms: np.ndarray, size: tuple[int, int]) -> None:
        self._geoms = geoms
        self._radius_m = model.geom_rbound[self._geoms]
        self._vertices_m, self._faces = zip(*(_triangles(model, geom) for geom in geoms))
        self._rows, self._columns = rows, columns = size
        self._borders = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, columns - 1], [0, -1, rows - 1], [0, 0, 1]], float)
        """The planes around the view, in image coordinates. Each is positive on its inner side."""

    def depth_m(
        self, data: mujoco.MjData, origin_m: np.ndarray, rotation: np.ndarray, focal_px: float, cutoff_m: float
    ) -> np.ndarray:
        """Each pixel's depth, row by row; infinite where it shows none of the shapes.

        The columns of `rotation` are the camera's right, down and forward in the world.
        Shapes that lie wholly beyond `cutoff_m` are left out.
        """
        middle_column, middle_row = (self._columns - 1) / 2, (self._rows - 1) / 2
        to_image = np.array([[focal_px, 0, middle_column], [0, focal_px, middle_row], [0, 0, 1]]) @ rotation.T
        nearness_per_m = np.zeros(self._rows * self._columns)
        offsets_m = data.geom_xpos[self._geoms] - origin_m
        centres = offsets_m @ to_image.T
        reach = self._radius_m[:, None] * np.linalg.norm(self._borders @ to_image, axis=1)
        is_near = np.linalg.norm(offsets_m, axis=1) <= cutoff_m + self._radius_m
        in_view = np.flatnonzero(is_near & (centres @ self._borders.T > -reach).all(axis=1))
        with np.errstate(divide="ignore", invalid="ignore"):
            if len(in_view):
                turns = to_image @ data.geom_xmat[self._geoms[in_view]].reshape(-1, 3, 3)
                self._draw(*self._joined(in_view, turns, centres[in_view]), nearness_per_m)
            return 1 / nearness_per_m

    def _joined(self, shapes: np.ndarray, turns: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These shapes as one mesh: image coordinates [coordinate, vertex], and vertex numbers [corner, face]."""
        vertices, faces, count = [], [], 0
        for shape, turn, centre in zip(shapes.tolist(), turns, centres[:, :, None]):
            vertices.append(turn @ self._vertices_m[shape] + centre)
            faces.append(self._faces[shape] + count)
            count += vertices[-1].shape[1]
        return np.concatenate(vertices, axis=1), np.concatenate(faces, axis=1)

    def _draw(self, vertices: np.ndarray, faces: np.ndarray, nearness_per_m: np.ndarray) -> None:
        """Raise each pixel's inverse depth to that of the faces over it."""
        beyond = np.bitwise_or.reduce((self._borders @ vertices < 0) * _BORDER_BITS).take(faces)
        faces = faces.compress(beyond[0] & beyond[1] & beyond[2] == 0, axis=1)
        x, y, z = corners = vertices.take(faces, axis=1)

        # A pixel's (column, row, 1) is a weighted sum of a face's corners, and within it if no weight is negative.
        (x1, y1, z1), (x2, y2, z2) = corners[:, [1, 2, 0]], corners[:, [2, 0, 1]]
        weights = np.array([y1 * z2 - z1 * y2, z1 * x2 - x1 * z2, x1 * y2 - y1 * x2])
        weights /= x[0] * weights[0, 0] + y[0] * weights[1, 0] + z[0] * weights[2, 0]

        # A face that reaches behind the lens can be in any row.
        corner_rows = np.where(z > 0, y / z, np.nan)
        top, bottom = np.fmax(corner_rows.min(axis=0), 0), np.fmin(corner_rows.max(axis=0), self._rows - 1)
        face, row = _whole_numbers(top - OVERLAP, bottom + OVERLAP)
        per_column, per_row, constant = weights.take(face, axis=2)
        at_left = per_row * row + constant
        zero_column = (-OVERLAP - at_left) / per_column
        is_right_edge = np.signbit(per_column)
        left = np.where(is_right_edge, 0, zero_column).max(axis=0, initial=0)
        right = np.where(is_right_edge, zero_column, np.inf).min(axis=0, initial=self._columns - 1)
        span, column = _whole_numbers(left, right)

        # The weights add up to the inverse depth.
        drawn_per_m = per_column.sum(axis=0)[span] * column + at_left.sum(axis=0)[span]
        np.maximum.at(nearness_per_m, (row * self._columns)[span] + column, drawn_per_m)


def _triangles(model: mujoco.MjModel, geom: int) -> tuple[np.ndarray, np.ndarray]:
    """A box's or a mesh's vertices [xyz, vertex] in its own frame, and their numbers [corner, face]."""
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_BOX:
        vertices_m, faces = _BOX_CORNERS * model.geom_size[geom], _BOX_FACES
    else:
        vertices_m, faces = geom_mesh(model, geom)
    return np.array(vertices_m.T, float, order="C"), np.array(faces.T, int, order="C")


def _whole_numbers(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each whole number within each range, the range's index and the number. A range with a NaN has none."""
    first = np.ceil(low)
    counts = np.fmax(np.floor(high) - first + 1, 0).astype(int)
    ranges = np.repeat(np.arange(len(counts)), counts)
    return ranges, np.arange(len(ranges)) + (first - counts.cumsum() + counts)[ranges].astype(int)
