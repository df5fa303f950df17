"""Actions become joint position targets, after a delay."""

from __future__ import annotations

import math

import torch
from holosoma.managers.action.base import ActionTermBase

from rpl_training.config.checks import delay_in_physics_steps
from rpl_training.ops.joints import LEGS
from rpl_training.ops.tensors import assign_where


def targets_to_keep(longest_delay_s: float, physics_step_s: float, substeps: int) -> int:
    """How many control steps' targets a delay can reach back to, counting the newest."""
    return 1 + max(math.ceil(delay_in_physics_steps(longest_delay_s, physics_step_s) / substeps), 1)


class JointTargets(ActionTermBase):
    """An action is an offset from the reference pose: the default for the legs, the command for waist and arms."""

    def setup(self) -> None:
        env = self.env
        self._substeps = round(env.dt / env.sim_dt)
        delay_term = env.randomization_manager.cfg.reset_terms.get("action_delay")
        longest_delay_s = delay_term.params["longest_s"] if delay_term else 0.0
        kept = targets_to_keep(longest_delay_s, env.sim_dt, self._substeps)

        self.action = env.buffer("servos.action", env.num_dof)
        self.last_action = env.buffer("servos.last_action", env.num_dof)
        self.delay_substeps = env.buffer("servos.delay", dtype=torch.long)
        self._targets_rad = env.buffer("servos.targets", kept, env.num_dof)
        """[robot, age in control steps, joint]"""
        self._arriving_rad = torch.zeros(self._substeps, env.num_envs, env.num_dof, device=env.device)
        """[physics step, robot, joint]: the targets that reach the servos during this control step."""

    @property
    def action_dim(self) -> int:
        return self.env.num_dof

    @property
    def reference_rad(self) -> torch.Tensor:
        """The pose that an action of zero asks for, as [robot, joint]."""
        env = self.env
        legs = env.default_joint_pos_rad[LEGS].expand(env.num_envs, -1)
        return torch.cat([legs, env.command.waist_rad, env.arm_reference.angles_rad], dim=1)

    def process_actions(self, actions: torch.Tensor) -> None:
        """Queue a control step's targets, and pick those that its physics steps get."""
        control = self.env.robot_config.control
        self.last_action.copy_(self.action)
        self.action.copy_(actions.clamp(-control.action_clip_value, control.action_clip_value))
        newest_rad = self.reference_rad + control.action_scale * self.action
        targets_rad = torch.cat([newest_rad[:, None], self._targets_rad[:, :-1]], dim=1)
        self._targets_rad.copy_(targets_rad)

        robots = torch.arange(len(actions), device=actions.device)
        substeps = torch.arange(self._substeps, device=actions.device)
        age = (self.delay_substeps - substeps[:, None] + self._substeps - 1) // self._substeps
        self._arriving_rad.copy_(targets_rad[robots, age] * ~self.env.robots.joint_is_locked)

    def apply_actions(self, substep: int = 0) -> None:
        """Hand the servos their targets for one physics step."""
        self.env.simulator.joint_target_rad.copy_(self._arriving_rad[substep])

    def reset(self, mask: torch.Tensor) -> None:
        assign_where(self.action, mask, 0.0)
        assign_where(self._targets_rad, mask, self.reference_rad[:, None])
