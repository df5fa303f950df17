"""What one frame of depth shows of the ground along the robot's way: gaps, steps, and where a narrow path lies."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.floor import pixel_rays
from rpl_sim2sim.robot.kinematics import FEET, Pose, sole_level_m

SAMPLED_ROWS = 27
FOOT_REACH_M = 0.25
"""Readings this near a foot are left out, or one that swings out over an edge would pass for ground beyond it."""
CELL_M = 0.05
SIGHT_M = 1.6
LANE_M = (0.04, 0.22)
"""The sides of each foot's lane, from the middle of the way."""
SUNKEN_M = 0.2
"""Ground this far below the soles is a gap, or leads down."""
RAISED_M = 0.25
"""What is this far above the soles may be a leg or a load, and tells nothing of gaps."""
LANDING_CELLS = 2
"""Sunken ground is a gap only if this much ground follows at the soles' level. Otherwise it may be an edge."""
STOPPING_M = 0.6
"""The robot cannot stand before what is nearer than this."""
UNEVEN_M = 0.12
"""Ground is level if it is within this of the soles, as far ahead as FALLING_M."""
FALLING_M = 0.9
STRIP_M = 0.2
NARROW_M = 0.57
"""A strip across the way is narrow if its ground reaches no further than this to either side."""
LEAST_NARROW_RAYS = 8


class Ground(NamedTuple):
    """The rays that have a reading. Places are [(along the way, to its left), ray], from the pelvis."""

    crossings_m: np.ndarray
    """Where each ray crosses the level of the lower sole."""
    places_m: np.ndarray
    """Where the point that it reads lies."""
    heights_m: np.ndarray
    """Of that point over the lower sole."""

    @property
    def gap_end_m(self) -> float | None:
        """Where the last gap ends that begins within STOPPING_M, if there is one."""
        lanes = [self._lane(side) for side in (-1, 1)]
        # With whole ground in one lane, what lies in the other is the side of a path.
        if any(lane and not any(lane.values()) for lane in lanes):
            return None
        return max(filter(None, map(_gap_end_m, lanes)), default=None)

    @property
    def is_uneven(self) -> bool:
        """Whether the ground just beyond the legs' reach rises or falls."""
        along_m, across_m = self.crossings_m
        is_ahead = (along_m > STOPPING_M) & (along_m < FALLING_M) & (np.abs(across_m) < LANE_M[1])
        heights_m = self.heights_m[is_ahead & (self.heights_m < 2 * RAISED_M)]
        return bool(np.count_nonzero(np.abs(heights_m) > UNEVEN_M) > heights_m.size / 3)

    @property
    def middle_m(self) -> float | None:
        """How far to the left of the way the narrow ground ahead is centred, if there is any. Its sides count too."""
        along_m, across_m = self.places_m
        is_ahead = (along_m > FOOT_REACH_M) & (along_m < SIGHT_M) & (np.abs(across_m) < NARROW_M + STRIP_M)
        is_ground = is_ahead & (self.heights_m < UNEVEN_M) & (self.heights_m > -2 * SUNKEN_M)
        strips = along_m // STRIP_M
        narrow_m = across_m[is_ground & ~np.isin(strips, strips[is_ground & (np.abs(across_m) > NARROW_M)])]
        return float(narrow_m.min() + narrow_m.max()) / 2 if len(narrow_m) >= LEAST_NARROW_RAYS else None

    def _lane(self, side: int) -> dict[int, bool]:
        """For each cell in view on one side of the way, nearest first, whether it is sunken."""
        along_m = self.crossings_m[0]
        across_m = side * self.crossings_m[1]
        in_lane = (along_m >= 0) & (along_m < SIGHT_M) & (across_m > LANE_M[0]) & (across_m < LANE_M[1])
        counts = in_lane & (self.heights_m < RAISED_M)
        cells = (along_m[counts] / CELL_M).astype(int)
        rays = np.bincount(cells)
        sunken_rays = np.bincount(cells[self.heights_m[counts] < -SUNKEN_M], minlength=len(rays))
        (in_view,) = rays.nonzero()
        return dict(zip(in_view.tolist(), (2 * sunken_rays > rays)[in_view].tolist()))


def _gap_end_m(lane: dict[int, bool]) -> float | None:
    end_m = None
    is_in_gap = False
    landing: list[int] = []
    for cell, is_sunken in lane.items():
        if is_sunken:
            is_in_gap |= cell * CELL_M < STOPPING_M
            landing = []
        elif is_in_gap:
            landing.append(cell)
            if len(landing) == LANDING_CELLS:
                end_m = landing[0] * CELL_M
                is_in_gap = False
    return end_m


def way_axes(way_rad: float) -> np.ndarray:
    """As rows: along a way that lies at this angle from the robot's heading, to its left, and up."""
    x, y = math.cos(way_rad), math.sin(way_rad)
    return np.array([[x, y, 0], [-y, x, 0], [0, 0, 1]])


class GroundReader:
    """Turns the frames of a policy's cameras into `Ground`. Cameras on the arms take no part."""

    def __init__(self, description: PolicyDescription) -> None:
        self._cameras = description.cameras
        self._formats = [description.depth.for_camera(camera) for camera in self._cameras]
        self._sampled = (slice(None, None, max(description.depth.camera_size[0] // SAMPLED_ROWS, 1)),) * 2
        self._body_rays = [
            (camera.rotation @ pixel_rays(format)[self._sampled].reshape(-1, 3).T).astype(np.float32)
            for camera, format in zip(self._cameras, self._formats)
        ]

    def sample(self, depth_m: np.ndarray) -> np.ndarray:
        """A copy of the few readings of a frame that `read` needs, as [camera, ray]."""
        return np.array([np.asarray(image_m)[self._sampled] for image_m in depth_m], np.float32).reshape(
            len(depth_m), -1
        )

    def read(self, samples_m: np.ndarray, poses: dict[str, Pose], way_rad: float) -> Ground:
        """`poses` are the robot's when the frame was taken, and `way_rad` is from its heading then to its way."""
        axes = way_axes(way_rad)
        level_m = np.array([0, 0, sole_level_m(poses)])
        each_camera = [np.empty((5, 0), np.float32)]
        for camera, format, body_rays, readings_m in zip(self._cameras, self._formats, self._body_rays, samples_m):
            if camera.body not in poses:
                continue
            lens_m = (axes @ poses[camera.body].at(camera.position_m) - level_m).astype(np.float32)[:, None]
            rays = (axes @ poses[camera.body].rotation).astype(np.float32) @ body_rays
            may_lie_ahead = (rays[0] > 0) | (lens_m[0] > 0)
            (usable,) = ((readings_m >= format.near_m) & (rays[2] < -0.1) & may_lie_ahead).nonzero()
            rays = rays.take(usable, axis=1)
            crossings_m = lens_m[:2] - rays[:2] * (lens_m[2] / rays[2])
            points_m = lens_m + rays * np.minimum(readings_m.take(usable), 2 * format.far_m)
            each_camera.append(np.concatenate([crossings_m, points_m]))
        rows_m = np.concatenate(each_camera, axis=1)
        feet_m = np.array([axes @ poses[foot].position_m - level_m for foot in FEET], np.float32)
        is_clear = np.square(rows_m[2:] - feet_m[:, :, None]).sum(axis=1).min(axis=0) > FOOT_REACH_M**2
        rows_m = rows_m.compress(is_clear, axis=1)
        return Ground(rows_m[:2], rows_m[2:4], rows_m[4])
