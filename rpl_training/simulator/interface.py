"""What the task's terms may ask of a simulator. Masks take the place of indices, so nothing waits for the device."""

from __future__ import annotations

from typing import Any, Callable

import torch

from rpl_sim2sim.robot.actuators import Actuator
from rpl_training.ops.tensors import assign_where
from rpl_training.terrain.kernels import Scene


class RobotSimulator:
    """The state of many robots, and the ways to change it.

    Positions are in the frame of each robot's tile, and velocities in that frame (_w) or in the base's (_b).
    """

    overflow_advice = ""
    """What to tell a user whose robots have lost contacts to a full buffer."""
    body_names: list[str]
    scene: Scene
    """The terrain and the bodies' poses, for Warp kernels."""
    body_position_m: torch.Tensor
    """Each body's origin after the last physics step or `forward_kinematics`, as [robot, body, 3]."""
    body_quat_wxyz: torch.Tensor
    """Each body's orientation after the last physics step or `forward_kinematics`, as [robot, body, 4]."""
    body_mass_kg: torch.Tensor
    """Each body's mass, as [robot, body]. `set_body_masses` changes it."""
    joint_target_rad: torch.Tensor
    """What the PD servos follow, as [robot, joint]. A term sets it in place."""
    joint_torque_nm: torch.Tensor
    """The servos' torques during the last physics step, as [robot, joint]."""
    friction: torch.Tensor
    """The coefficient between each robot and the terrain. A term sets it in place."""
    foot_force_w: torch.Tensor
    """Newtons of the terrain on each sole during the last physics step, as [robot, leg, 3]."""
    drives: Actuator | None = None
    """Each joint's motor, with fields [robot, joint]. None gives the model's flat torque limits, without friction."""
    host_model: Any
    """The robot as an MjModel, whose bodies are the first of `body_names`."""
    simulate_at_each_physics_step: Callable[[], None]
    """Advances all robots by one physics step. It is the name that Holosoma's simulators give it."""
    _qpos: torch.Tensor
    """Each robot's positions, laid out as in MuJoCo."""
    _qvel: torch.Tensor
    """Each robot's velocities, laid out as in MuJoCo."""
    _wrenches_w: torch.Tensor
    """The outside force and then torque on each body, as [robot, body, 6]."""

    @property
    def base_position_m(self) -> torch.Tensor:
        """The pelvis's position, as [robot, 3]."""
        return self._qpos[:, :3]

    @property
    def base_quat_wxyz(self) -> torch.Tensor:
        """The pelvis's orientation, as [robot, 4]."""
        return self._qpos[:, 3:7]

    @property
    def base_velocity_w(self) -> torch.Tensor:
        """The pelvis's velocity in m/s, as [robot, 3]."""
        return self._qvel[:, :3]

    @property
    def base_angular_velocity_b(self) -> torch.Tensor:
        """The pelvis's roll, pitch and yaw rates in rad/s, as [robot, 3]."""
        return self._qvel[:, 3:6]

    @property
    def dof_pos(self) -> torch.Tensor:
        """Joint angles in radians, as [robot, joint]."""
        return self._qpos[:, 7:]

    @property
    def dof_vel(self) -> torch.Tensor:
        """Joint speeds in rad/s, as [robot, joint]."""
        return self._qvel[:, 6:]

    @property
    def foot_supported(self) -> torch.Tensor:
        """Whether each sole rests on something, as [robot, leg]."""
        raise NotImplementedError

    @property
    def leg_bumped(self) -> torch.Tensor:
        """Whether each foot touches a wall, or the rest of its leg anything, as [robot, leg]."""
        raise NotImplementedError

    @property
    def body_bumped(self) -> torch.Tensor:
        """Whose trunk or arms touch the terrain."""
        raise NotImplementedError

    def joint_axis(self, joint: str) -> tuple[int, list[float]]:
        """The body that a joint turns about that body's origin, and the axis in that body's frame."""
        view = self.host_model.joint(joint)
        return int(view.bodyid[0]), view.axis.tolist()

    @property
    def overflowed(self) -> torch.Tensor:
        """Which robots have lost contacts to a full buffer in the last physics step."""
        return torch.zeros_like(self.friction, dtype=torch.bool)

    def state_tensors(self) -> dict[str, torch.Tensor]:
        """All that the next step depends on, once `forward_kinematics` has run."""
        return {"qpos": self._qpos, "qvel": self._qvel, "friction": self.friction}

    def forward_kinematics(self) -> None:
        """Bring the bodies' poses up to date with the base's pose and the joint angles."""
        raise NotImplementedError

    def place(self, mask: torch.Tensor, base_pose: torch.Tensor, joint_pos_rad: torch.Tensor) -> None:
        """Put the masked robots at rest. `base_pose` is a position followed by a wxyz quaternion."""
        assign_where(self._qpos, mask, torch.cat([base_pose, joint_pos_rad], dim=1))
        assign_where(self._qvel, mask, 0)

    def push(self, velocity_change_xy_m_s: torch.Tensor) -> None:
        """Add to each base's horizontal velocity."""
        self._qvel[:, :2] += velocity_change_xy_m_s

    def set_body_wrenches(self, bodies: torch.Tensor, force_w: torch.Tensor, torque_w: torch.Tensor) -> None:
        """Apply forces and torques [robot, body, 3] at the bodies' centres of mass, until they are set again."""
        self._wrenches_w[:, bodies] = torch.cat([force_w, torque_w], dim=2)

    # These are for the setup stage only.

    def set_drives(self, drives: Actuator) -> None:
        """Give the joints these motors, whose fields are [robot, joint]."""
        self.drives = drives

    def set_body_masses(self, mass_kg: torch.Tensor) -> None:
        """Set masses [robot, body]; inertias scale with them."""
        raise NotImplementedError

    def shift_centre_of_mass(self, body: int, shift_m: torch.Tensor) -> None:
        """Move one body's centre of mass by [robot, 3], in that body's frame."""
        raise NotImplementedError

    def scale_gains(self, kp_scale: torch.Tensor, kd_scale: torch.Tensor) -> None:
        """Multiply the servos' stiffness and damping by [robot, joint]."""
        raise NotImplementedError
