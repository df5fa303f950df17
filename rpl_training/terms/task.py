"""What a term may ask of the task that it runs in. `rpl_training.env` fills it in."""

from __future__ import annotations

import torch
from holosoma.envs.base_task.base_task import BaseTask

from rpl_sim2sim.policy.description import Joint
from rpl_training.simulator.interface import RobotSimulator
from rpl_training.terms.actions import JointTargets
from rpl_training.terms.arm_reference import ArmReference
from rpl_training.terms.hand_forces import HandForces
from rpl_training.terms.locomotion_command import LocomotionCommand
from rpl_training.terms.refusal import Refusal
from rpl_training.terms.robots import Robots
from rpl_training.terrain.routes import Routes
from rpl_training.terrain.term import BoxTerrain


class Task(BaseTask):
    """Every tensor here has a leading axis of robots, unless it is of joints alone."""

    simulator: RobotSimulator
    terrain: BoxTerrain
    route: Routes
    robots: Robots
    servos: JointTargets
    command: LocomotionCommand
    refusal: Refusal | None
    arm_reference: ArmReference
    hand_forces: HandForces
    joints: tuple[Joint, ...]
    default_joint_pos_rad: torch.Tensor
    episode_length_buf: torch.Tensor
    """Control steps since the episode began."""
    succeeded: torch.Tensor
    """Whose episode has just ended in success."""
    seed: int
    """For what terms draw with NumPy. It differs by rank."""
    _buffers: dict[str, torch.Tensor]

    def buffer(self, name: str, *shape: int, dtype: torch.dtype = torch.float, shared: bool = False) -> torch.Tensor:
        """Zeros that checkpoints include, with a leading axis of robots unless `shared`. Change them in place."""
        full_shape = shape if shared else (self.num_envs, *shape)
        self._buffers[name] = torch.zeros(full_shape, dtype=dtype, device=self.device)
        return self._buffers[name]
