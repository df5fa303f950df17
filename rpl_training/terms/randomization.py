"""Randomisation of the robots: once at the start, at every reset, or at any step."""

from __future__ import annotations

import math
from typing import Tuple

import numpy as np
import torch

from rpl_sim2sim.robot.actuators import Actuator, actuators_of
from rpl_sim2sim.robot.variants import VARIANTS
from rpl_training.config.values import NonNegative, NonNegativeRange, Positive, PositiveRange, Range, Share
from rpl_training.ops.tensors import assign_where, chance, uniform
from rpl_training.terms.task import Task
from rpl_training.terrain.tile import START_LENGTH_M

LOCKABLE_JOINTS = ("waist_roll_joint", "waist_pitch_joint")
LOCK_GAIN_SCALE = 8.0
"""A lock is a servo that holds zero, this much stiffer and stronger than the motor."""


def link_masses(env: Task, scale: PositiveRange) -> None:
    """Scale each link's mass and inertia by a draw of its own."""
    mass_kg = env.simulator.body_mass_kg
    env.simulator.set_body_masses(mass_kg * uniform(scale, mass_kg))


def torso_mass(env: Task, added_kg: Range) -> None:
    """Add to the torso's mass."""
    mass_kg = env.simulator.body_mass_kg.clone()
    mass_kg[:, env.robots.torso] += uniform(added_kg, mass_kg[:, 0])
    env.simulator.set_body_masses(mass_kg)


def payload(env: Task, per_hand_kg: NonNegativeRange, empty_chance: Share) -> None:
    """Put real mass into both hands, equally. Unlike a hand force, it has inertia."""
    mass_kg = env.simulator.body_mass_kg.clone()
    mass_kg[:, env.robots.hands] += uniform(per_hand_kg, mass_kg[:, :1]) * ~chance(empty_chance, mass_kg[:, :1])
    env.simulator.set_body_masses(mass_kg)


def torso_centre_of_mass(env: Task, shift_m: Range, forward_share: float = 1.0) -> None:
    """Shift the torso's centre of mass along each axis. `forward_share` scales the forward shift."""
    drawn_m = uniform(shift_m, env.simulator.base_position_m)
    drawn_m[:, 0] *= forward_share
    env.simulator.shift_centre_of_mass(env.robots.torso, drawn_m)


def gains(env: Task, scale: PositiveRange) -> None:
    """Scale each joint's kp and kd by draws of their own."""
    env.simulator.scale_gains(uniform(scale, env.actions), uniform(scale, env.actions))


def motors(
    env: Task,
    variants: Tuple[int, ...],
    strength: PositiveRange,
    friction_scale: NonNegativeRange,
    armature_scale: PositiveRange,
) -> None:
    """Make each robot one of the G1's variants, with motors that differ a little from Unitree's figures."""
    drawn = torch.randint(len(variants), (env.num_envs,), device=env.device)
    table = torch.tensor(np.array([actuators_of(variant) for variant in variants]), device=env.device).float()
    nominal = Actuator(*table[drawn].unbind(1))
    locks = [[VARIANTS[v].waist_is_locked and joint in LOCKABLE_JOINTS for joint in env.dof_names] for v in variants]
    env.robots.joint_is_locked.copy_(torch.tensor(locks, device=env.device)[drawn])
    lock_scale = torch.where(env.robots.joint_is_locked, LOCK_GAIN_SCALE, 1.0)
    env.simulator.scale_gains(lock_scale, lock_scale)

    peak_scale = uniform(strength, env.actions) * lock_scale
    drag_scale = uniform(friction_scale, env.actions[:, :1])
    drives = nominal._replace(
        driving_nm=nominal.driving_nm * peak_scale,
        braking_nm=nominal.braking_nm * peak_scale,
        dry_friction_nm=nominal.dry_friction_nm * drag_scale,
        viscous_friction_nm_s=nominal.viscous_friction_nm_s * drag_scale,
        armature_kg_m2=nominal.armature_kg_m2 * uniform(armature_scale, env.actions),
    )
    saved = (env.buffer(f"motors.{name}", env.num_dof).copy_(values) for name, values in drives._asdict().items())
    env.simulator.set_drives(Actuator(*saved))


def friction(env: Task, mask: torch.Tensor, coefficient: NonNegativeRange, slope_margin: float) -> None:
    """Draw a friction of at least the tile's steepest slope plus a margin: nothing could climb it otherwise."""
    least = (env.terrain.steepest_slope + slope_margin).clamp(*coefficient)
    assign_where(env.simulator.friction, mask, least + (coefficient[1] - least) * uniform((0, 1), mask))


def action_delay(env: Task, mask: torch.Tensor, longest_s: NonNegative) -> None:
    """Draw each robot's delay in whole physics steps, from none up to `longest_s`."""
    delay = env.servos.delay_substeps
    assign_where(delay, mask, torch.randint_like(delay, round(longest_s / env.sim_dt) + 1))


def start_pose(
    env: Task,
    mask: torch.Tensor,
    before_obstacle_m: Range,
    offset_m: float,
    yaw_rad: float,
    joint_rad: float,
) -> None:
    """Place robots near the reference pose, on their route's start, facing about the way of the command."""
    progress_m = START_LENGTH_M - torch.minimum(uniform(before_obstacle_m, mask), env.terrain.run_up_m)
    ground_m = env.route.start(mask, progress_m, uniform((-offset_m, offset_m), mask))
    half_yaw_rad = (env.command.target_yaw_rad + uniform((-yaw_rad, yaw_rad), mask)) / 2
    zero = torch.zeros_like(progress_m)
    position = [ground_m[:, 0], ground_m[:, 1], ground_m[:, 2] + env.robot_config.init_state.pos[2]]
    pose = torch.stack([*position, half_yaw_rad.cos(), zero, zero, half_yaw_rad.sin()], dim=1)
    env.simulator.place(mask, pose, env.servos.reference_rad + uniform((-joint_rad, joint_rad), env.actions))


def pushes(env: Task, speed_m_s: float, mean_interval_s: Positive) -> None:
    """At random moments, change the base's horizontal velocity at once."""
    planar = env.simulator.base_velocity_w[:, :2]
    env.simulator.push(uniform((-speed_m_s, speed_m_s), planar) * chance(env.dt / mean_interval_s, planar[:, :1]))


def scan_error(env: Task, horizontal_m: NonNegative, vertical_m: NonNegative, duration_s: Positive) -> None:
    """Let the place of the height scans wander, with these standard deviations and this time constant."""
    error_m = env.robots.scan_error_m
    kept = math.exp(-env.dt / duration_s)
    drawn = torch.randn_like(error_m)
    drawn_m = torch.cat([horizontal_m * drawn[:, :2], vertical_m * drawn[:, 2:]], dim=1)
    error_m.copy_(kept * error_m + math.sqrt(1 - kept**2) * drawn_m)
