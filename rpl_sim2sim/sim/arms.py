"""Finds the arms' angles for a pose of a palm."""

from __future__ import annotations

from typing import Sequence

import mujoco
import numpy as np

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.policy.description import PolicyDescription

REACH_ITERATIONS = 40
REACH_DAMPING = 0.05
ORIENTATION_WEIGHT_M = 0.1
"""A radian of orientation error counts like this distance."""


class ArmSolver:
    """Keeps each arm's last answer, and starts the next search from there."""

    def __init__(self, description: PolicyDescription) -> None:
        self._description = description
        self._model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
        self._data = mujoco.MjData(self._model)
        for joint in description.joints:
            self._data.joint(joint.name).qpos = joint.default_rad

    def reach(
        self, side: str, position_m: Sequence[float], quat_wxyz: Sequence[float] | None
    ) -> tuple[dict[str, float], float, float]:
        """Angles by joint name, and the errors of position (m) and orientation (rad) that they leave."""
        model, data = self._model, self._data
        names = [name for name in self._description.arm_joints if name.startswith(side)]
        joints = [model.joint(name).id for name in names]
        angles = model.jnt_qposadr[joints]
        dofs = model.jnt_dofadr[joints]
        low_rad, high_rad = np.transpose([self._description.command_ranges[name] for name in names])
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
        return dict(zip(names, data.qpos[angles].tolist())), errors[0].item(), errors[1].item()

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
