"""Turns the operator's sticks and buttons into the policy's command."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Callable, Mapping

import numpy as np

from rpl_sim2sim.policy.command import HEIGHT, STANCE, VELOCITY, Command, largest_step, rest_pose, within_ranges
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.remote import Button, Remote

FULL_STICK = 1.0
"""The speed of a stick at its end stop: in m/s, and in rad/s for turning."""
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
"""The left arm at rest, carrying, wide and raised. The right arm mirrors it, and other joints keep their default."""


@dataclass(frozen=True)
class Input:
    """All the operator's devices at one moment."""

    remote: Remote = field(default_factory=Remote)
    targets: Mapping[str, float] = field(default_factory=dict)
    """Teleoperation's targets, by the names of the policy's command ranges."""
    lost: str = ""
    """Says which device has just gone."""
    command: Command | None = None
    """A program's command, which takes the place of the sticks, the targets and all buttons but Start and the stops."""


class Operator:
    """Remembers what the buttons have chosen. It starts standing and at rest."""

    def __init__(self, description: PolicyDescription, say: Callable[[str], None]) -> None:
        self.walking = False
        self._description = description
        self._say = say
        self._rest = rest_pose(description)
        self._pose = dict(self._rest)

    def update(self, controls: Input, pressed: int, objection: str) -> Command:
        """This step's command. `pressed` holds the buttons that have just gone down; `objection` forbids walking."""
        if controls.command is not None:
            self._set_walking(controls.command.walking, objection)
            return controls.command if self.walking else replace(controls.command, velocity=None)
        self._set_walking(self.walking != bool(pressed & Button.R2), objection)
        self._move_pose(controls, pressed)
        return Command(
            velocity=_velocity(controls) if self.walking else None,
            arms_rad={joint: self._pose[joint] for joint in self._description.arm_joints},
            **{name: self._pose[name] for name in STANCE},
        )

    def _set_walking(self, wish: bool, reason_not_to: str) -> None:
        if wish and reason_not_to:
            self._say(f"standing: {reason_not_to}")
        elif wish != self.walking:
            self._say("walking" if wish else "standing")
        self.walking = wish and not reason_not_to

    def _move_pose(self, controls: Input, pressed: int) -> None:
        pose = {name: controls.targets.get(name, value) for name, value in self._pose.items()}
        held = 0 if controls.remote.buttons & Button.L2 else controls.remote.buttons
        # Operations on buttons are slow, and in most steps none is down.
        for name, (up, down) in ADJUSTERS.items() if held else ():
            pose[name] += largest_step(name, self._description) * (bool(held & up) - bool(held & down))
        for button, left_arm_rad in ARM_POSES_RAD.items() if pressed else ():
            if pressed & button:
                pose.update(self._both_arms(left_arm_rad))
        # A stance chosen earlier must not be waiting when the robot next stands.
        if self.walking:
            pose.update({name: self._rest[name] for name in STANCE})
        # Nor must a button that is held at the end of a range go on counting.
        self._pose = within_ranges(pose, self._description)

    def _both_arms(self, left_arm_rad: Mapping[str, float]) -> dict[str, float]:
        arms_rad = {joint: self._rest[joint] for joint in self._description.arm_joints}
        for joint, angle_rad in left_arm_rad.items():
            arms_rad[f"left_{joint}_joint"] = angle_rad
            arms_rad[f"right_{joint}_joint"] = -angle_rad if joint.endswith(("roll", "yaw")) else angle_rad
        return arms_rad


def _velocity(controls: Input) -> list[float]:
    """A stick that is touched overrides teleoperation."""
    remote = controls.remote
    sticks = [FULL_STICK * value for value in (remote.left_y, -remote.left_x, -remote.right_x)]
    return sticks if any(sticks) else [controls.targets.get(name, 0.0) for name in VELOCITY]


def sticks_for(forward_m_s: float, leftward_m_s: float, yaw_rate_rad_s: float) -> Remote:
    """The remote that asks for this velocity, as far as its sticks reach."""
    return Remote(0, *np.clip(np.array([-leftward_m_s, forward_m_s, -yaw_rate_rad_s]) / FULL_STICK, -1, 1))
