"""Holosoma's MuJoCo, with the ground's mesh in its scene, and per-robot masses and friction."""

from __future__ import annotations

from typing import Sequence

import mujoco
import numpy as np
import torch
import warp as wp
from holosoma.simulator.mujoco.mujoco import MuJoCo
from scipy.spatial.transform import Rotation

from rpl_training.simulator.hosted.ground import UNIT_BOX


class Host(MuJoCo):
    """Holosoma's MuJoCo, classic or Warp, as `HostedSimulator` needs it."""

    def _setup_scene(self) -> None:
        """MuJoCo would collide with the mesh's convex hull, so each box in it becomes a geom again."""
        ground = self.terrain_manager
        # The stock G1 needs a plane named floor. It lies below all tiles.
        ground.mesh_type = "plane"
        super()._setup_scene()
        for corners_m in ground.mesh.vertices.reshape(-1, *UNIT_BOX.vertices.shape):
            half_axes_m = corners_m.T @ UNIT_BOX.vertices / len(corners_m)
            half_size_m = np.linalg.norm(half_axes_m, axis=0)
            self.scene_manager.world_spec.worldbody.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                pos=corners_m.mean(axis=0),
                size=half_size_m,
                quat=Rotation.from_matrix(half_axes_m / half_size_m).as_quat()[[3, 0, 1, 2]],
                # MuJoCo takes the larger friction, so the robot's counts.
                friction=[0.001, 0, 0],
            )

    def set_links(
        self, names: Sequence[str], mass_kg: torch.Tensor, centre_m: torch.Tensor, inertia_scale: torch.Tensor
    ) -> None:
        """Set the named links' masses and centres of mass, and scale their inertias. Tensors are [robot, link]."""
        bodies = [self.body_ids[self.body_names.index(name)] for name in names]
        inertia = self._field("body_inertia")[:, bodies] * inertia_scale[..., None]
        for name, values in (("body_mass", mass_kg), ("body_ipos", centre_m), ("body_inertia", inertia)):
            field = self._field(name)
            field[:, bodies] = values.to(field)

    def set_friction(self, robots: torch.Tensor, friction: torch.Tensor) -> None:
        """Set the coefficient between each of `robots` and the ground."""
        field = self._field("geom_friction")
        own_geoms = self.root_model.geom_bodyid.nonzero()[0]
        field[robots.to(field.device)[:, None], own_geoms, 0] = friction.to(field)[:, None]

    def _field(self, name: str) -> torch.Tensor:
        """A field of the model that is stepped, as [robot, ...]. It shares the model's memory."""
        if hasattr(self.backend, "mjw_model"):
            return wp.to_torch(getattr(self.backend.mjw_model, name))
        return torch.from_numpy(getattr(self.root_model, name))[None]
