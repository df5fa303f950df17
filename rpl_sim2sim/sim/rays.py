"""MuJoCo's own rays against the course and the robot's meshes. They need no GL."""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np

from rpl_sim2sim.sim.scene import HEAD_GROUP

HEADLESS_GROUPS = np.array([1, 1, 0, 0, 0, 0], np.uint8)
"""The course and the robot's meshes, but not its head or its collision shapes."""
VISIBLE_GROUPS = HEADLESS_GROUPS | (np.arange(len(HEADLESS_GROUPS)) == HEAD_GROUP)


class Hits(NamedTuple):
    """What each ray met."""

    distance: np.ndarray
    """In lengths of each direction; negative for a miss."""
    geom: np.ndarray
    normal: np.ndarray


def pixel_rays(rows: int, columns: int, focal_length_px: float) -> np.ndarray:
    """Each pixel's direction, as [pixel, (right, down, forward)]. Forward is 1, so a distance along one is a depth."""
    row, column = np.mgrid[:rows, :columns].reshape(2, -1)
    right = (column - (columns - 1) / 2) / focal_length_px
    down = (row - (rows - 1) / 2) / focal_length_px
    return np.stack([right, down, np.ones_like(right)], axis=1)


def cast(
    model: mujoco.MjModel,
    data: mujoco.MjData,
    origin_m: np.ndarray,
    directions: np.ndarray,
    cutoff_m: float,
    with_normals: bool = False,
    sees_head: bool = True,
) -> Hits:
    """Cast [ray, xyz] from one point, ignoring shapes that lie wholly beyond `cutoff_m`."""
    count = len(directions)
    hits = Hits(np.empty(count), np.empty(count, np.int32), np.empty((count if with_normals else 0, 3)))
    normal = hits.normal.ravel() if with_normals else None
    mujoco.mj_multiRay(
        model,
        data,
        origin_m,
        directions.ravel(),
        VISIBLE_GROUPS if sees_head else HEADLESS_GROUPS,
        True,
        -1,
        hits.geom,
        hits.distance,
        normal,
        count,
        cutoff_m,
    )
    return hits
