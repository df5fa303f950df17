"""Builds the network's inputs. Which terms, their order, scales and history all come from the policy's description."""

from __future__ import annotations

from collections import deque
from typing import Any, Callable, NamedTuple

import numpy as np

from rpl_sim2sim.policy.command import Intent
from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.state import RobotState

BLANK_SHARE = 0.1
"""A frame is dropped if fewer of any camera's pixels than this have a reading."""


class Sources(NamedTuple):
    state: RobotState
    intent: Intent
    last_action: np.ndarray
    rest: Intent
    motors: list[int]
    """The motor of each of the policy's joints."""
    default_rad: np.ndarray


TERMS: dict[str, Callable[[Sources], Any]] = {
    "angular_velocity": lambda s: s.state.angular_velocity_b,
    "gravity": lambda s: s.state.gravity_b,
    "velocity_command": lambda s: s.intent.velocity,
    "walk_command": lambda s: float(s.intent.walking),
    "waist_command": lambda s: s.intent.waist_rad,
    "height_command": lambda s: s.intent.base_height_m - s.rest.base_height_m,
    "arm_command": lambda s: s.intent.arms_rad - s.rest.arms_rad,
    "joint_position": lambda s: s.state.joint_position_rad[s.motors] - s.default_rad,
    "joint_velocity": lambda s: s.state.joint_velocity_rad_s[s.motors],
    "last_action": lambda s: s.last_action,
}


class ProprioceptionHistory:
    """The first frame fills the whole history."""

    def __init__(self, description: PolicyDescription) -> None:
        self._description = description
        self._constants = (
            Intent.at_rest(description),
            [MOTOR_JOINTS.index(joint.name) for joint in description.joints],
            np.array([joint.default_rad for joint in description.joints]),
        )
        self._frames: deque[np.ndarray] = deque(maxlen=description.history_frames)

    def add(self, state: RobotState, intent: Intent, last_action: np.ndarray) -> np.ndarray:
        sources, limit = Sources(state, intent, last_action, *self._constants), self._description.observation_limit
        frame = np.hstack([TERMS[term.name](sources) * term.scale for term in self._description.frame])
        self._frames.extend([frame.clip(-limit, limit)] * (1 if self._frames else self._description.history_frames))
        return np.concatenate(self._frames)


class DepthHistory:
    """Takes a frame every `period_steps`, or as soon after as one comes, and delays it as in training."""

    def __init__(self, format: DepthFormat) -> None:
        self._format = format
        self._ring: deque[np.ndarray] = deque(maxlen=format.ring_frames)
        self.age_steps = 0
        self.last_was_blank = False

    def step(self, read_new: Callable[[], np.ndarray | None]) -> None:
        self.age_steps += 1
        if self._ring and self.age_steps < self._format.period_steps:
            return
        depth_m = read_new()
        if depth_m is None:
            return
        self.last_was_blank = any(np.count_nonzero(image > 0) < BLANK_SHARE * image.size for image in depth_m)
        if not self.last_was_blank:
            self._ring.extendleft([self._format.prepare(depth_m)] * (1 if self._ring else self._format.ring_frames))
            self.age_steps = 0

    @property
    def is_empty(self) -> bool:
        return not self._ring

    @property
    def frames(self) -> np.ndarray:
        """[camera, frame, row, column], newest first."""
        return np.stack(list(self._ring)[self._format.delay_frames :], axis=1)
