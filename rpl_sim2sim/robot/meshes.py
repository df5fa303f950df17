"""The meshes of a compiled MuJoCo model."""

from __future__ import annotations

import mujoco
import numpy as np


def geom_mesh(model: mujoco.MjModel, geom: int) -> tuple[np.ndarray, np.ndarray]:
    """A mesh geom's [vertex, xyz] in metres in its own frame, and its [face, corner]. Both are views of the model."""
    mesh = model.geom_dataid[geom]
    vertices_m = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    return vertices_m, faces
