"""Boxes and small meshes in a camera's image. It gives what MuJoCo's rays would, several times as fast."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np

from rpl_sim2sim.robot.meshes import geom_mesh
from rpl_sim2sim.sim.rays import VISIBLE_GROUPS, Hits

MOST_FACES = 5000
"""In a larger mesh, rays find the few faces that show sooner than all can be drawn."""
OVERLAP = 1e-9
"""Faces are widened by this much, so that rounding loses no pixel on an edge between two."""
_BOX_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_BOX_SIDES = np.array([[0, 1, 3, 2], [0, 1, 5, 4], [0, 2, 6, 4], [4, 5, 7, 6], [2, 3, 7, 6], [1, 3, 7, 5]])
"""Those at the low ends of x, y and z, and then those at the high ends."""
_SIDE_FACES = np.stack([_BOX_SIDES[:, [0, 1, 2]].T, _BOX_SIDES[:, [0, 2, 3]].T], axis=1)
"""[corner, half, side]"""


class Eye(NamedTuple):
    """A pinhole camera in the world."""

    origin_m: np.ndarray
    rotation: np.ndarray
    """Its right, down and forward, as columns."""
    focal_length_px: float
    cutoff_m: float
    """Shapes that lie wholly further away are left out."""


class Drawing(NamedTuple):
    """What the rays of an image's pixels would meet of the drawn shapes."""

    hits: Hits
    hit_of_pixel: np.ndarray
    """Row by row: an index into `hits`, or -1."""

    def add_to(self, hits: Hits, pixels: np.ndarray) -> None:
        """Change the `hits` of these pixels' rays, where a drawn shape is nearer."""
        hit = self.hit_of_pixel.take(pixels)
        rays = np.flatnonzero(hit >= 0)
        distance = hits.distance[rays]
        rays = rays[(distance < 0) | (distance > self.hits.distance[hit[rays]])]
        for values, drawn in zip(hits, self.hits):
            values[rays] = drawn.take(hit[rays], axis=0)


class _Triangles(NamedTuple):
    vertices: np.ndarray
    """[image coordinate, vertex]"""
    faces: np.ndarray
    """[corner, face]: the vertices' numbers."""
    geoms: np.ndarray
    first_vertices: np.ndarray
    """The number of the first vertex of each of the `geoms`."""


class _Fragments(NamedTuple):
    """One for each pixel that each face covers, hidden or not."""

    pixel: np.ndarray
    nearness_per_m: np.ndarray
    """The inverse of the depth."""
    span: np.ndarray
    """A span is what one face covers of one row."""
    face_of_span: np.ndarray


