"""The picture of a camera that follows the robot. It needs neither a display nor GL."""

from __future__ import annotations

import copy
from functools import partial

import mujoco
import numpy as np

from rpl_sim2sim.sim.raster import Drawing, Eye, Raster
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
SIGHT_M = 12.0
BLOCK_PX = 4
"""A square of this side gets a ray per pixel only if its corners differ in colour. Most show one flat face."""


class Follower:
    """Draws consecutive snapshots of a simulation of `model`. Both sides of `size` are multiples of BLOCK_PX."""

    def __init__(self, model: mujoco.MjModel, size: tuple[int, int]) -> None:
        self._model = copy.copy(model)
        self._data = mujoco.MjData(model)
        self._is_in_mesh = bool(is_building(model).any())
        rows, columns = size
        self._focal_length_px = columns * (INDOOR_FOCAL_SHARE if self._is_in_mesh else FOCAL_SHARE)
        # The last blocks have their far corners just outside the picture.
        padded_size = rows + 1, columns + 1
        self._directions = pixel_rays(*padded_size, self._focal_length_px)
        pixels = np.arange(len(self._directions)).reshape(*padded_size, 1)
        self._corner_pixels = pixels[::BLOCK_PX, ::BLOCK_PX, 0].copy()
        self._block_pixels = _blocks(pixels[:-1, :-1].copy())[..., 0].copy()
        # The robot's small faces are drawn sooner than rays find them, and the course's large ones are not.
        self._raster = Raster(model, padded_size, for_rays=model.geom_bodyid == COURSE_BODY)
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
        eye = Eye(eye_m, looking(eye_m, followed_m), self._focal_length_px, SIGHT_M)
        shade = partial(self._shade, eye, followed_m, self._raster.draw(self._data, eye))

        corners = shade(self._corner_pixels)
        first = corners[:-1, :-1]
        differs = (first != corners[1:, :-1]) | (first != corners[:-1, 1:]) | (first != corners[1:, 1:])
        is_uneven = differs[..., 0] | differs[..., 1] | differs[..., 2]
        picture = first.repeat(BLOCK_PX, axis=1).repeat(BLOCK_PX, axis=0)
        _blocks(picture)[is_uneven] = shade(self._block_pixels[is_uneven])
        return picture

    def _shade(self, eye: Eye, followed_m: np.ndarray, drawing: Drawing, pixels: np.ndarray) -> np.ndarray:
        """The colour of each of these pixels, as RGB bytes."""
        eye_m = eye.origin_m
        rays = self._directions.take(pixels.ravel(), axis=0) @ eye.rotation.T
        right = eye.rotation[:, 0]
        to_light_m = LIGHT_M @ np.array([right, np.cross(UP, right), UP])
        light_m = followed_m + to_light_m
        groups = self._raster.groups_for_rays
        hits = cast(self._model, self._data, eye_m, rays, eye.cutoff_m, with_normals=True, groups=groups)
        drawing.add_to(hits, pixels.ravel())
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
        return (255 * colours.clip(0, 1)).astype(np.uint8).reshape(*pixels.shape, 3)


def _blocks(image: np.ndarray) -> np.ndarray:
    """A view of [row, column, channel] as [block's row, block's column, row in it, column in it, channel]."""
    rows, columns, channels = image.shape
    return image.reshape(rows // BLOCK_PX, BLOCK_PX, columns // BLOCK_PX, BLOCK_PX, channels).swapaxes(1, 2)
