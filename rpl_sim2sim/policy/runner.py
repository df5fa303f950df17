"""A policy as another program calls it: state, depth and a command in, targets and gains out."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from rpl_sim2sim.assets import policy_path
from rpl_sim2sim.errors import DepthError, InputError, OutputError, require_within
from rpl_sim2sim.policy.caution import GLIMPSE_S, Caution, Sight
from rpl_sim2sim.policy.command import Command, CommandShaper, Intent
from rpl_sim2sim.policy.health import EMPTY, SILENT
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.policy.observation import ProprioceptionHistory
from rpl_sim2sim.policy.refusal import Refusal
from rpl_sim2sim.policy.vision import DelayedFrames, HeldImages, Vision
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.state import RobotState

LONGEST_DEPTH_DELAY_S = 1.0
LEG_MOTORS = slice(0, 12)


class Policy:
    """A trained policy with its memory. It has no clock and no transport: call `step` once per control period.

    Every per-joint array, given or returned, is in the order of `joints`, which is Unitree's motor order.
    """

    def __init__(self, name_or_file: str | Path = "fast", depth_delay_s: float = 0.0) -> None:
        """Open a shipped policy or an ONNX file. `depth_delay_s` delays the images further.

        A policy without memory takes whole frames, and a negative value shortens its trained delay. One with memory
        has no delay to shorten.
        """
        require_within("the depth delay", depth_delay_s, -LONGEST_DEPTH_DELAY_S, LONGEST_DEPTH_DELAY_S)
        self.path = policy_path(name_or_file)
        self.depth_delay_s = depth_delay_s
        self._network = Network(self.path)
        self.description = self._network.description.with_depth_delay(depth_delay_s)
        """All that the file says of the policy: rates, depth format, command ranges and more."""
        self.cameras = self.description.cameras
        """The mount of each camera, in the order in which their images are to be given."""

        names = [joint.name for joint in self.description.joints]
        self._joint_of_motor = np.array([names.index(name) for name in MOTOR_JOINTS])
        self.joints = tuple(self.description.joints[index] for index in self._joint_of_motor)
        """The name, default angle, gains and limits of each joint."""
        commanded = (*self.description.waist_joints, *self.description.arm_joints)
        self._commanded_joints = np.array([names.index(name) for name in commanded], int)
        self._default_rad = np.array([joint.default_rad for joint in self.description.joints])
        self._kp = np.array([joint.kp for joint in self.joints])
        self._kd = np.array([joint.kd for joint in self.joints])
        # Without memory, a network would walk on with its last frames frozen.
        self._grace_steps = round(GLIMPSE_S / self.description.control_period_s) if self.description.memory_size else 0
        self.reset()

    def reset(self, keep_depth: bool = False) -> None:
        """Forget the past, as for a new episode. `keep_depth` is for a robot that is still where it was."""
        if not keep_depth:
            self._vision = self._new_vision()
            self._sight = Sight(self.description)
            self._dark_steps = 0
        self._caution = Caution(self.description, self._sight)
        self._refusal = Refusal(self.description)
        self._memory = np.zeros(self.description.memory_size, np.float32)
        self._has_unread_images = True
        self._proprioception = ProprioceptionHistory(self.description)
        self._shaper = CommandShaper(self.description)
        self._intent = self._shaper.intent
        self._action = np.zeros(len(MOTOR_JOINTS))

    def step(self, state: RobotState, depth_m: np.ndarray | None, command: Command) -> MotorCommand:
        """The targets and gains for the next control period. This is `see` and then `act`, which say more."""
        self.see(depth_m)
        return self.act(state, command)

    def see(self, depth_m: np.ndarray | None) -> None:
        """Let one control period pass for the cameras. Call it alone while something else commands the motors.

        `depth_m` is [camera, row, column] in metres, or None if no new frame has come. Frames may come faster than
        the policy's rate: it picks each camera's newest usable image when one is due.
        """
        pooled = self._vision.step(None if depth_m is None else self._checked_depth(depth_m))
        self._dark_steps = self._dark_steps + 1 if all(self._vision.faults) else 0
        self._sight.step(pooled)
        if pooled is not None:
            self._has_unread_images = True

    def act(self, state: RobotState, command: Command) -> MotorCommand:
        """Run the network once, on the depth that `see` was given. It walks only where it can: see `caution`.

        Raises InputError for an unusable state or command, and DepthError if no depth has come yet, or if the command
        is to walk while there is a `depth_fault`. After either, the call can be repeated with other arguments.
        Raises OutputError if the network's output is not finite.
        """
        state = state.checked()
        camera_faults = self._vision.faults
        if self._vision.depth is None:
            raise DepthError(f"the policy cannot run without depth: {self.depth_fault}")
        if command.walking and self.depth_fault:
            raise DepthError(f"the policy can only stand: {self.depth_fault}")
        intent = self._refusal.limit(self._shaper.follow(command), state)
        self._intent = intent = self._caution.limit(intent, camera_faults)
        for watch in self._vision.watches:
            watch.feel(state.joint_position_rad[LEG_MOTORS])
        outputs = self._network.run(self._inputs(state, intent))
        obstructions = outputs.get("obstructions") if self._has_unread_images else None
        if not np.isfinite(outputs["action"]).all() or not (obstructions is None or np.isfinite(obstructions).all()):
            raise OutputError("the network's output is not finite")
        if obstructions is not None:
            self._refusal.hear(obstructions)
        self._action = outputs["action"].clip(-self.description.action_limit, self.description.action_limit)
        self._memory = outputs.get("next_memory", self._memory)
        self._has_unread_images = False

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
        return self._intent

    @property
    def caution(self) -> str:
        """Why the robot is slower than its last command, or stands against it. Otherwise an empty string."""
        return self._caution.text if self.is_stopped_by_sight else self._refusal.text or self._caution.text

    @property
    def refusal(self) -> str:
        """What the robot has stopped short of: wall, step, drop or gap. Otherwise an empty string.

        Only a policy whose description has an `envelope` refuses anything.
        """
        return self._refusal.cause

    @property
    def is_stopped_by_sight(self) -> bool:
        """Whether it stands because the commanded way is hidden. Under the same command it walks when that clears."""
        return self._caution.has_stopped

    @property
    def depth_input(self) -> np.ndarray | None:
        """The network's `depth` input, without the batch axis. None until a usable image has come."""
        return None if self._vision.depth is None else self._vision.depth.copy()

    @property
    def seen_depth(self) -> np.ndarray:
        """The newest images in that input, as [camera, row, column] scaled to -0.5..0.5. NaN where it has none."""
        depth = self._vision.depth
        if depth is None:
            return np.full((len(self.cameras), *self.description.depth.input_size), np.nan)
        return np.where(depth[:, 1] > 0, depth[:, 0], np.nan) if self.description.memory_size else depth[:, 0].copy()

    @property
    def camera_faults(self) -> dict[str, str]:
        """Why each dark camera is dark, by its name. Cameras that work are left out."""
        return {camera.name: fault for camera, fault in zip(self.cameras, self._vision.faults) if fault}

    @property
    def depth_fault(self) -> str:
        """Why the policy cannot walk at all, if every camera is dark. Otherwise an empty string.

        A walking policy with memory first gets the same grace as when only its way is hidden.
        """
        faults = self._vision.faults
        if not all(faults) or (self._intent.walking and self._dark_steps <= self._grace_steps):
            return ""
        if set(faults) == {SILENT}:
            return f"no depth frames are arriving from {self._camera_names}"
        if set(faults) == {EMPTY}:
            return "depth frames are empty"
        return "; ".join(f"camera {name} is dark: {fault}" for name, fault in self.camera_faults.items())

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
        return images_m.astype(np.float32, order="C")

    def _new_vision(self) -> Vision:
        if self.description.memory_size:
            return HeldImages(self.description, self.depth_delay_s)
        return DelayedFrames(self.description)

    def _inputs(self, state: RobotState, intent: Intent) -> dict[str, Any]:
        vision = self._vision
        inputs = {"proprioception": self._proprioception.add(state, intent, self._action), "depth": vision.depth}
        if not isinstance(vision, HeldImages):
            return {**inputs, "velocity_command": intent.velocity[:2]}
        # The network reads images only at frame step 0, and must not miss those of a tick at which it did not run.
        frame_step = 0 if self._has_unread_images else vision.frame_step
        return {**inputs, "depth_age_s": vision.age_s, "frame_step": [frame_step], "memory": self._memory}

    def _motor_command(self, target_rad: np.ndarray) -> MotorCommand:
        """`target_rad` is in the network's order of joints."""
        return MotorCommand(target_rad[self._joint_of_motor], self._kp.copy(), self._kd.copy())
