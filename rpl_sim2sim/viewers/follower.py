"""The picture of a camera that follows the robot. It is ray cast, so it needs neither a display nor GL."""

from __future__ import annotations

import copy

import mujoco
import numpy as np

from rpl_sim2sim.sim.rays import cast, pixel_rays
from rpl_sim2sim.sim.scene import set_pose
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.sim.terrain import COURSE_BODY
from rpl_sim2sim.sim.world import SKY_RGB
from rpl_sim2sim.viewers.eye import SideEye, TrailingEye, looking

LIGHT_M = np.array([-3.0, -4.0, 8.0])
"""From the followed point."""
BLOCK_PX = 4
"""A square of this side gets a ray per pixel only if its corners differ in colour. Most show one flat face."""


class Follower:
    """Draws consecutive snapshots of a simulation of `model`. Both sides of `size` are multiples of BLOCK_PX."""

    def __init__(self, model: mujoco.MjModel, size: tuple[int, int]) -> None:
        self._model = copy.copy(model)
        self._data = mujoco.MjData(model)
        rows, columns = size
        # The last blocks have their far corners just outside the picture.
        rays = pixel_rays(rows + 1, columns + 1, 0.85 * columns).reshape(rows + 1, columns + 1, 3)
        self._corner_directions = rays[::BLOCK_PX, ::BLOCK_PX].copy()
        self._block_directions = _blocks(rays[:-1, :-1].copy()).copy()
        has_material = model.geom_matid[:, None] >= 0
        self._colours = np.where(has_material, model.mat_rgba[model.geom_matid], model.geom_rgba)[:, :3]
        self._eye: SideEye | TrailingEye | None = None

    def draw(self, snapshot: Snapshot) -> np.ndarray:
        """The picture, as RGB bytes [row, column, channel]."""
        set_pose(self._model, self._data, snapshot.qpos, snapshot.is_carrying)
        if self._eye is None:
            is_mesh = self._model.geom_type[0] == mujoco.mjtGeom.mjGEOM_MESH
            self._eye = (TrailingEye if is_mesh else SideEye)(self._model, self._data, snapshot)
        eye_m = self._eye.follow(snapshot)
        followed_m = self._eye.target_m

        corners = self._shade(eye_m, followed_m, self._corner_directions)
        first = corners[:-1, :-1]
        is_uneven = ((first != corners[1:, :-1]) | (first != corners[:-1, 1:]) | (first != corners[1:, 1:])).any(axis=2)
        picture = first.repeat(BLOCK_PX, axis=1).repeat(BLOCK_PX, axis=0)
        _blocks(picture)[is_uneven] = self._shade(eye_m, followed_m, self._block_directions[is_uneven])
        return picture

    def _shade(self, eye_m: np.ndarray, followed_m: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """The colour that the eye sees along each of [..., (right, down, forward)], as RGB bytes."""
        rays = directions.reshape(-1, 3) @ looking(eye_m, followed_m).T
        light_m = followed_m + LIGHT_M
        hits = cast(self._model, self._data, eye_m, rays, cutoff_m=12.0, with_normals=True)
        facing = (hits.normal @ (LIGHT_M / np.linalg.norm(LIGHT_M))).clip(min=0)
        is_hit = hits.distance > 0
        # Only the course receives shadows, since a ray that ends on a mesh costs many times as much.
        shaded = np.flatnonzero(is_hit & (facing > 0) & (self._model.geom_bodyid[hits.geom] == COURSE_BODY))
        from_light_m = eye_m - light_m + hits.distance[shaded, None] * rays[shaded]
        is_lit = np.ones(len(rays), bool)
        is_lit[shaded] = cast(self._model, self._data, light_m, from_light_m, cutoff_m=25.0).distance > 0.998
        brightness = 0.5 + facing * (0.2 + 0.5 * is_lit)
        colours = np.where(is_hit[:, None], self._colours[hits.geom] * brightness[:, None], SKY_RGB)
        return (255 * colours.clip(0, 1)).astype(np.uint8).reshape(directions.shape)


def _blocks(image: np.ndarray) -> np.ndarray:
    """A view of [row, column, channel] as [block's row, block's column, row in it, column in it, channel]."""
    rows, columns, channels = image.shape
    return image.reshape(rows // BLOCK_PX, BLOCK_PX, columns // BLOCK_PX, BLOCK_PX, channels).swapaxes(1, 2)
