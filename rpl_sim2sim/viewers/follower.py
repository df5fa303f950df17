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
from rpl_sim2sim.viewers.glass import is_building

LIGHT_M = np.array([-4.1, -2.9, 8.0])
"""From the followed point: to the right in the picture, away from the eye, and up."""
UP = np.array([0.0, 0.0, 1.0])
FOCAL_SHARE = 0.85
INDOOR_FOCAL_SHARE = 0.45
"""Focal lengths, in widths of the picture. Within a mesh the eye is closer."""
BLOCK_PX = 4
"""A square of this side gets a ray per pixel only if its corners differ in colour. Most show one flat face."""


class Follower:
    """Draws consecutive snapshots of a simulation of `model`. Both sides of `size` are multiples of BLOCK_PX."""

    def __init__(self, model: mujoco.MjModel, size: tuple[int, int]) -> None:
        self._model = copy.copy(model)
        self._data = mujoco.MjData(model)
        self._is_in_mesh = bool(is_building(model).any())
        rows, columns = size
        focal_length_px = columns * (INDOOR_FOCAL_SHARE if self._is_in_mesh else FOCAL_SHARE)
        # The last blocks have their far corners just outside the picture.
        rays = pixel_rays(rows + 1, columns + 1, focal_length_px).reshape(rows + 1, columns + 1, 3)
        self._corner_directions = rays[::BLOCK_PX, ::BLOCK_PX].copy()
        self._block_directions = _blocks(rays[:-1, :-1].copy()).copy()
        has_material = model.geom_matid[:, None] >= 0
        self._colours = np.where(has_material, model.mat_rgba[model.geom_matid], model.geom_rgba)[:, :3]
        self._eye: SideEye | TrailingEye | None = None

    def draw(self, snapshot: Snapshot) -> np.ndarray:
        """The picture, as RGB bytes [row, column, channel]."""
        set_pose(self._model, self._data, snapshot.qpos, snapshot.is_carrying)
        if self._eye is None:
            self._eye = (TrailingEye if self._is_in_mesh else SideEye)(self._model, self._data, snapshot)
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
        to_world = looking(eye_m, followed_m)
        rays = directions.reshape(-1, 3) @ to_world.T
        right = to_world[:, 0]
        to_light_m = LIGHT_M @ np.array([right, np.cross(UP, right), UP])
        light_m = followed_m + to_light_m
        hits = cast(self._model, self._data, eye_m, rays, cutoff_m=12.0, with_normals=True)
        # A mesh's triangles may be wound either way, and are lit on the side that is seen.
        seen_side = -np.sign(np.einsum("ri,ri->r", hits.normal, rays))
        facing = (seen_side * (hits.normal @ to_light_m) / np.linalg.norm(LIGHT_M)).clip(min=0)
        is_hit = hits.distance > 0
        # Only the course receives shadows, since a ray that ends on a mesh costs many times as much.
        # A mesh receives none, since its ceiling would put everything in shadow.
        is_course = self._model.geom_bodyid[hits.geom] == COURSE_BODY
        shaded = np.flatnonzero(is_hit & (facing > 0) & is_course & (not self._is_in_mesh))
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
