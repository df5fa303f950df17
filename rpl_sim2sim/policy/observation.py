"""Builds the proprioception. Which terms, their order, scales and history all come from the policy's description."""

from __future__ import annotations

from collections import deque
from typing import Any, Callable, NamedTuple

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.command import CommandShaper, Intent
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.state import FIELD_SIZES, RobotState


class Sources(NamedTuple):
    """All that an observation term may read."""

    state: RobotState
    intent: Intent
    last_action: np.ndarray
    rest: Intent
    """The intent of standing in the default pose."""
    motors: np.ndarray
    """The motor of each of the policy's joints."""
    default_rad: np.ndarray


TERMS: dict[str, Callable[[Sources], Any]] = {
    "angular_velocity": lambda s: s.state.angular_velocity_b,
    "gravity": lambda s: s.state.gravity_b,
    "velocity_command": lambda s: s.intent.velocity,
    "walk_command": lambda s: [float(s.intent.walking)],
    "waist_command": lambda s: s.intent.waist_rad,
    "height_command": lambda s: [s.intent.base_height_m - s.rest.base_height_m],
    "arm_command": lambda s: s.intent.arms_rad - s.rest.arms_rad,
    "joint_position": lambda s: s.state.joint_position_rad[s.motors] - s.default_rad,
    "joint_velocity": lambda s: s.state.joint_velocity_rad_s[s.motors],
    "last_action": lambda s: s.last_action,
}
_BUILT_IN = frozenset(TERMS)


def register_observation(name: str, term: Callable[[Sources], Any]) -> None:
    """Let policies observe a term of your own. It returns a sequence of numbers, as its twin in training does."""
    if name in _BUILT_IN:
        raise InputError(f"there is an observation named {name} already")
    TERMS[name] = term


def term_sizes(description: PolicyDescription) -> dict[str, int]:
    """How many values each of the TERMS gives."""
    rest = CommandShaper(description).intent
    zeros = np.zeros(len(MOTOR_JOINTS))
    sources = Sources(RobotState(*map(np.zeros, FIELD_SIZES)), rest, zeros, rest, zeros.astype(int), zeros)
    return {name: len(term(sources)) for name, term in TERMS.items()}


class ProprioceptionHistory:
    """The last frames of proprioception. The first frame fills the whole history."""

    def __init__(self, description: PolicyDescription) -> None:
        self._description = description
        self._rest = CommandShaper(description).intent
        self._motors = np.array([MOTOR_JOINTS.index(joint.name) for joint in description.joints])
        self._terms = [TERMS[term.name] for term in description.frame]
        self._scales = np.concatenate([np.full(term.size, term.scale) for term in description.frame])
        self._default_rad = np.array([joint.default_rad for joint in description.joints])
        self._frames: deque[np.ndarray] = deque(maxlen=description.history_frames)

    def add(self, state: RobotState, intent: Intent, last_action: np.ndarray) -> np.ndarray:
        """Add this step's frame, and return the network's input: all frames in a row, oldest first."""
        description = self._description
        sources = Sources(state, intent, last_action, self._rest, self._motors, self._default_rad)
        frame = np.concatenate([term(sources) for term in self._terms]) * self._scales
        copies = 1 if self._frames else description.history_frames
        self._frames.extend([frame.clip(-description.observation_limit, description.observation_limit)] * copies)
        return np.concatenate(self._frames)
