"""How much of the way ahead the cameras show. Training and deployment share the rule, on tensors and on arrays."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Sequence

import numpy as np

from rpl_sim2sim.policy.depth import Camera, DepthFormat

DIRECTIONS = 16
NEAREST_M = 0.2
"""The way begins this far from the pelvis, and ends as far away as the highest camera is high."""
HALF_WIDTH_M = 0.3
POINTS = (7, 5)
"""Along the way and across it."""
TRUNK_HEIGHTS_M = {"pelvis": 0.0, "waist_yaw_link": 0.0, "waist_roll_link": 0.044, "torso_link": 0.044}
"""Above the pelvis. Only cameras on these bodies count: where the others look depends on the limbs."""
IN_THE_WAY_SHARE = 0.33
"""A reading nearer than this share of level ground's is of a load or a limb. The steepest stairs read 0.42."""
LEAST_WATCHED_SHARE = 0.3
"""A direction is watched if this share of its way lies within some camera's image."""
STAND_SHARE = 0.8
"""With more than this share of the way hidden, the robot must not walk."""


class Ways(NamedTuple):
    """Where points on level ground lie in the images, for each direction of travel. Arrays may be made tensors."""

    cell: Any
    """[direction, camera, point]: the index into a flattened image of `input_size`."""
    in_view: Any
    """[direction, camera, point]"""
    nearest: Any
    """[direction, camera, point]: the least scaled depth that can be ground."""

    @classmethod
    def of(cls, cameras: Sequence[Camera], format: DepthFormat, pelvis_height_m: float) -> Ways:
        """The ways of an upright robot."""
        heights_m = [pelvis_height_m + TRUNK_HEIGHTS_M.get(camera.body, math.nan) for camera in cameras]
        lenses_m = [np.add(camera.position_m, (0, 0, height_m)) for camera, height_m in zip(cameras, heights_m)]
        points_m = _ground_points_m(farthest_m=np.nanmax([pelvis_height_m, *(lens_m[2] for lens_m in lenses_m)]))
        per_camera = [
            _project((points_m - lens_m) @ camera.rotation, format.for_camera(camera))
            for camera, lens_m in zip(cameras, lenses_m)
        ]
        return cls(*(np.stack(arrays, axis=1) for arrays in zip(*per_camera)))

    @property
    def is_watched(self) -> Any:
        """For each direction, whether the cameras look that way."""
        return self.in_view.any(1).sum(1) >= LEAST_WATCHED_SHARE * self.in_view.shape[2]

    def is_ground(self, direction: Any, readings: Any) -> Any:
        """[..., camera, point]: whether there is a reading that can be ground. See `hidden_share` for `readings`."""
        return (readings[..., 1, :] > 0) & (readings[..., 0, :] > self.nearest[direction])

    def hidden_share(self, direction: Any, readings: Any) -> Any:
        """The share of a direction's points in view that no camera reads as ground.

        `readings` is [..., camera, channel, point]: the pooled images at `cell[direction]`.
        """
        in_view = self.in_view[direction]
        seen = (self.is_ground(direction, readings) & in_view).any(-2).sum(-1)
        return 1 - seen / in_view.any(-2).sum(-1).clip(min=1)


def direction_of(heading_rad: Any) -> Any:
    """The nearest of the DIRECTIONS, as a whole floating-point number. The heading is from forward towards left."""
    return (heading_rad * (DIRECTIONS / math.tau) + 0.5) // 1 % DIRECTIONS


def _ground_points_m(farthest_m: float) -> np.ndarray:
    """[direction, point, xyz], from the ground beneath the pelvis."""
    along_m = np.linspace(NEAREST_M, farthest_m, POINTS[0])
    across_m = np.linspace(-HALF_WIDTH_M, HALF_WIDTH_M, POINTS[1])
    turns = np.exp(1j * math.tau * np.arange(DIRECTIONS) / DIRECTIONS)
    planar_m = turns[:, None] * (along_m[:, None] + 1j * across_m).ravel()
    return np.stack([planar_m.real, planar_m.imag, np.zeros(planar_m.shape)], axis=2)


def _project(points_m: np.ndarray, format: DepthFormat) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One camera's part of `Ways`, from points in its optical frame."""
    points_m = np.nan_to_num(points_m)
    depth_m = points_m[..., 2]
    cell, in_image = format.project(points_m, format.input_size)
    in_view = in_image & (depth_m > format.near_m) & (depth_m < format.far_m)
    return cell * in_view, in_view, format.scale(IN_THE_WAY_SHARE * depth_m)
