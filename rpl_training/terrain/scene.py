"""Puts boxes and robots where Warp kernels can read them, and measures heights there."""

from __future__ import annotations

from typing import Sequence

import numpy as np
import torch
import warp as wp
from scipy.spatial.transform import Rotation

from rpl_sim2sim.course.boxes import Box
from rpl_training.terrain import kernels


def as_arrays(boxes: Sequence[Box]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centres, half sizes and rotation matrices."""
    centre_m, half_size_m, quat_wxyz = (np.array(column) for column in zip(*boxes))
    return centre_m, half_size_m, Rotation.from_quat(np.roll(quat_wxyz, -1, axis=1)).as_matrix()


def upload_tiles(tiles: Sequence[Sequence[Box]], device: str) -> kernels.BoxTiles:
    count = np.array([len(boxes) for boxes in tiles])
    used = np.arange(count.max()) < count[:, None]
    centre, half_size, rotation = as_arrays([box for boxes in tiles for box in boxes])
    reach = np.einsum("bij,bj->bi", np.abs(rotation), half_size)[:, :2]
    footprint = np.concatenate([centre[:, :2] - reach, centre[:, :2] + reach], axis=1)

    def per_tile(values: np.ndarray, dtype: type) -> wp.array:
        table = np.zeros(used.shape + values.shape[1:], np.float32)
        table[used] = values
        return wp.array(table, dtype=dtype, device=device)

    result = kernels.BoxTiles()
    result.count = wp.array(count, dtype=int, device=device)
    result.footprint = per_tile(footprint, wp.vec4)
    result.centre = per_tile(centre, wp.vec3)
    result.half_size = per_tile(half_size, wp.vec3)
    result.rotation = per_tile(rotation, wp.mat33)
    return result


def make_scene(
    tiles: kernels.BoxTiles, tile: torch.Tensor, body_position_m: torch.Tensor, body_quat_wxyz: torch.Tensor
) -> kernels.Scene:
    """The scene shares memory with `tile` [robot] (int32) and the body poses [robot, body, 3 or 4]."""
    scene = kernels.Scene()
    scene.tiles = tiles
    scene.tile = wp.from_torch(tile)
    scene.body_position = wp.from_torch(body_position_m, dtype=wp.vec3)
    scene.body_quat_wxyz = wp.from_torch(body_quat_wxyz, dtype=wp.vec4)
    return scene


class HeightProbes:
    """The same points on each of some bodies. With `level`, they turn with the body's yaw only."""

    def __init__(
        self,
        scene: kernels.Scene,
        bodies: Sequence[int],
        offsets_m: np.ndarray,
        level: bool,
        error_m: torch.Tensor | None = None,
    ) -> None:
        """`error_m` [robot, 3] moves all of a robot's points, in its tile's frame. Each `measure` reads it anew."""
        self._device, self.offsets_m = scene.tile.device, offsets_m
        body = wp.array(np.repeat(bodies, len(offsets_m)), dtype=int, device=self._device)
        offset = wp.array(np.tile(offsets_m, (len(bodies), 1)), dtype=wp.vec3, device=self._device)
        self._clearance = wp.zeros((len(scene.tile), len(body)), dtype=float, device=self._device)
        error = wp.zeros(len(scene.tile), dtype=wp.vec3, device=self._device)
        if error_m is not None:
            error = wp.from_torch(error_m, dtype=wp.vec3)
        self._inputs = [scene, body, offset, level, error, self._clearance]
        self.clearance_m = wp.to_torch(self._clearance).view(len(scene.tile), len(bodies), len(offsets_m))
        """[robot, body, point]: height above the terrain, as of the last `measure`."""

    def measure(self) -> None:
        wp.launch(kernels.probe_heights, self._clearance.shape, self._inputs, device=self._device)


def grid_m(x_m: np.ndarray, y_m: np.ndarray, z_m: float) -> np.ndarray:
    """Points [len(x) * len(y), 3], with y running fastest."""
    return np.array([(x, y, z_m) for x in x_m for y in y_m])
