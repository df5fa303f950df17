"""Reads the vertices and faces of an OBJ file. Mesh libraries cut a face into a fan, which fills in a concave one."""

from __future__ import annotations

import codecs
import re

import numpy as np

from rpl_sim2sim.course.mesh import normals
from rpl_sim2sim.errors import InputError

MOST_CORNERS = 1000
"""Of a concave face."""


def read_obj(content: bytes) -> tuple[np.ndarray, np.ndarray]:
    """[vertex, xyz] and [triangle, corner]. Raises InputError for a vertex or a face that cannot be read."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "replace").encode()
    text = content.replace(codecs.BOM_UTF8, b"", 1).replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\\\n", b" ")
    lines = re.findall(rb"(?m)^[ \t]*([vf][ \t][^#\n]*)", text)
    is_vertex = np.array([line[0] == ord("v") for line in lines], bool)
    if is_vertex.all() or not is_vertex.any():
        return np.empty((0, 3)), np.empty((0, 3), int)
    # What follows a slash is a corner's texture and normal.
    faces = re.sub(rb"/\S*", b"", b"".join(b" " + line for line in lines if line[0] == ord("f")))
    try:
        vertices_m = np.loadtxt([line for line in lines if line[0] == ord("v")], usecols=(1, 2, 3), ndmin=2)
        # No vertex is numbered 0, so that can mark where each face starts.
        numbers = np.loadtxt([faces.replace(b" f", b" 0")], dtype=np.int64, ndmin=1)
    except ValueError as error:
        raise InputError(f"not a readable OBJ file ({error})") from None
    starts = np.flatnonzero(numbers == 0)
    counts = np.diff(starts, append=len(numbers)) - 1
    if len(starts) != np.count_nonzero(~is_vertex) or counts.min() < 3:
        raise InputError("a face has fewer than three corners, or names vertex 0")
    numbers = numbers[numbers != 0]
    vertices_before = np.cumsum(is_vertex)[~is_vertex].repeat(counts)
    corners = np.where(numbers > 0, numbers - 1, vertices_before + numbers)
    if corners.min() < 0 or corners.max() >= len(vertices_m):
        raise InputError("a face names a vertex that is not there")
    firsts = np.cumsum(counts) - counts
    by_count = (corners[firsts[counts == count, None] + np.arange(count)] for count in np.unique(counts))
    return vertices_m, np.concatenate([_triangles(vertices_m, polygons) for polygons in by_count])


def _triangles(vertices_m: np.ndarray, polygons: np.ndarray) -> np.ndarray:
    """Cut up [polygon, corner]. A fan covers a polygon exactly if none of its triangles faces backwards."""
    if polygons.shape[1] == 3:
        return polygons
    fans = np.stack(np.broadcast_arrays(polygons[:, :1], polygons[:, 1:-1], polygons[:, 2:]), axis=2)
    parts = normals(vertices_m[fans.reshape(-1, 3)]).reshape(fans.shape)
    wholes = parts.sum(axis=1)
    is_concave = (np.einsum("pti,pi->pt", parts, wholes) < -1e-6 * np.square(wholes).sum(axis=1)[:, None]).any(axis=1)
    cut = [
        polygon[_ears(vertices_m[polygon], whole)] for polygon, whole in zip(polygons[is_concave], wholes[is_concave])
    ]
    return np.concatenate([fans[~is_concave].reshape(-1, 3), *cut])


def _ears(corners_m: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """[triangle, corner] of one polygon, by cutting off corners that hold no other corner."""
    if len(corners_m) > MOST_CORNERS:
        raise InputError(f"a concave face has over {MOST_CORNERS} corners; export it as triangles")
    axis = np.abs(normal).argmax()
    points = corners_m[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * corners_m[:, (axis + 2) % 3]
    left = list(range(len(points)))
    triangles = []
    misses = 0
    while len(left) > 2:
        ear = points[left[:3]]
        others = points[left][~np.isin(points[left], ear)]
        sides = ((np.roll(ear, -1) - ear).conj() * (others[:, None] - ear)).imag
        is_convex = ((ear[1] - ear[0]).conjugate() * (ear[2] - ear[1])).imag >= 0
        # A face that crosses itself runs out of ears, and is then cut anywhere.
        if (is_convex and not (sides >= -1e-12).all(axis=1).any()) or misses > len(left):
            triangles.append(left[:3])
            del left[1]
            misses = misses if misses > len(left) else 0
        else:
            left.append(left.pop(0))
            misses += 1
    return np.array(triangles)
