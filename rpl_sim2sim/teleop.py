"""Whole-body teleoperation of a running policy process from Python."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

import mujoco
import numpy as np

from rpl_sim2sim.assets import G1_MODEL, policy_path
from rpl_sim2sim.policy.command import Command
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.transport.channel import LOOPBACK, Channel
from rpl_sim2sim.transport.targets import send_targets

REACH_ITERATIONS = 40
REACH_DAMPING = 0.05
ORIENTATION_WEIGHT_M = 0.1
"""A radian of orientation error counts like this distance."""


class Reach(NamedTuple):
    """Angles for one arm by joint name, and how far they leave its palm from the wanted pose."""

    arms_rad: dict[str, float]
    position_error_m: float
    orientation_error_rad: float


class Teleop:
    """Sends targets; it cannot start the robot or make it walk, which stays with the operator's Start and R2."""

    def __init__(self, channel: int = 0, interface: str = LOOPBACK, policy: str | Path = "fast") -> None:
        self._channel = Channel(channel, interface)
        description = Network(policy_path(policy)).description
        self._description = description
        self.ranges = description.command_ranges
        """What the policy was trained for, by name. The policy process limits every target to these."""
        self._model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
        self._data = mujoco.MjData(self._model)
        for joint in description.joints:
            self._data.joint(joint.name).qpos = joint.default_rad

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
        return send_targets(self._channel, command.targets(self._description))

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
        model, data = self._model, self._data
        names = [name for name in self._description.arm_joints if name.startswith(side)]
        joints = [model.joint(name).id for name in names]
        angles = model.jnt_qposadr[joints]
        dofs = model.jnt_dofadr[joints]
        low_rad, high_rad = np.transpose([self.ranges[name] for name in names])
        weights = np.repeat([1.0, 0.0 if quat_wxyz is None else ORIENTATION_WEIGHT_M], 3)
        jacobian = np.zeros((6, model.nv))
        for _ in range(REACH_ITERATIONS):
            error = weights * self._palm_error(side, position_m, quat_wxyz)
            mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], model.site(f"{side}_palm").id)
            rates = weights[:, None] * jacobian[:, dofs]
            # A joint that is pressed against its range takes no part, so that the others make up for it.
            pull = rates.T @ error
            rates *= ~np.where(pull > 0, data.qpos[angles] >= high_rad, data.qpos[angles] <= low_rad)
            step_rad = rates.T @ np.linalg.solve(rates @ rates.T + REACH_DAMPING**2 * np.eye(6), error)
            data.qpos[angles] = (data.qpos[angles] + step_rad.clip(-0.2, 0.2)).clip(low_rad, high_rad)
        errors = np.linalg.norm(self._palm_error(side, position_m, quat_wxyz).reshape(2, 3), axis=1)
        return Reach(dict(zip(names, data.qpos[angles].tolist())), *errors.tolist())

    def _palm_error(self, side: str, position_m: Sequence[float], quat_wxyz: Sequence[float] | None) -> np.ndarray:
        """A shift and a rotation vector. This model's torso is upright, so its axes are the world's."""
        data = self._data
        error = np.zeros(6)
        mujoco.mj_kinematics(self._model, data)
        mujoco.mj_comPos(self._model, data)
        error[:3] = data.body("torso_link").xpos + position_m - data.site(f"{side}_palm").xpos
        if quat_wxyz is not None:
            palm_wxyz = data.body(f"{side}_wrist_yaw_link").xquat
            mujoco.mju_subQuat(error[3:], np.asarray(quat_wxyz, float), palm_wxyz)
            mujoco.mju_rotVecQuat(error[3:], error[3:].copy(), palm_wxyz)
        return error
