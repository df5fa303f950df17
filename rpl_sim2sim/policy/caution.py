"""Slows or stops the robot where its cameras do not show the way."""

from __future__ import annotations

import math
from collections import deque
from typing import Sequence

import numpy as np

from rpl_sim2sim.policy.command import VELOCITY, Intent
from rpl_sim2sim.policy.depth import POOLED_CHANNELS
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.notice import Notice
from rpl_sim2sim.policy.sight import DIRECTIONS, STAND_SHARE, TRUNK_HEIGHTS_M, Ways, direction_of

UNWATCHED_SPEED_M_S = 0.3
SLOW_SHARE = 0.5
"""With more of the way hidden, the speed limit falls, to reach HIDDEN_SPEED_M_S at STAND_SHARE.

An unloaded robot's own limbs, with their stereo shadows, hide up to this much from a camera at the front of its waist.
"""
HIDDEN_SPEED_M_S = 0.4
RESUME_SHARE = 0.65
"""A robot that was stopped walks again only with less than this hidden."""
SMOOTHING_S = 0.3
"""The hidden share is the mean over the frames of this long, since legs and shadows pass through the view."""
GLIMPSE_S = 0.8
"""A walking robot stops once no frame has shown the way for this long. On stairs a load swings aside once a stride."""
CORRECTION_M_S = 0.1
"""A slower command only corrects the robot's place. Towards a hidden way it is left out, and the robot steps on."""


class Sight:
    """The share of the way that is hidden, for each direction of travel."""

    def __init__(self, description: PolicyDescription) -> None:
        depth = description.depth
        self._ways = Ways.of(description.cameras, depth, description.walking_height_m)
        self.is_watched = self._ways.is_watched
        self.newest_share = np.zeros(DIRECTIONS)
        self.smoothed_share = np.zeros(DIRECTIONS)
        self.least_share = np.zeros(DIRECTIONS)
        """Of the last GLIMPSE_S."""
        images = np.arange(len(description.cameras) * POOLED_CHANNELS).reshape(-1, POOLED_CHANNELS, 1)
        self._cells = images * math.prod(depth.input_size) + self._ways.cell[:, :, None]
        period_s = depth.period_steps * description.control_period_s
        self._readings: deque[np.ndarray] = deque(maxlen=round(SMOOTHING_S / period_s) + 1)
        self._shares: deque[np.ndarray] = deque(maxlen=round(GLIMPSE_S / period_s) + 1)
        self._unread: np.ndarray | None = None

    def step(self, pooled: np.ndarray | None) -> None:
        """Let a control period pass, in which pooled images [camera, channel, row, column] came, or none.

        They count from the next step on, since the step with a new frame is the policy's longest.
        """
        self.catch_up()
        self._unread = pooled

    def catch_up(self) -> None:
        """Let this step's images count at once."""
        if self._unread is None:
            return
        self._readings.append(self._unread.take(self._cells))
        self._unread = None
        self.newest_share = self._ways.hidden_share(slice(None), self._readings[-1]) * self.is_watched
        self._shares.append(self.newest_share)
        shares = np.array(self._shares)
        self.smoothed_share = shares[-len(self._readings) :].sum(axis=0) / len(self._readings)
        self.least_share = shares.min(axis=0)

    def blindest_camera(self, direction: int) -> int:
        """The index of the camera that has lately missed most of a direction's way."""
        is_ground = self._ways.is_ground(direction, np.array([readings[direction] for readings in self._readings]))
        return int((self._ways.in_view[direction] & ~is_ground).sum(axis=(0, 2)).argmax())


class Caution:
    """Limits one intent per control step to what the `Sight` allows, and says why."""

    def __init__(self, description: PolicyDescription, sight: Sight) -> None:
        self.has_stopped = False
        """Whether the last intent was to walk, and was turned into standing."""
        self._sight = sight
        self._names = [camera.name for camera in description.cameras]
        self._has_trunk_camera = any(camera.body in TRUNK_HEIGHTS_M for camera in description.cameras)
        ranges_m_s = [description.command_ranges[name] for name in VELOCITY[:2]]
        self._top_speed_m_s = max(float(np.abs(ranges_m_s).max()), HIDDEN_SPEED_M_S)
        self._notice = Notice(description.control_period_s)
        self._is_under_way = False

    @property
    def text(self) -> str:
        """Why the robot is slowed or standing, or an empty string."""
        return self._notice.text

    def limit(self, intent: Intent, camera_faults: Sequence[str]) -> Intent:
        """The intent that the robot may follow. `camera_faults` says for each camera why it is dark, if it is."""
        forward_m_s, leftward_m_s, _ = intent.velocity.tolist()
        speed_m_s = math.hypot(forward_m_s, leftward_m_s)
        direction = int(direction_of(math.atan2(leftward_m_s, forward_m_s)))
        is_travelling = speed_m_s > CORRECTION_M_S
        if is_travelling and not self._is_under_way:
            self._sight.catch_up()
        is_hidden = self._is_hidden(direction)
        if self.has_stopped or not intent.walking:
            self._notice.clear()
        self.has_stopped = is_hidden and is_travelling
        self._is_under_way = is_travelling and not is_hidden
        if self.has_stopped:
            self._notice.text = f"standing: {self._reason(direction, camera_faults)}"
            return intent._replace(walking=False, velocity=np.zeros(len(VELOCITY)))

        limit_m_s = 0.0 if is_hidden else self._speed_limit_m_s(direction)
        is_slowed = speed_m_s > limit_m_s
        self._notice.step(f"slowed: {self._reason(direction, camera_faults)}" if is_slowed and is_travelling else "")
        if not is_slowed:
            return intent
        kept_share = limit_m_s / speed_m_s
        return intent._replace(velocity=intent.velocity * (kept_share, kept_share, 1.0))

    def _is_hidden(self, direction: int) -> bool:
        if self._is_under_way:
            return bool(self._sight.least_share[direction] > STAND_SHARE)
        share = max(self._sight.smoothed_share[direction], self._sight.newest_share[direction])
        return bool(share > (RESUME_SHARE if self.has_stopped else STAND_SHARE))

    def _speed_limit_m_s(self, direction: int) -> float:
        if not self._sight.is_watched[direction]:
            return UNWATCHED_SPEED_M_S if self._has_trunk_camera else math.inf
        share = self._sight.smoothed_share[direction]
        if share <= SLOW_SHARE:
            return math.inf
        return float(np.interp(share, (SLOW_SHARE, STAND_SHARE), (self._top_speed_m_s, HIDDEN_SPEED_M_S)))

    def _reason(self, direction: int, camera_faults: Sequence[str]) -> str:
        if not self._sight.is_watched[direction]:
            return "no camera looks that way"
        camera = self._sight.blindest_camera(direction)
        if camera_faults[camera]:
            return f"camera {self._names[camera]} is dark: {camera_faults[camera]}"
        return f"camera {self._names[camera]} does not show the way: something near hides it, or readings are missing"
