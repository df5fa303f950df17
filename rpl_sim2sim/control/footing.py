"""Judges whether the robot can stand where it is, and steers it on if not. It suits any network and any rig."""

from __future__ import annotations

import math
from collections import deque
from typing import Sequence

import numpy as np

from rpl_sim2sim.control.ground import FALLING_M, GroundReader, way_axes
from rpl_sim2sim.course.steering import follow_lane, wrap_angle
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.kinematics import FEET, body_poses
from rpl_sim2sim.robot.rotations import heading_yx
from rpl_sim2sim.robot.state import RobotState

IMAGE_AGE_S = 0.12
"""Images are taken to show the robot as it was this long ago, which is the middle of what cameras take."""
PAST_GAP_M = 0.25
PAST_UNEVEN_M = 0.3
LEAST_SPEED_M_S = 0.1
"""A slower command leaves the way's direction as it was."""
HEADING_S = 0.4
"""The way's heading is the pelvis's, smoothed over this long. Over gaps it stays as it was."""
LARGEST_TURN_RAD = 0.4
CENTRING_S = 1.0
"""Sway blurs where each frame puts the path's middle. So the legs follow it, and frames correct them this slowly."""
STRIDE_OUT_M = 0.15
"""A foot that is this far ahead of the other, and still gaining, is on its way to the next stone."""


class Footing:
    """Remembers how far the robot has to go, since a camera may lose sight of an obstacle before the feet reach it."""

    def __init__(self, description: PolicyDescription) -> None:
        self._reader = GroundReader(description)
        self._period_s = description.control_period_s
        self._look_steps = description.depth.period_steps
        self._steps_since_look = self._look_steps
        self._states: deque[RobotState] = deque(maxlen=round(IMAGE_AGE_S / self._period_s) + 1)
        self._unread: tuple[RobotState, np.ndarray] | None = None
        """A frame is read one step after it comes, since the policy's step with a new frame is its longest."""
        self._travel_rad = 0.0
        """The direction of travel in the robot's own frame, along one of its axes."""
        self._heading_rad: float | None = None
        self._to_pass_gap_m = 0.0
        self._to_pass_uneven_m = 0.0
        self._looks_uneven = False
        self._middle_m = 0.0
        self._feet_m: np.ndarray | None = None
        self.is_striding_out = False
        """Over gaps: a foot is reaching ahead. A stand that begins now brings the other one beside it."""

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
        facing = math.cos(self._travel_rad), -math.sin(self._travel_rad)
        forward_m_s, leftward_m_s = follow_lane(speed_m_s, np.float64(-self._middle_m), *facing)
        return float(forward_m_s), float(leftward_m_s), 0.0

    def step(self, state: RobotState, depth_m: np.ndarray | None, velocity_m_s: Sequence[float]) -> None:
        """Let one control period pass at this forward and leftward velocity. `depth_m` is a new frame, or None."""
        forward_m_s, leftward_m_s = velocity_m_s
        speed_m_s = math.hypot(forward_m_s, leftward_m_s)
        if speed_m_s >= LEAST_SPEED_M_S:
            # Obstacles are taken along one of the robot's axes. What is asked across it is only steering.
            self._travel_rad = round(math.atan2(leftward_m_s, forward_m_s) / (math.pi / 2)) * math.pi / 2
        self._to_pass_gap_m -= speed_m_s * self._period_s
        self._to_pass_uneven_m -= speed_m_s * self._period_s
        self._states.append(state)
        self._follow_heading(state)
        self._follow_legs(state)
        self._steps_since_look += 1
        if self._unread is not None:
            self._look(*self._unread)
            self._unread = None
        if depth_m is not None and self._steps_since_look >= self._look_steps:
            self._steps_since_look = 0
            self._unread = (self._states[0], self._reader.sample(depth_m))

    def _turn_rad(self, state: RobotState) -> float:
        """From the pelvis's heading to the way's, about which the pelvis swings with each step."""
        return 0.0 if self._heading_rad is None else wrap_angle(self._heading_rad - _heading_rad(state))

    def _follow_heading(self, state: RobotState) -> None:
        turn_rad = self._turn_rad(state) * (math.exp(-self._period_s / HEADING_S) if self.can_stand else 1)
        self._heading_rad = _heading_rad(state) + min(max(turn_rad, -LARGEST_TURN_RAD), LARGEST_TURN_RAD)

    def _follow_legs(self, state: RobotState) -> None:
        """Over gaps, the path's middle moves past the pelvis as the lower foot does."""
        if self.can_stand:
            self._middle_m = 0.0
            self._feet_m = None
            self.is_striding_out = False
            return
        poses = body_poses(state)
        axes = way_axes(self._travel_rad + self._turn_rad(state))
        feet_m = np.array([axes @ poses[foot].position_m for foot in FEET])
        if self._feet_m is not None:
            self._middle_m += (feet_m - self._feet_m)[feet_m[:, 2].argmin(), 1]
            was_apart_m, apart_m = (abs(left_m - right_m) for left_m, right_m in (self._feet_m[:, 0], feet_m[:, 0]))
            self.is_striding_out = bool(apart_m > max(was_apart_m, STRIDE_OUT_M))
        self._feet_m = feet_m

    def _look(self, state: RobotState, samples_m: np.ndarray) -> None:
        ground = self._reader.read(samples_m, body_poses(state), self._travel_rad + self._turn_rad(state))
        if (gap_end_m := ground.gap_end_m) is not None:
            self._to_pass_gap_m = max(self._to_pass_gap_m, gap_end_m + PAST_GAP_M)
        if not self.can_stand and (middle_m := ground.middle_m) is not None:
            self._middle_m += (middle_m - self._middle_m) * min(self._look_steps * self._period_s / CENTRING_S, 1)
        # A level floor can look uneven for one frame, while the body pitches.
        was_uneven = self._looks_uneven
        self._looks_uneven = ground.is_uneven
        if was_uneven and self._looks_uneven:
            self._to_pass_uneven_m = FALLING_M + PAST_UNEVEN_M


def _heading_rad(state: RobotState) -> float:
    return math.atan2(*heading_yx(*map(float, state.quat_wxyz)))
