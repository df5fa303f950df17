"""The robot meshes that can hide terrain from the cameras."""

from __future__ import annotations

from typing import Sequence

import mujoco
import numpy as np
import warp as wp
from scipy.spatial.transform import Rotation

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.robot.meshes import geom_mesh
from rpl_training.depth import kernels

_PER_SIDE = (
    *("hip_pitch_link", "hip_roll_link", "hip_yaw_link", "knee_link", "ankle_roll_link"),
    *("shoulder_yaw_link", "elbow_link", "wrist_roll_link", "wrist_pitch_link", "wrist_yaw_link", "rubber_hand"),
)
OCCLUDERS = ("pelvis", "pelvis_contour_link", *(f"{side}_{name}" for side in ("left", "right") for name in _PER_SIDE))
"""The meshes that are drawn: the paper's 22, and the two hip pitch links, which the front camera also sees."""


def mesh_in_body(model: mujoco.MjModel, name: str) -> tuple[int, np.ndarray, np.ndarray]:
    """A mesh's body, its vertices in that body's frame, and its faces."""
    (geom,) = np.flatnonzero(model.geom_dataid == model.mesh(name).id)
    vertices_m, faces = geom_mesh(model, geom)
    to_body = Rotation.from_quat(np.roll(model.geom_quat[geom], -1))
    return int(model.geom_bodyid[geom]), to_body.apply(vertices_m.astype(float)) + model.geom_pos[geom], faces


def upload_occluders(body_names: Sequence[str], device: str) -> kernels.Meshes:
    """Put the light G1 model's `OCCLUDERS` on a device. `body_names` gives the bodies' indices in the scene."""
    model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
    bodies = []
    bounds = []
    triangles = []
    for name in OCCLUDERS:
        body, vertices, faces = mesh_in_body(model, name)
        centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        bodies.append(body_names.index(model.body(body).name))
        radius = np.linalg.norm(vertices - centre, axis=1).max()
        bounds.append([*centre, radius])
        corners = vertices[faces]
        # Neighbouring threads wait for each other, so give them triangles of like size.
        sizes = np.ptp(corners, axis=1).max(axis=1)
        triangles.append(corners[np.argsort(sizes)])

    meshes = kernels.Meshes()
    meshes.body = wp.array(bodies, dtype=int, device=device)
    meshes.bound = wp.array(bounds, dtype=wp.vec4, device=device)
    meshes.triangle = wp.array(np.concatenate(triangles), dtype=wp.mat33, device=device)
    owners = np.repeat(np.arange(len(triangles)), [len(part) for part in triangles])
    meshes.first = wp.array(np.searchsorted(owners, np.arange(len(triangles) + 1)), dtype=int, device=device)
    meshes.owner = wp.array(owners, dtype=int, device=device)
    return meshes
