"""Triangle meshes of a MuJoCo model's bodies and of loose boxes, for the browser."""

from __future__ import annotations

import copy
from typing import Sequence

import mujoco
import numpy as np
import trimesh
from mjviser.conversions import merge_geoms

from rpl_sim2sim.course.boxes import Box
from rpl_sim2sim.sim.terrain import COURSE_BODY, WALL_NORMAL_Z
from rpl_sim2sim.viewers.glass import is_barrier, is_building

GAMMA = 2.2
VISIBLE_GROUPS = 3
"""As in MuJoCo's window, shapes in later geom groups are for collision only."""


def body_meshes(model: mujoco.MjModel) -> tuple[dict[int, trimesh.Trimesh], trimesh.Trimesh]:
    """For each body that shows, one coloured mesh in its own frame; and what of the world is to be drawn as glass."""
    is_drawn = (model.geom_group < VISIBLE_GROUPS) & (model.geom_rgba[:, 3] > 0)
    barriers = is_drawn & is_barrier(model)
    buildings = is_drawn & is_building(model)
    is_solid = is_drawn & ~barriers & ~buildings
    # Browsers take a mesh's colours for linear ones.
    model = copy.copy(model)
    model.geom_rgba[:, :3] **= GAMMA
    model.mat_rgba[:, :3] **= GAMMA

    def merged(is_part: np.ndarray) -> trimesh.Trimesh:
        return merge_geoms(model, np.flatnonzero(is_part).tolist()) if is_part.any() else trimesh.Trimesh()

    solids = {int(body): merged(is_solid & (model.geom_bodyid == body)) for body in set(model.geom_bodyid[is_solid])}
    glass = merged(barriers)
    if buildings.any():
        floors = merged(buildings)
        is_floor = floors.face_normals[:, 2] > WALL_NORMAL_Z
        glass += trimesh.Trimesh(floors.vertices, floors.faces[~is_floor], process=False)
        floors.update_faces(is_floor)
        solids[COURSE_BODY] = floors + solids[COURSE_BODY] if COURSE_BODY in solids else floors
    return solids, glass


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
