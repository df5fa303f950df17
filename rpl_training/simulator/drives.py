"""Real motors: the torque that is left at a joint's speed, and its friction."""

from __future__ import annotations

import torch

from rpl_sim2sim.robot.actuators import Actuator

SLIP_RAD_S = 0.4
"""Dry friction builds up over about this speed. A sharper one would chatter, and a constraint costs a third more."""


def torque_range_nm(drives: Actuator, velocity_rad_s: torch.Tensor) -> torch.Tensor:
    """The least and the greatest torque at this velocity, as [robot, joint, 2]."""
    spare_rad_s = drives.no_load_rad_s - velocity_rad_s.abs()
    share = (spare_rad_s / (drives.no_load_rad_s - drives.corner_rad_s)).clamp(1e-3, 1)
    least_nm = torch.where(velocity_rad_s < 0, drives.driving_nm, drives.braking_nm)
    greatest_nm = torch.where(velocity_rad_s > 0, drives.driving_nm, drives.braking_nm)
    return torch.stack([-least_nm, greatest_nm], dim=2) * share[..., None]


def friction_nm(drives: Actuator, velocity_rad_s: torch.Tensor) -> torch.Tensor:
    """The torque with which each joint resists this velocity."""
    dry_nm = drives.dry_friction_nm * torch.tanh(velocity_rad_s / SLIP_RAD_S)
    return -dry_nm - drives.viscous_friction_nm_s * velocity_rad_s
