"""MuJoCo's own rays against the course and the robot's meshes. They need no GL."""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np

from rpl_sim2sim.sim.scene import COLLISION_GROUP

VISIBLE_GROUPS = (np.arange(mujoco.mjNGROUP) < COLLISION_GROUP).astype(np.uint8)
"""1 for each geom group of the course and of the robot, but not for its collision shapes."""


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
    groups: np.ndarray = VISIBLE_GROUPS,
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
        groups,
        True,
        -1,
        hits.geom,
        hits.distance,
        normal,
        count,
        cutoff_m,
    )
    return hits
