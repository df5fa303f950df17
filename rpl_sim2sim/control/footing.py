"""Judges from depth whether the robot can stand where it is. It needs nothing of the network, and suits any rig."""

from __future__ import annotations

import math
from collections import deque
from typing import Sequence

import numpy as np

from rpl_sim2sim.course.steering import follow_lane, wrap_angle
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.floor import pixel_rays
from rpl_sim2sim.robot.kinematics import FEET, body_poses, sole_level_m
from rpl_sim2sim.robot.rotations import heading_yx
from rpl_sim2sim.robot.state import RobotState

SAMPLED_ROWS = 27
IMAGE_AGE_S = 0.12
"""Images are taken to show the robot as it was this long ago, which is the middle of what cameras take."""
CELL_M = 0.05
CELLS = 32
"""The way ahead is cut into this many cells, in a lane for each foot."""
LANE_M = (0.04, 0.22)
"""Each lane's sides, from the middle of the way."""
SUNKEN_M = 0.2
"""Ground this far below the soles is a gap, or leads down."""
RAISED_M = 0.25
"""What is this far above the soles may be a leg or a load, and tells nothing of gaps."""
FOOT_REACH_M = 0.25
LANDING_CELLS = 2
"""Sunken ground is a gap only if this much ground follows at the soles' level. Otherwise it may be an edge."""
STOPPING_M = 0.6
"""The robot cannot stand before what is nearer than this."""
PAST_GAP_M = 0.25
UNEVEN_M = 0.12
"""Ground is level if it is within this of the soles, as far ahead as FALLING_M."""
FALLING_M = 0.9
PAST_UNEVEN_M = 0.3
LEAST_SPEED_M_S = 0.1
STRIP_M = 0.2
CENTRING_M = 0.5
"""A strip across the way is narrow if its ground reaches no further than this to either side."""
STRIDE_S = 1.0
"""The middle is the mean over this long, in which the errors from the body's sway cancel."""
LEAST_GROUND_POINTS = 8
LARGEST_TURN_RAD = 0.4
HEADING_S = 0.4
"""The way's heading is the pelvis's, smoothed over this long. Over gaps it stays as it was."""