class Raster:
    """Draws box and mesh geoms of a model, from both sides, into images of `size` (rows, columns).

    A point's image coordinates are (column, row, 1) times its depth. They are linear, and so hold behind the lens too.
    """

    def __init__(
        self, model: mujoco.MjModel, size: tuple[int, int], for_rays: np.ndarray | bool = False, unseen: int = -1
    ) -> None:
        """It draws the visible geoms, other than those of the mask `for_rays` and the one numbered `unseen`."""
        is_box = model.geom_type == mujoco.mjtGeom.mjGEOM_BOX
        is_mesh = model.geom_type == mujoco.mjtGeom.mjGEOM_MESH
        is_drawable = is_box | (is_mesh & (model.mesh_facenum[model.geom_dataid] <= MOST_FACES))
        is_visible = VISIBLE_GROUPS[model.geom_group] > 0
        left_groups = model.geom_group[is_visible & (for_rays | ~is_drawable)]
        self.groups_for_rays = np.isin(range(mujoco.mjNGROUP), left_groups).astype(np.uint8)
        """1 for each geom group that is not drawn. Rays can only be aimed at whole groups."""
        is_drawn = is_visible & ~np.isin(model.geom_group, left_groups) & (np.arange(model.ngeom) != unseen)
        self._geoms = np.flatnonzero(is_drawn)
        self._is_box = is_box
        self._radius_m = model.geom_rbound[self._geoms]
        self._half_size_m = model.geom_size
        bounds_m = model.geom_aabb[:, None, :3] + _BOX_CORNERS * model.geom_aabb[:, None, 3:]
        self._bounds_m = _homogeneous(bounds_m)
        """[geom, coordinate, corner] of the box around each geom, in its own frame."""
        meshes = {geom: geom_mesh(model, geom) for geom in np.flatnonzero(is_drawn & is_mesh).tolist()}
        self._vertices_m = {geom: _homogeneous(vertices_m) for geom, (vertices_m, _) in meshes.items()}
        self._faces = {geom: np.array(faces.T, int, order="C") for geom, (_, faces) in meshes.items()}
        self._rows, self._columns = rows, columns = size
        self._borders = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, columns - 1], [0, -1, rows - 1], [0, 0, 1]], float)
        """The planes around the view, in image coordinates. Each is positive on its inner side."""

    def depth_m(self, data: mujoco.MjData, eye: Eye) -> np.ndarray:
        """Each pixel's depth, row by row; infinite where it shows none of the shapes."""
        with np.errstate(divide="ignore", invalid="ignore"):
            vertices, faces, _, _ = self._triangles(data, eye)
            return 1 / self._nearness_per_m(self._fragments(vertices.take(faces, axis=1)))

    def draw(self, data: mujoco.MjData, eye: Eye) -> Drawing:
        """Each pixel's geom and normal, besides its depth."""
        with np.errstate(divide="ignore", invalid="ignore"):
            triangles = self._triangles(data, eye)
            corners = triangles.vertices.take(triangles.faces, axis=1)
            fragments = self._fragments(corners)
        shown = np.flatnonzero(fragments.nearness_per_m == self._nearness_per_m(fragments)[fragments.pixel])
        face = fragments.face_of_span[fragments.span[shown]]
        geom = triangles.geoms[triangles.first_vertices.searchsorted(triangles.faces[0, face], "right") - 1]
        normal = _weights(corners.take(face, axis=2)).sum(axis=1).T @ self._to_image(eye)
        normal /= np.linalg.norm(normal, axis=1, keepdims=True)
        hit_of_pixel = np.full(self._rows * self._columns, -1, np.int32)
        hit_of_pixel[fragments.pixel[shown]] = np.arange(len(shown))
        return Drawing(Hits(1 / fragments.nearness_per_m[shown], geom, normal), hit_of_pixel)

    def _to_image(self, eye: Eye) -> np.ndarray:
        """Turns an offset from the eye into image coordinates."""
        focal_px = eye.focal_length_px
        middle_column, middle_row = (self._columns - 1) / 2, (self._rows - 1) / 2
        return np.array([[focal_px, 0, middle_column], [0, focal_px, middle_row], [0, 0, 1]]) @ eye.rotation.T

    def _triangles(self, data: mujoco.MjData, eye: Eye) -> _Triangles:
        """The faces that may show in a pixel, as one mesh."""
        offsets_m = data.geom_xpos.take(self._geoms, axis=0) - eye.origin_m
        is_near = np.square(offsets_m).sum(axis=1) <= np.square(eye.cutoff_m + self._radius_m)
        geoms = self._geoms[is_near]
        poses = np.concatenate([data.geom_xmat[geoms].reshape(-1, 3, 3), offsets_m[is_near, :, None]], axis=2)
        to_image = self._to_image(eye) @ poses
        bounds = to_image @ self._bounds_m[geoms]
        is_in_view = (self._borders @ bounds >= 0).any(axis=2).all(axis=1)
        is_box = self._is_box[geoms]
        boxes, meshes = (np.flatnonzero(is_in_view & is_kind) for is_kind in (is_box, ~is_box))

        vertices = [bounds[boxes].swapaxes(0, 1).reshape(3, -1)]
        faces = [_facing_faces(poses[boxes], self._half_size_m[geoms[boxes]])]
        first_vertices = list(range(0, vertices[0].shape[1] + 1, len(_BOX_CORNERS)))
        for geom, mesh_to_image in zip(geoms[meshes].tolist(), to_image[meshes]):
            vertices.append(mesh_to_image.dot(self._vertices_m[geom]))
            faces.append(self._faces[geom] + first_vertices[-1])
            first_vertices.append(first_vertices[-1] + vertices[-1].shape[1])
        all_vertices = np.concatenate(vertices, axis=1)
        kept_faces = self._around_pixels(all_vertices, np.concatenate(faces, axis=1))
        return _Triangles(all_vertices, kept_faces, geoms[np.concatenate([boxes, meshes])], np.array(first_vertices))

    def _around_pixels(self, vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """These faces, less those that lie between two rows, between two columns, or beyond a border."""
        # A vertex's cell is the column and the row that follow it, as the two halves of one number.
        cells = np.empty((vertices.shape[1], 2), np.int16)
        for axis, pixels in enumerate((self._columns, self._rows)):
            cells[:, axis] = np.minimum(np.maximum(np.ceil(vertices[axis] / vertices[2]), 0.0), float(pixels))
        is_behind = vertices[2] <= 0
        cells[is_behind] = -1
        first, second, third = cells.view(np.int32).take(faces)
        differences = ((first ^ second) | (first ^ third)).view(np.int16)
        return faces.compress((differences[0::2] != 0) & (differences[1::2] != 0), axis=1)

    def _fragments(self, corners: np.ndarray) -> _Fragments:
        """What faces cover, whose corners are [image coordinate, corner, face]."""
        _, y, z = corners
        # A face that reaches behind the lens can be in any row.
        corner_rows = np.where(z > 0, y / z, np.nan)
        top, bottom = np.fmax(corner_rows.min(axis=0), 0), np.fmin(corner_rows.max(axis=0), self._rows - 1)
        face, row = _whole_numbers(top - OVERLAP, bottom + OVERLAP)
        per_column, at_left, constant = _weights(corners).take(face, axis=2)
        at_left *= row.astype(float)
        at_left += constant
        zero_column = (-OVERLAP - at_left) / per_column
        # An edge bounds a row either at its left or at its right, and is infinitely far away on the other side.
        other_side = np.copysign(np.inf, per_column)
        left = np.minimum(zero_column, other_side).max(axis=0, initial=0)
        right = np.maximum(zero_column, other_side).min(axis=0, initial=self._columns - 1)
        span, column = _whole_numbers(left, right)
        nearness_per_m = per_column.sum(axis=0).take(span)
        nearness_per_m *= column
        nearness_per_m += at_left.sum(axis=0).take(span)
        return _Fragments((row * self._columns).take(span) + column, nearness_per_m, span, face)

    def _nearness_per_m(self, fragments: _Fragments) -> np.ndarray:
        """Each pixel's inverse depth, which is 0 without a fragment."""
        nearness_per_m = np.zeros(self._rows * self._columns)
        np.maximum.at(nearness_per_m, fragments.pixel, fragments.nearness_per_m)
        return nearness_per_m


def _homogeneous(points_m: np.ndarray) -> np.ndarray:
    """From [..., point, xyz] to [..., (x, y, z, 1), point]."""
    return np.ascontiguousarray(np.insert(points_m, 3, 1, axis=-1).swapaxes(-1, -2), float)


def _facing_faces(poses: np.ndarray, half_sizes_m: np.ndarray) -> np.ndarray:
    """[corner, face] of the sides of boxes that an eye can see, with all the boxes' corners numbered in a row.

    `poses` is [box, xyz, its three axes and then its offset from the eye].
    """
    centres_m = (poses[:, :, :3] * poses[:, :, 3:]).sum(axis=1)
    is_facing = np.concatenate([centres_m >= half_sizes_m, centres_m <= -half_sizes_m], axis=1)
    is_around_eye = ~is_facing.any(axis=1, keepdims=True)
    box, side = (is_facing | is_around_eye).nonzero()
    return (_SIDE_FACES.take(side, axis=2) + len(_BOX_CORNERS) * box).reshape(3, -1)


def _weights(corners: np.ndarray) -> np.ndarray:
    """[image coordinate, corner, face]: each corner's weight, as a linear function of a pixel's (column, row, 1).

    A pixel is that weighted sum of the corners. It is within the face if no weight is negative, and the weights add up
    to its inverse depth.
    """
    x, y, z = corners[:, 0]
    (x1, y1, z1), (x2, y2, z2) = corners.take((1, 2, 0), axis=1), corners.take((2, 0, 1), axis=1)
    weights = np.array([y1 * z2 - z1 * y2, z1 * x2 - x1 * z2, x1 * y2 - y1 * x2])
    weights *= 1 / (x * weights[0, 0] + y * weights[1, 0] + z * weights[2, 0])
    return weights


def _whole_numbers(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each whole number within each range, the range's index and the number. A range with a NaN has none."""
    first = np.ceil(low)
    counts = np.fmax(np.floor(high) - first + 1, 0).astype(int)
    ends = counts.cumsum()
    ranges = np.arange(len(counts)).repeat(counts)
    numbers = (first.astype(int) - ends + counts).take(ranges)
    numbers += np.arange(len(ranges))
    return ranges, numbers
