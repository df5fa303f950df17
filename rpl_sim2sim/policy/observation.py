"""Builds the network's inputs. Which terms, their order, scales and history all come from the policy's description."""

from __future__ import annotations

from collections import deque
from typing import Any, Callable, NamedTuple

import numpy as np

from rpl_sim2sim.policy.command import CommandShaper, Intent
from rpl_sim2sim.policy.depth import BLANK_SHARE, DepthFormat
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.state import RobotState


class Sources(NamedTuple):
    """All that an observation term may read."""

    state: RobotState
    intent: Intent
    last_action: np.ndarray
    rest: Intent
    """The intent of standing in the default pose."""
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
    """The last frames of proprioception. The first frame fills the whole history."""

    def __init__(self, description: PolicyDescription) -> None:
        self._description = description
        self._rest = CommandShaper(description).intent
        self._motors = [MOTOR_JOINTS.index(joint.name) for joint in description.joints]
        self._default_rad = np.array([joint.default_rad for joint in description.joints])
        self._frames: deque[np.ndarray] = deque(maxlen=description.history_frames)

    def add(self, state: RobotState, intent: Intent, last_action: np.ndarray) -> np.ndarray:
        """Add this step's frame, and return the network's input: all frames in a row, oldest first."""
        description = self._description
        sources = Sources(state, intent, last_action, self._rest, self._motors, self._default_rad)
        frame = np.hstack([TERMS[term.name](sources) * term.scale for term in description.frame])
        copies = 1 if self._frames else description.history_frames
        self._frames.extend([frame.clip(-description.observation_limit, description.observation_limit)] * copies)
        return np.concatenate(self._frames)


class DepthHistory:
    """Takes a frame every `period_steps`, or as soon after as one comes, and delays it as in training."""

    def __init__(self, format: DepthFormat) -> None:
        self._format = format
        self._ring: deque[np.ndarray] = deque(maxlen=format.ring_frames)
        self.age_steps = 0
        self.last_was_blank = False

    def step(self, read_new: Callable[[], np.ndarray | None]) -> None:
        """Let one control period pass. If a frame is due, `read_new` gives it, or None if none has come."""
        self.age_steps += 1
        if self._ring and self.age_steps < self._format.period_steps:
            return
        depth_m = read_new()
        if depth_m is None:
            return
        self.last_was_blank = any(np.count_nonzero(image > 0) < BLANK_SHARE * image.size for image in depth_m)
        if not self.last_was_blank:
            copies = 1 if self._ring else self._format.ring_frames
            self._ring.extendleft([self._format.prepare(depth_m)] * copies)
            self.age_steps = 0

    @property
    def is_empty(self) -> bool:
        """Whether no usable frame has come yet."""
        return not self._ring

    @property
    def frames(self) -> np.ndarray:
        """The network's input, as [camera, frame, row, column] with the newest frame first."""
        return np.stack(list(self._ring)[self._format.delay_frames :], axis=1)
