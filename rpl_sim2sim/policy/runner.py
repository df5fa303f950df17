"""A policy as another program calls it: state, depth and a command in, targets and gains out."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from rpl_sim2sim.assets import policy_path
from rpl_sim2sim.errors import DepthError, InputError, OutputError, require_within
from rpl_sim2sim.policy.command import Command, CommandShaper, Intent
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.policy.observation import DepthHistory, ProprioceptionHistory
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.state import RobotState

LONGEST_DEPTH_DELAY_S = 1.0
STALE_DEPTH_S = 0.3
STALE_DEPTH_FRAMES = 3
"""Depth is lost after STALE_DEPTH_S, or after this many of the policy's frame periods if that is longer."""


class Policy:
    """A trained policy with its histories. It has no clock and no transport: call `step` once per control period.

    Every per-joint array, given or returned, is in the order of `joints`, which is Unitree's motor order.
    """

    def __init__(self, name_or_file: str | Path = "fast", depth_delay_s: float = 0.0) -> None:
        """Open a shipped policy or an ONNX file. `depth_delay_s` is added to the trained delay, in whole frames."""
        require_within("the depth delay", depth_delay_s, -LONGEST_DEPTH_DELAY_S, LONGEST_DEPTH_DELAY_S)
        self.path = policy_path(name_or_file)
        self.depth_delay_s = depth_delay_s
        self._network = Network(self.path)
        self.description = self._network.description.with_depth_delay(depth_delay_s)
        """All that the file says of the policy: rates, depth format, command ranges and more."""
        self.cameras = self.description.cameras
        """The mount of each camera, in the order in which their images are to be given."""

        names = [joint.name for joint in self.description.joints]
        self._joint_of_motor = [names.index(name) for name in MOTOR_JOINTS]
        self.joints = tuple(self.description.joints[index] for index in self._joint_of_motor)
        """The name, default angle, gains and limits of each joint."""
        commanded = (*self.description.waist_joints, *self.description.arm_joints)
        self._commanded_joints = [names.index(name) for name in commanded]
        self._default_rad = np.array([joint.default_rad for joint in self.description.joints])
        self._kp = np.array([joint.kp for joint in self.joints])
        self._kd = np.array([joint.kd for joint in self.joints])
        self._stale_steps = max(
            round(STALE_DEPTH_S / self.description.control_period_s),
            STALE_DEPTH_FRAMES * self.description.depth.period_steps,
        )
        self.reset()

    def reset(self, keep_depth: bool = False) -> None:
        """Forget the past, as for a new episode. `keep_depth` is for a robot that is still where it was."""
        if not keep_depth:
            self._depth = DepthHistory(self.description.depth)
            self._newest_m: np.ndarray | None = None
        self._proprioception = ProprioceptionHistory(self.description)
        self._shaper = CommandShaper(self.description)
        self._action = np.zeros(len(MOTOR_JOINTS))

    def step(self, state: RobotState, depth_m: np.ndarray | None, command: Command) -> MotorCommand:
        """The targets and gains for the next control period. This is `see` and then `act`, which say more."""
        self.see(depth_m)
        return self.act(state, command)

    def see(self, depth_m: np.ndarray | None) -> None:
        """Let one control period pass for the cameras. Call it alone while something else commands the motors.

        `depth_m` is [camera, row, column] in metres, or None if no new frame has come. Frames may come faster than
        the policy's rate: it picks the newest when one is due, and delays it as in training.
        """
        if depth_m is not None:
            self._newest_m = self._checked_depth(depth_m)
        self._depth.step(self._take_newest)

    def act(self, state: RobotState, command: Command) -> MotorCommand:
        """Run the network once, on the depth that `see` was given.

        Raises InputError for an unusable state or command, and DepthError if no depth has come yet, or if the command
        is to walk while there is a `depth_fault`. After either, the call can be repeated with other arguments.
        Raises OutputError if the network's output is not finite.
        """
        state = state.checked()
        if self._depth.is_empty:
            raise DepthError(f"the policy cannot run without depth: {self.depth_fault}")
        if command.walking and self.depth_fault:
            raise DepthError(f"the policy can only stand: {self.depth_fault}")
        intent = self._shaper.follow(command)
        history = self._proprioception.add(state, intent, self._action)
        inputs = {"proprioception": history, "depth": self._depth.frames, "velocity_command": intent.velocity[:2]}
        action = self._network.run(inputs)["action"]
        if not np.isfinite(action).all():
            raise OutputError("the network's output is not finite")
        self._action = action.clip(-self.description.action_limit, self.description.action_limit)

        reference_rad = self._default_rad.copy()
        reference_rad[self._commanded_joints] = np.concatenate([intent.waist_rad, intent.arms_rad])
        return self._motor_command(reference_rad + self.description.action_scale_rad * self._action)

    @property
    def default_pose(self) -> MotorCommand:
        """Holds the pose in which the policy expects to take over, with the policy's gains."""
        return self._motor_command(self._default_rad)

    @property
    def intent(self) -> Intent:
        """The last command as the network was told it, after limiting."""
        return self._shaper.intent

    @property
    def depth_input(self) -> np.ndarray | None:
        """The prepared images that the network sees, as [camera, frame, row, column] with the newest frame first."""
        return None if self._depth.is_empty else self._depth.frames

    @property
    def depth_fault(self) -> str:
        """Why the policy cannot see well enough to walk, or an empty string if it can."""
        if not self._depth.is_empty and self._depth.age_steps <= self._stale_steps:
            return ""
        if self._depth.last_was_blank:
            return "depth frames are empty"
        return f"no depth frames are arriving from {self._camera_names}"

    @property
    def _camera_names(self) -> str:
        return ", ".join(camera.name for camera in self.cameras)

    def _checked_depth(self, depth_m: np.ndarray) -> np.ndarray:
        """A copy, since a camera's driver may reuse its buffer before the frame is due."""
        shape = self.description.depth_shape
        shapes = [np.shape(image_m) for image_m in depth_m] if np.iterable(depth_m) else []
        if shapes != [shape[1:]] * shape[0]:
            found = getattr(depth_m, "shape", shapes)
            raise InputError(f"depth must be {shape}, as [camera, row, column] for {self._camera_names}; got {found}")
        images_m = np.asarray(depth_m)
        if images_m.dtype.kind != "f":
            raise InputError(f"depth must be floating-point metres, got {images_m.dtype}")
        return images_m.astype(np.float32)

    def _take_newest(self) -> np.ndarray | None:
        newest_m = self._newest_m
        self._newest_m = None
        return newest_m

    def _motor_command(self, target_rad: np.ndarray) -> MotorCommand:
        """`target_rad` is in the network's order of joints."""
        return MotorCommand(target_rad[self._joint_of_motor], self._kp.copy(), self._kd.copy())
