"""Triangle meshes of a MuJoCo model's bodies and of loose boxes, for the browser."""

from __future__ import annotations

import copy
from typing import Sequence

import mujoco
import numpy as np
import trimesh
from mjviser.conversions import merge_geoms

from rpl_sim2sim.course.boxes import Box

GAMMA = 2.2


def body_meshes(model: mujoco.MjModel, groups: int) -> dict[int, trimesh.Trimesh]:
    """For each body that has shapes in the first `groups` geom groups, one coloured mesh in its own frame."""
    is_drawn = (model.geom_group < groups) & (model.geom_rgba[:, 3] > 0)
    # Browsers take a mesh's colours for linear ones.
    model = copy.copy(model)
    model.geom_rgba[:, :3] **= GAMMA
    model.mat_rgba[:, :3] **= GAMMA
    return {
        int(body): merge_geoms(model, np.flatnonzero(is_drawn & (model.geom_bodyid == body)).tolist())
        for body in np.unique(model.geom_bodyid[is_drawn])
    }


def box_mesh(boxes: Sequence[Box]) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and triangles of all the boxes."""
    cube = trimesh.creation.box((2, 2, 2))
    vertices_m = [
        (cube.vertices * box.half_size_m) @ trimesh.transformations.quaternion_matrix(box.quat_wxyz)[:3, :3].T
        + box.centre_m
        for box in boxes
    ]
    faces = cube.faces + len(cube.vertices) * np.arange(len(boxes))[:, None, None]
    return np.reshape(vertices_m, (-1, 3)), faces.reshape(-1, 3)