class Footing:
    """Remembers how far the robot has to go, since a camera may lose sight of an obstacle before the feet reach it."""

    def __init__(self, description: PolicyDescription) -> None:
        self._description = description
        self._stride = max(description.depth.camera_size[0] // SAMPLED_ROWS, 1)
        self._formats = [description.depth.for_camera(camera) for camera in description.cameras]
        self._rays = [
            pixel_rays(format)[:: self._stride, :: self._stride].reshape(-1, 3) @ camera.rotation.T
            for camera, format in zip(description.cameras, self._formats)
        ]
        self._direction = np.array([1.0, 0.0])
        self._steps_since_look = description.depth.period_steps
        self._to_pass_gap_m = 0.0
        self._to_pass_uneven_m = 0.0
        self._looks_uneven = False
        self._states: deque[RobotState] = deque(maxlen=round(IMAGE_AGE_S / description.control_period_s) + 1)
        self._look_period_s = description.depth.period_steps * description.control_period_s
        self._looks_per_stride = math.ceil(STRIDE_S / self._look_period_s)
        self._middles_m: deque[float] = deque(maxlen=self._looks_per_stride)
        self._heading_rad: float | None = None

    @property
    def can_stand(self) -> bool:
        """False over gaps, and just before them. Slopes and stairs will do."""
        return self._to_pass_gap_m <= 0

    @property
    def is_level(self) -> bool:
        """Whether the robot could also sink to the ground here."""
        return self.can_stand and self._to_pass_uneven_m <= 0

    def crossing_velocity(self, speed_m_s: float) -> tuple[float, float, float]:
        """The command that goes on along the way and keeps to the middle of its ground, without turning."""
        x, y = self._direction
        middle_m = sum(self._middles_m) / self._looks_per_stride
        forward_m_s, leftward_m_s = follow_lane(speed_m_s, np.float64(-middle_m), x, -y)
        return float(forward_m_s), float(leftward_m_s), 0.0

    def step(self, state: RobotState, depth_m: np.ndarray | None, velocity_m_s: Sequence[float]) -> None:
        """Let one control period pass at this forward and leftward velocity. `depth_m` is a new frame, or None."""
        speed_m_s = math.hypot(*velocity_m_s)
        if speed_m_s >= LEAST_SPEED_M_S:
            # Obstacles are taken along one of the robot's axes. What is asked across it is only steering.
            along = np.abs(velocity_m_s).argmax()
            self._direction = np.sign(velocity_m_s) * (np.arange(2) == along)
        travelled_m = speed_m_s * self._description.control_period_s
        self._to_pass_gap_m -= travelled_m
        self._to_pass_uneven_m -= travelled_m
        self._steps_since_look += 1
        self._states.append(state)
        if depth_m is not None and self._steps_since_look >= self._description.depth.period_steps:
            self._steps_since_look = 0
            self._look(self._states[0], depth_m)

    def _look(self, state: RobotState, depth_m: np.ndarray) -> None:
        crossings_m, points_m = self._ground_points(state, depth_m, self._way_turn_rad(state))
        for side in (-1, 1):
            far_edge_m = _far_edge_of_near_gap_m(crossings_m * (1, side), points_m[:, 2])
            if far_edge_m is not None:
                self._to_pass_gap_m = max(self._to_pass_gap_m, far_edge_m + PAST_GAP_M)
        # Standing and walking on open ground need no steering.
        self._middles_m.append(0.0 if self.can_stand else _middle_of_ground_m(points_m))
        # A level floor can look uneven for one frame, while the body pitches.
        was_uneven = self._looks_uneven
        self._looks_uneven = _is_uneven(crossings_m, points_m[:, 2])
        if was_uneven and self._looks_uneven:
            self._to_pass_uneven_m = FALLING_M + PAST_UNEVEN_M

    def _way_turn_rad(self, state: RobotState) -> float:
        """The angle from the pelvis's heading to that of the way, about which the pelvis swings with each step."""
        heading_rad = math.atan2(*heading_yx(*state.quat_wxyz))
        turn_rad = 0.0 if self._heading_rad is None else wrap_angle(self._heading_rad - heading_rad)
        if self.can_stand:
            turn_rad *= math.exp(-self._look_period_s / HEADING_S)
        turn_rad = min(max(turn_rad, -LARGEST_TURN_RAD), LARGEST_TURN_RAD)
        self._heading_rad = heading_rad + turn_rad
        return turn_rad

    def _ground_points(self, state: RobotState, depth_m: np.ndarray, turn_rad: float) -> tuple[np.ndarray, np.ndarray]:
        """Where each ray with a reading crosses the soles' level, and the point that it reads.

        Both are along the way and across it, from the pelvis. The points also have their height over the soles.
        """
        poses = body_poses(state)
        level_m = sole_level_m(poses)
        way_rad = math.atan2(*self._direction[::-1]) + turn_rad
        x, y = math.cos(way_rad), math.sin(way_rad)
        to_way = np.array([[x, y, 0], [-y, x, 0], [0, 0, 1]])
        crossings_m = [np.empty((0, 2))]
        points_m = [np.empty((0, 3))]
        for camera, format, body_rays, image_m in zip(self._description.cameras, self._formats, self._rays, depth_m):
            if camera.body not in poses:
                continue
            lens_m = to_way @ poses[camera.body].at(camera.position_m) - (0, 0, level_m)
            rays = body_rays @ (to_way @ poses[camera.body].rotation).T
            readings_m = np.asarray(image_m)[:: self._stride, :: self._stride].ravel()
            is_usable = (readings_m >= format.near_m) & (rays[:, 2] < -0.1)
            rays = rays[is_usable]
            crossings_m.append(lens_m[:2] - rays[:, :2] * (lens_m[2] / rays[:, 2:]))
            points_m.append(lens_m + rays * np.minimum(readings_m[is_usable, None], 2 * format.far_m))
        crossings, points = np.concatenate(crossings_m), np.concatenate(points_m)
        # A foot that swings out over an edge must not pass for ground beyond it.
        feet_m = np.array([to_way @ poses[foot].position_m - (0, 0, level_m) for foot in FEET])
        is_ground = (np.linalg.norm(points[:, None] - feet_m, axis=2) > FOOT_REACH_M).all(axis=1)
        return crossings[is_ground], points[is_ground]


def _far_edge_of_near_gap_m(crossings_m: np.ndarray, heights_m: np.ndarray) -> float | None:
    """Where the last gap ends that begins within STOPPING_M, in the lane on the positive side of the way."""
    along_m, across_m = crossings_m.T
    in_lane = (along_m >= 0) & (along_m < CELLS * CELL_M) & (across_m > LANE_M[0]) & (across_m < LANE_M[1])
    counts = in_lane & (heights_m < RAISED_M)
    cells = (along_m[counts] / CELL_M).astype(int)
    rays = np.bincount(cells, minlength=CELLS)
    sunken_rays = np.bincount(cells[heights_m[counts] < -SUNKEN_M], minlength=CELLS)
    far_edge_m = None
    is_in_gap = False
    landing: list[int] = []
    for cell in np.flatnonzero(rays).tolist():
        if 2 * sunken_rays[cell] > rays[cell]:
            is_in_gap |= cell * CELL_M < STOPPING_M
            landing = []
        elif is_in_gap:
            landing.append(cell)
            if len(landing) == LANDING_CELLS:
                far_edge_m = landing[0] * CELL_M
                is_in_gap = False
    return far_edge_m


def _middle_of_ground_m(points_m: np.ndarray) -> float:
    """How far to the left of the way the narrow ground ahead is centred. Without any, this is zero."""
    along_m, across_m, heights_m = points_m.T
    is_ahead = (along_m > 0) & (along_m < CELLS * CELL_M) & (np.abs(across_m) < CENTRING_M + STRIP_M)
    is_ground = is_ahead & (np.abs(heights_m) < UNEVEN_M)
    strips = along_m // STRIP_M
    is_narrow = is_ground & ~np.isin(strips, strips[is_ground & (np.abs(across_m) > CENTRING_M)])
    if np.count_nonzero(is_narrow) < LEAST_GROUND_POINTS:
        return 0.0
    return float(across_m[is_narrow].min() + across_m[is_narrow].max()) / 2


def _is_uneven(crossings_m: np.ndarray, heights_m: np.ndarray) -> bool:
    """The legs are left out by looking only beyond their reach."""
    along_m, across_m = crossings_m.T
    is_ahead = (along_m > STOPPING_M) & (along_m < FALLING_M) & (np.abs(across_m) < LANE_M[1])
    ground_m = heights_m[is_ahead & (heights_m < 2 * RAISED_M)]
    return bool(np.count_nonzero(np.abs(ground_m) > UNEVEN_M) > ground_m.size / 3)
