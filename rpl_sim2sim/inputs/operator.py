"""Turns the operator's controls into what the policy is asked for, within what it was trained for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable, Mapping

import numpy as np

from rpl_sim2sim.policy.command import HEIGHT, VELOCITY, WAIST, Intent
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.remote import Button, Remote

FULL_STICK = 1.0
"""In m/s, and in rad/s for turning."""
HEIGHT_RATE_M_S, JOINT_RATE_RAD_S = 0.25, 1.2
ADJUSTERS = {
    HEIGHT: (Button.UP, Button.DOWN),
    "waist_yaw_rad": (Button.LEFT, Button.RIGHT),
    "waist_pitch_rad": (Button.R1, Button.L1),
}
"""The buttons that raise and lower each value while held."""
ARM_POSES_RAD: dict[Button, dict[str, float]] = {
    Button.A: {},
    Button.B: {"shoulder_pitch": -0.2, "elbow": 0.1},
    Button.X: {"shoulder_pitch": 0.0, "shoulder_roll": 0.85, "shoulder_yaw": 0.3, "elbow": 1.0},
    Button.Y: {"shoulder_pitch": -1.2, "elbow": 0.3},
}
"""Rest, carry, wide and raised, for the left arm. Other joints keep their default."""


@dataclass(frozen=True)
class Input:
    """All the operator's devices at one moment."""

    remote: Remote = field(default_factory=Remote)
    targets: Mapping[str, float] = field(default_factory=dict)
    """From teleoperation, by the names of the policy's command ranges."""
    lost: str = ""
    """Says which device has just gone."""


class Operator:
    """Starts standing and at rest. Height and waist apply only while standing, as in training."""

    def __init__(self, description: PolicyDescription, say: Callable[[str], None]) -> None:
        self._description, self._say = description, say
        self.intent = rest = Intent.at_rest(description)
        self._stance = dict(zip((HEIGHT, *WAIST), (rest.base_height_m, *rest.waist_rad)))
        self._arms = dict(zip(description.arm_joints, rest.arms_rad))
        self._goal = {**self._stance, **self._arms}
        self._pose = np.array(list(self._goal.values()))
        rates = [HEIGHT_RATE_M_S if name == HEIGHT else JOINT_RATE_RAD_S for name in self._goal]
        self._largest_step = dict(zip(self._goal, description.control_period_s * np.array(rates)))

    def update(self, controls: Input, pressed: int, objection: str) -> None:
        """`pressed` holds the buttons that have just gone down. An objection is a reason not to walk."""
        intent, remote, reason = self.intent, controls.remote, objection or controls.lost
        wish = intent.walking != bool(pressed & Button.R2)
        if wish and reason:
            self._say(f"standing: {reason}")
        elif wish != intent.walking:
            self._say("walking" if wish else "standing")
        intent.walking = wish and not reason

        sticks = FULL_STICK * np.array([remote.left_y, -remote.left_x, -remote.right_x])
        # A stick that is touched overrides teleoperation.
        wanted = sticks if sticks.any() else [controls.targets.get(name, 0.0) for name in VELOCITY]
        intent.velocity = np.array([self._limit(name, value) for name, value in zip(VELOCITY, wanted)]) * intent.walking

        self._move_goal(controls, pressed)
        largest_step = np.array(list(self._largest_step.values()))
        self._pose = self._pose + (np.array(list(self._goal.values())) - self._pose).clip(-largest_step, largest_step)
        intent.base_height_m = self._pose[0]
        intent.waist_rad, intent.arms_rad = self._pose[1 : len(self._stance)], self._pose[len(self._stance) :]

    def _move_goal(self, controls: Input, pressed: int) -> None:
        goal = {**self._goal, **{name: value for name, value in controls.targets.items() if name in self._goal}}
        for name, (up, down) in ADJUSTERS.items():
            held = controls.remote.buttons
            goal[name] += self._largest_step[name] * (bool(held & up) - bool(held & down))
        for button, pose_rad in ARM_POSES_RAD.items():
            if pressed & button:
                goal.update(self._arms)
                for joint, angle_rad in pose_rad.items():
                    goal[f"left_{joint}_joint"] = angle_rad
                    goal[f"right_{joint}_joint"] = -angle_rad if joint.endswith(("roll", "yaw")) else angle_rad
        if self.intent.walking:
            goal.update(self._stance)
        self._goal = {name: self._limit(name, value) for name, value in goal.items()}

    def _limit(self, name: str, value: float) -> float:
        low, high = self._description.command_ranges[name]
        return min(max(value, low), high)


def sticks_for(forward_m_s: float, leftward_m_s: float, yaw_rate_rad_s: float) -> Remote:
    return Remote(0, *np.clip(np.array([-leftward_m_s, forward_m_s, -yaw_rate_rad_s]) / FULL_STICK, -1, 1))
