"""Whole-body teleoperation of a running policy process from Python."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Mapping, NamedTuple, Sequence

import numpy as np

from rpl_sim2sim.assets import policy_path
from rpl_sim2sim.control.report import Report, read_report, simulated_channels
from rpl_sim2sim.course.follower import RouteFollower
from rpl_sim2sim.errors import InputError, require_python_3_11
from rpl_sim2sim.policy.command import Command
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.transport.channel import LOOPBACK, Channel
from rpl_sim2sim.transport.targets import send_targets

if TYPE_CHECKING:
    from rpl_sim2sim.sim.arms import ArmSolver


class Reach(NamedTuple):
    """Angles for one arm by joint name, and how far they leave its palm from the wanted pose."""

    arms_rad: dict[str, float]
    position_error_m: float
    orientation_error_rad: float


class Teleop:
    """Sends targets; it cannot start the robot or make it walk, which stays with the operator's Start and R2."""

    def __init__(self, channel: int | None = None, interface: str = LOOPBACK, policy: str | Path = "fast") -> None:
        """With neither `channel` nor `interface` it finds a simulated robot: that on channel 0, or else the only one.

        It then stays with that one. A real robot is never picked for you.
        """
        self._channel = Channel(channel or 0, interface)
        self._is_found = channel is not None or self._channel.is_real
        description = Network(policy_path(policy)).description
        self._description = description
        self.ranges = description.command_ranges
        """What the policy was trained for, by name. The policy process limits every target to these."""

    def send(
        self,
        velocity: Sequence[float] = (0.0, 0.0, 0.0),
        base_height_m: float | None = None,
        waist_yaw_rad: float | None = None,
        waist_pitch_rad: float | None = None,
        arms_rad: Mapping[str, float] | None = None,
    ) -> bool:
        """Send targets, and return whether a policy process is listening. Call this at 5 Hz or more.

        `velocity` is forward and leftward in m/s, then the yaw rate in rad/s. What is left out keeps its last target.
        """
        command = Command(
            velocity,
            base_height_m,
            waist_yaw_rad=waist_yaw_rad,
            waist_pitch_rad=waist_pitch_rad,
            arms_rad=arms_rad or {},
        )
        targets = command.targets(self._description)
        return send_targets(self._find_channel(), targets)

    def read(self) -> Report | None:
        """The robot's `state` and its controller's `status` as of the last control step. None if no policy runs."""
        return read_report(self._find_channel())

    def follow(self, follower: RouteFollower, position_m: Sequence[float], yaw_rad: float) -> bool:
        """`send` the velocity that follows a route, from the pelvis's x, y and yaw in that route's frame."""
        return self.send(follower.velocity(position_m, yaw_rad))

    def reach(self, side: str, position_m: Sequence[float], quat_wxyz: Sequence[float] | None = None) -> Reach:
        """Arm angles, within the trained ranges, that bring a palm nearest to a pose in the torso's frame.

        The search starts from that arm's last answer, so a moving target gives a smooth motion.
        """
        if side not in ("left", "right"):
            raise ValueError(f"side must be 'left' or 'right', got {side!r}")
        if len(position_m) != 3 or not np.isfinite(position_m).all():
            raise ValueError(f"a position needs three finite values, got {position_m}")
        if quat_wxyz is not None and not (len(quat_wxyz) == 4 and abs(np.linalg.norm(quat_wxyz) - 1) < 0.01):
            raise ValueError(f"an orientation needs a unit quaternion, got {quat_wxyz}")
        return Reach(*self._arms.reach(side, position_m, quat_wxyz))

    def _find_channel(self) -> Channel:
        if not self._is_found and (running := simulated_channels()):
            if len(running) > 1 and self._channel not in running:
                numbers = " and ".join(str(channel.number) for channel in running)
                raise InputError(f"policies are running on channels {numbers}; name one, as Teleop(channel=...)")
            self._channel = running[0]
            self._is_found = True
        return self._channel

    @cached_property
    def _arms(self) -> ArmSolver:
        """Made on first use, since a robot's own computer has no MuJoCo."""
        require_python_3_11("Teleop.reach")
        from rpl_sim2sim.sim.arms import ArmSolver

        return ArmSolver(self._description)
