"""Observation terms, each [robot, value] and each with its left-right mirror."""

from __future__ import annotations

from typing import Tuple

import torch

from rpl_sim2sim.errors import InputError
from rpl_training.config.values import Count, Positive
from rpl_training.ops.joints import ARMS, WAIST
from rpl_training.ops.mirror import heights, joints, mirrored, signs, swapped_sides
from rpl_training.ops.tensors import rotate_inverse
from rpl_training.terms.robots import ScanGrid
from rpl_training.terms.task import Task

WAY_SAMPLES = slice(5, 44, 3)
"""Every 0.12 m, from 0.2 to 1.64 m."""

# What the real robot knows.


@mirrored(signs(-1, 1, -1))
def angular_velocity(env: Task) -> torch.Tensor:
    """The pelvis's, in its own frame, in rad/s."""
    return env.simulator.base_angular_velocity_b


@mirrored(signs(1, -1, 1))
def gravity(env: Task) -> torch.Tensor:
    """The world's down in the pelvis's frame."""
    return env.robots.gravity_b


@mirrored(signs(1, -1, -1))
def velocity_command(env: Task) -> torch.Tensor:
    """Forward and leftward in m/s, then the yaw rate in rad/s."""
    return env.command.velocity


@mirrored(signs(1))
def walk_command(env: Task) -> torch.Tensor:
    """1 to walk, 0 to stand."""
    return env.command.walking[:, None].float()


@mirrored(joints(WAIST))
def waist_command(env: Task) -> torch.Tensor:
    """Yaw, roll and pitch in radians."""
    return env.command.waist_rad


@mirrored(signs(1))
def height_command(env: Task) -> torch.Tensor:
    """The commanded base height minus the walking height, in metres."""
    return env.command.base_height_m[:, None] - env.command.settings.base_height_m


@mirrored(joints(ARMS))
def arm_command(env: Task) -> torch.Tensor:
    """The arms' reference minus the default pose, in radians."""
    return env.arm_reference.angles_rad - env.default_joint_pos_rad[ARMS]


@mirrored(joints())
def joint_position(env: Task) -> torch.Tensor:
    """Joint angles minus the default pose, in radians."""
    return env.simulator.dof_pos - env.default_joint_pos_rad


@mirrored(joints())
def joint_velocity(env: Task) -> torch.Tensor:
    """Joint speeds in rad/s."""
    return env.simulator.dof_vel


@mirrored(joints())
def last_action(env: Task) -> torch.Tensor:
    """The previous control step's action, as it was cut."""
    return env.servos.action


# What only a simulator knows.


@mirrored(lambda env: heights(env.robots.scan.offsets_m, bodies=1))
def height_scan(
    env: Task, points: Tuple[Count, Count] = ScanGrid.points, spacing_m: Tuple[Positive, Positive] = ScanGrid.spacing_m
) -> torch.Tensor:
    """The height map around the pelvis. `Robots` reads this term's params, and does the measuring."""
    return env.robots.scan.clearance_m.flatten(1)


@mirrored(lambda env: heights(env.robots.foot_scan.offsets_m, bodies=2))
def foot_scans(env: Task, crosswise: bool = False) -> torch.Tensor:
    """Heights along each foot, and with `crosswise` across it. `Robots` reads that param, and does the measuring."""
    return env.robots.foot_scan.clearance_m.flatten(1)


@mirrored(signs(*[1] * len(range(WAY_SAMPLES.stop)[WAY_SAMPLES])))
def way_scan(env: Task) -> torch.Tensor:
    """The higher ground of the two feet's lines along the asked way. It reaches further than the height map."""
    if env.refusal is None:
        raise InputError("the observation way_scan needs commands.refusal.enabled")
    return env.refusal.asked.height_m[:, 0, :2, WAY_SAMPLES].amax(dim=1)


@mirrored(signs(1, -1, 1))
def linear_velocity(env: Task) -> torch.Tensor:
    """The pelvis's, in its own frame, in m/s."""
    return rotate_inverse(env.simulator.base_quat_wxyz, env.simulator.base_velocity_w)


@mirrored(swapped_sides(1))
def foot_contacts(env: Task) -> torch.Tensor:
    """1 for each foot that rests on something."""
    return env.simulator.foot_supported.float()


@mirrored(swapped_sides(1))
def phase_times(env: Task) -> torch.Tensor:
    """Each foot's seconds since touchdown, or minus those since lift-off."""
    return env.robots.phase_time_s


@mirrored(swapped_sides(1, -1, 1))
def hand_forces(env: Task) -> torch.Tensor:
    """The force on each hand in the pelvis's frame, in newtons."""
    return rotate_inverse(env.simulator.base_quat_wxyz[:, None].expand(-1, 2, -1), env.hand_forces.force_w).flatten(1)


@mirrored(swapped_sides(1))
def payload_masses(env: Task) -> torch.Tensor:
    """The mass in each hand, in kilograms."""
    return env.simulator.body_mass_kg[:, env.robots.hands]


@mirrored(signs(1, 1, -1, 1, 1))
def situation(env: Task) -> torch.Tensor:
    """Friction, action delay in control steps, heading error, base height, and whether stones are near."""
    delay = env.servos.delay_substeps * (env.sim_dt / env.dt)
    near_stones = env.route.near_footholds.float()
    values = [env.simulator.friction, delay, env.command.heading_error_rad, env.robots.base_height_m, near_stones]
    return torch.stack(values, dim=1)
