"""Observation terms, each [robot, value] and each with its left-right mirror."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

from rpl_training.ops.joints import ARMS, WAIST
from rpl_training.ops.mirror import heights, joints, mirrored, signs, swapped_sides
from rpl_training.ops.tensors import rotate_inverse

if TYPE_CHECKING:
    from rpl_training.env.task import LocoManipulation

# What the real robot knows.


@mirrored(signs(-1, 1, -1))
def angular_velocity(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.base_angular_velocity_b


@mirrored(signs(1, -1, 1))
def gravity(env: LocoManipulation) -> torch.Tensor:
    return env.robots.gravity_b


@mirrored(signs(1, -1, -1))
def velocity_command(env: LocoManipulation) -> torch.Tensor:
    return env.command.velocity


@mirrored(signs(1))
def walk_command(env: LocoManipulation) -> torch.Tensor:
    return env.command.walking[:, None].float()


@mirrored(joints(WAIST))
def waist_command(env: LocoManipulation) -> torch.Tensor:
    return env.command.waist_rad


@mirrored(signs(1))
def height_command(env: LocoManipulation) -> torch.Tensor:
    """Below or above the walking height."""
    return env.command.base_height_m[:, None] - env.command.settings.base_height_m


@mirrored(joints(ARMS))
def arm_command(env: LocoManipulation) -> torch.Tensor:
    return env.arm_reference.angles_rad - env.default_joint_pos_rad[ARMS]


@mirrored(joints())
def joint_position(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.dof_pos - env.default_joint_pos_rad


@mirrored(joints())
def joint_velocity(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.dof_vel


@mirrored(joints())
def last_action(env: LocoManipulation) -> torch.Tensor:
    return env.servos.action


# What only a simulator knows.


@mirrored(lambda env: heights(env.robots.scan))
def height_scan(env: LocoManipulation, **_: Any) -> torch.Tensor:
    """Its params, and those of the next, are read by `Robots`, which does the measuring."""
    return env.robots.scan.clearance_m.flatten(1)


@mirrored(lambda env: heights(env.robots.foot_scan))
def foot_scans(env: LocoManipulation, **_: Any) -> torch.Tensor:
    return env.robots.foot_scan.clearance_m.flatten(1)


@mirrored(signs(1, -1, 1))
def linear_velocity(env: LocoManipulation) -> torch.Tensor:
    return rotate_inverse(env.simulator.base_quat_wxyz, env.simulator.base_velocity_w)


@mirrored(swapped_sides(1))
def foot_contacts(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.foot_supported.float()


@mirrored(swapped_sides(1))
def phase_times(env: LocoManipulation) -> torch.Tensor:
    return env.robots.phase_time_s


@mirrored(swapped_sides(1, -1, 1))
def hand_forces(env: LocoManipulation) -> torch.Tensor:
    return rotate_inverse(env.simulator.base_quat_wxyz[:, None].expand(-1, 2, -1), env.hand_forces.force_w).flatten(1)


@mirrored(swapped_sides(1))
def payload_masses(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.body_mass_kg[:, env.robots.hands]


@mirrored(signs(1, 1, -1, 1, 1))
def situation(env: LocoManipulation) -> torch.Tensor:
    """Friction, action delay in control steps, heading error, base height, and whether stones are near."""
    delay = env.servos.delay_substeps * (env.sim_dt / env.dt)
    near_stones = env.terrain.near_stones(env.simulator.base_position_m[:, 0]).float()
    values = [env.simulator.friction, delay, env.command.heading_error_rad, env.robots.base_height_m, near_stones]
    return torch.stack(values, dim=1)
