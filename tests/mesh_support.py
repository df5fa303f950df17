"""Helpers for the tests of meshes."""

import numpy as np
import trimesh


def sheet(corner_m, along_m, across_m, edge_m=99.0):
    """A rectangle of triangles, whose normal is the cross product of its two sides."""
    columns, rows = (int(np.ceil(np.linalg.norm(side_m) / edge_m)) + 1 for side_m in (along_m, across_m))
    along, across = (
        shares.reshape(-1, 1) for shares in np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
    )
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = first + np.array([0, 1, columns + 1, 0, columns + 1, columns])
    return trimesh.Trimesh(corner_m + along * along_m + across * across_m, faces.reshape(-1, 3), process=False)
