"""What the policy is asked to do, and how that is brought within what it was trained for."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Mapping, NamedTuple, Sequence

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription

# The names of the policy's command ranges. The arms' are those of their joints.
VELOCITY = ("forward_m_s", "leftward_m_s", "yaw_rate_rad_s")
HEIGHT = "base_height_m"
WAIST = ("waist_yaw_rad", "waist_roll_rad", "waist_pitch_rad")
STANCE = (HEIGHT, *WAIST)

HEIGHT_RATE_M_S = 0.25
JOINT_RATE_RAD_S = 1.2


@dataclass(frozen=True)
class Command:
    """A wish for one control step. What is left out is at rest, so `Command()` stands still in the default pose."""

    velocity: Sequence[float] | None = None
    """Forward and leftward in m/s, then the yaw rate in rad/s. Zeros step on the spot, and None stands."""
    base_height_m: float | None = None
    """Of the pelvis. Like the waist's angles, it applies only while standing."""
    waist_yaw_rad: float | None = None
    waist_roll_rad: float | None = None
    waist_pitch_rad: float | None = None
    arms_rad: Mapping[str, float] = field(default_factory=dict)
    """Angles by joint name, such as `left_elbow_joint`."""

    @property
    def walking(self) -> bool:
        """Whether the robot is asked to step."""
        return self.velocity is not None

    def targets(self, description: PolicyDescription) -> dict[str, float]:
        """The values that are given, by the names of the command ranges. Raises InputError if one is unusable."""
        given = {name: getattr(self, name) for name in STANCE if getattr(self, name) is not None}
        if self.velocity is not None:
            if np.shape(self.velocity) != (len(VELOCITY),):
                raise InputError(f"velocity needs three values: {', '.join(VELOCITY)}; got {self.velocity}")
            given.update(zip(VELOCITY, self.velocity))
        for name, angle_rad in self.arms_rad.items():
            if name not in description.arm_joints:
                raise InputError(f"{name!r} is not an arm joint; they are {', '.join(description.arm_joints)}")
            given[name] = angle_rad
        for name, value in given.items():
            if not math.isfinite(value):
                raise InputError(f"the command's {name} is {value}")
        return {name: float(value) for name, value in given.items()}


class Intent(NamedTuple):
    """The command as the network is told it: complete, within the trained ranges, and without jumps in the pose."""

    walking: bool
    velocity: np.ndarray
    """Forward and leftward in m/s, then the yaw rate in rad/s."""
    base_height_m: float
    waist_rad: np.ndarray
    """In the order of the description's `waist_joints`."""
    arms_rad: np.ndarray
    """In the order of the description's `arm_joints`."""


def rest_pose(description: PolicyDescription) -> dict[str, float]:
    """The base height, waist and arms of the default pose, by the names of the command ranges."""
    default_rad = {joint.name: joint.default_rad for joint in description.joints}
    return {
        HEIGHT: description.walking_height_m,
        **{name: default_rad[joint] for name, joint in zip(WAIST, description.waist_joints)},
        **{joint: default_rad[joint] for joint in description.arm_joints},
    }


def within_ranges(targets: Mapping[str, float], description: PolicyDescription) -> dict[str, float]:
    """Each target, limited to the range that the policy was trained for."""
    ranges = description.command_ranges
    return {name: min(max(value, ranges[name][0]), ranges[name][1]) for name, value in targets.items()}


def largest_step(name: str, description: PolicyDescription) -> float:
    """How far the base height, or the command for a joint, may move in one control step."""
    return description.control_period_s * (HEIGHT_RATE_M_S if name == HEIGHT else JOINT_RATE_RAD_S)


class CommandShaper:
    """Turns a command per control step into the intent. It starts standing, in the default pose."""

    def __init__(self, description: PolicyDescription) -> None:
        self._description = description
        self._rest = rest_pose(description)
        self._largest_steps = [largest_step(name, description) for name in self._rest]
        self._pose = list(self._rest.values())
        self._at_rest = within_ranges({**dict.fromkeys(VELOCITY, 0.0), **self._rest}, description)
        self.intent = self._intent(walking=False, velocity=np.zeros(len(VELOCITY)))

    def follow(self, command: Command) -> Intent:
        """Move one control step towards `command`. Walking returns height and waist to neutral, as in training."""
        wanted = {**self._at_rest, **within_ranges(command.targets(self._description), self._description)}
        if command.walking:
            wanted.update({name: self._at_rest[name] for name in STANCE})
        goal = list(wanted.values())
        if goal[len(VELOCITY) :] != self._pose:
            moves = zip(self._pose, goal[len(VELOCITY) :], self._largest_steps)
            self._pose = [min(max(end, now - largest), now + largest) for now, end, largest in moves]
        velocity = np.array(goal[: len(VELOCITY)], float) if command.walking else np.zeros(len(VELOCITY))
        self.intent = self._intent(command.walking, velocity)
        return self.intent

    def _intent(self, walking: bool, velocity: np.ndarray) -> Intent:
        pose = np.array(self._pose)
        return Intent(walking, velocity, pose[0], waist_rad=pose[1 : len(STANCE)], arms_rad=pose[len(STANCE) :])
