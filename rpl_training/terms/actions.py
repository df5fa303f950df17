"""Actions become joint position targets, after a delay."""

from __future__ import annotations

import torch
from holosoma.managers.action.base import ActionTermBase

from rpl_training.ops.joints import LEGS
from rpl_training.ops.tensors import assign_where


class JointTargets(ActionTermBase):
    """An action is an offset from the reference pose: the default for the legs, the command for waist and arms."""

    def setup(self) -> None:
        env = self.env
        self.action = env.buffer("servos.action", env.num_dof)
        self.last_action = env.buffer("servos.last_action", env.num_dof)
        self.delay_substeps = env.buffer("servos.delay", dtype=torch.long)
        self._target_rad = env.buffer("servos.target", env.num_dof)
        self._last_target_rad = env.buffer("servos.last_target", env.num_dof)

    @property
    def action_dim(self) -> int:
        return self.env.num_dof

    @property
    def reference_rad(self) -> torch.Tensor:
        env = self.env
        legs = env.default_joint_pos_rad[LEGS].expand(env.num_envs, -1)
        return torch.cat([legs, env.command.waist_rad, env.arm_reference.angles_rad], dim=1)

    def process_actions(self, actions: torch.Tensor) -> None:
        control = self.env.robot_config.control
        self.last_action.copy_(self.action)
        self.action.copy_(actions.clamp(-control.action_clip_value, control.action_clip_value))
        self._last_target_rad.copy_(self._target_rad)
        self._target_rad.copy_(self.reference_rad + control.action_scale * self.action)

    def apply_actions(self, substep: int = 0) -> None:
        waiting = self.delay_substeps[:, None] > substep
        torch.where(waiting, self._last_target_rad, self._target_rad, out=self.env.simulator.joint_target_rad)

    def reset(self, mask: torch.Tensor) -> None:
        assign_where(self.action, mask, 0.0)
        assign_where(self._target_rad, mask, self.reference_rad)
