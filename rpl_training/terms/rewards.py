"""Reward terms. Each gives a rate per second for every robot; penalties are positive here and get a negative weight."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from rpl_training.ops.joints import ARMS, LOWER_BODY, PARTS, WAIST
from rpl_training.ops.tensors import gravity_direction
from rpl_training.terms.robots import FOOT_SCAN_LINE, SOLE_DEPTH_M

if TYPE_CHECKING:
    from rpl_training.env.task import LocoManipulation

# Following the command.


def _forgiven_m_s(env: LocoManipulation, overspeed_m_s: torch.Tensor, free_m_s: float) -> torch.Tensor:
    """A wide gap cannot be taken slowly, so some overspeed is free near stones."""
    return overspeed_m_s.clamp(0, free_m_s) * env.terrain.near_stones(env.simulator.base_position_m[:, 0])


def forward_speed(env: LocoManipulation, variance: float, free_overspeed_m_s: float) -> torch.Tensor:
    command_m_s = env.command.velocity[:, 0]
    error_m_s = env.robots.planar_velocity_m_s[:, 0] - command_m_s
    forgiven_m_s = _forgiven_m_s(env, error_m_s * command_m_s.sign(), free_overspeed_m_s)
    return torch.exp(-(error_m_s.abs() - forgiven_m_s).square() / variance)


def leftward_speed(env: LocoManipulation, variance: float) -> torch.Tensor:
    return torch.exp(-(env.robots.planar_velocity_m_s[:, 1] - env.command.velocity[:, 1]).square() / variance)


def planar_speed(env: LocoManipulation, variance: float, free_overspeed_m_s: float) -> torch.Tensor:
    """The two above in one, for a robot that crosses in any direction."""
    command_m_s = env.command.velocity[:, :2]
    error_m_s, direction = env.robots.planar_velocity_m_s - command_m_s, torch.nn.functional.normalize(command_m_s)
    forgiven_m_s = _forgiven_m_s(env, (error_m_s * direction).sum(dim=1), free_overspeed_m_s)
    return torch.exp(-(error_m_s - forgiven_m_s[:, None] * direction).square().sum(dim=1) / variance)


def yaw_rate(env: LocoManipulation, variance: float) -> torch.Tensor:
    return torch.exp(-(env.simulator.base_angular_velocity_b[:, 2] - env.command.velocity[:, 2]).square() / variance)


def progress(env: LocoManipulation) -> torch.Tensor:
    """Speed along the command as a share of it, within -1 and 1. Unlike the tracking terms, it pays from standstill."""
    command_m_s = env.command.velocity[:, :2]
    squared_speed = command_m_s.square().sum(dim=1)
    share = (env.robots.planar_velocity_m_s * command_m_s).sum(dim=1) / squared_speed.clamp(min=1e-6)
    # On open ground nothing excuses going too fast.
    share = torch.where(env.terrain.is_open_ground, torch.minimum(share, 2 - share), share)
    return torch.where(squared_speed > 0.2**2, share.clamp(-1, 1), 1.0)


def drift(env: LocoManipulation) -> torch.Tensor:
    """The tracking terms are flat near the command. On a lane, the terrain has a say in the speed too."""
    return env.command.drift.abs().sum(dim=1) * env.terrain.is_open_ground


def heading_on_stones(env: LocoManipulation) -> torch.Tensor:
    """No yaw rate is commanded there, so the robot has to keep itself straight."""
    return env.command.heading_error_rad.square() * env.terrain.near_stones(env.simulator.base_position_m[:, 0])


def standing_height(env: LocoManipulation, scale_m: float) -> torch.Tensor:
    return torch.exp(-env.command.height_error_m.abs() / scale_m) * ~env.command.walking


def waist_error(env: LocoManipulation) -> torch.Tensor:
    return (env.simulator.dof_pos[:, WAIST] - env.command.waist_rad).square().sum(dim=1)


def standing_height_error(env: LocoManipulation) -> torch.Tensor:
    """Unlike `standing_height`, it pulls however far off the robot is."""
    return env.command.height_error_m.abs() * ~env.command.walking


def standing_waist(env: LocoManipulation, scale_rad: float) -> torch.Tensor:
    error_rad = (env.simulator.dof_pos[:, WAIST] - env.command.waist_rad).norm(dim=1)
    return torch.exp(-error_rad / scale_rad) * ~env.command.walking


def arm_tracking(env: LocoManipulation, variance: float) -> torch.Tensor:
    return torch.exp(-(env.simulator.dof_pos[:, ARMS] - env.arm_reference.angles_rad).square().mean(dim=1) / variance)


# Gait.


def single_stance(env: LocoManipulation, longest_s: float) -> torch.Tensor:
    """Time spent on one foot, which gives a rhythm without a clock. It pays only while the robot gets somewhere."""
    on_one_foot = env.simulator.foot_supported.sum(dim=1) == 1
    time_s = env.robots.phase_time_s.abs().amin(dim=1).clamp(max=longest_s)
    return time_s * (on_one_foot & env.command.walking) * (2 * progress(env)).clamp(0, 1)


def double_stance(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.foot_supported.all(dim=1) & ~env.command.walking


def standing_motion(env: LocoManipulation) -> torch.Tensor:
    return env.robots.foot_velocity_w.norm(dim=2).clamp(max=1).sum(dim=1) * ~env.command.walking


def uneven_load(env: LocoManipulation) -> torch.Tensor:
    """From 0 to 1, while standing. A foot with little weight on it slides or lifts, and the robot wanders off."""
    left_n, right_n = env.robots.foot_forces_w[..., 2].mean(dim=0).unbind(1)
    return (left_n - right_n).abs() / (left_n.abs() + right_n.abs()).clamp(min=1) * ~env.command.walking


def flight(env: LocoManipulation) -> torch.Tensor:
    return ~env.simulator.foot_supported.any(dim=1)


def long_swing(env: LocoManipulation, longest_s: float) -> torch.Tensor:
    return (env.robots.phase_time_s < -longest_s).sum(dim=1)


def high_swing(env: LocoManipulation, clearance_m: float) -> torch.Tensor:
    """How far a sole rises past `clearance_m` above both the highest ground around it and the other sole."""
    sole_z_m = env.robots.foot_position_m[..., 2] - SOLE_DEPTH_M
    height_m = torch.minimum(env.robots.foot_scan.clearance_m.amin(dim=2), sole_z_m - sole_z_m.flip(1))
    return (height_m - clearance_m).clamp(min=0).sum(dim=1)


def early_lift(env: LocoManipulation, overlap_s: float) -> torch.Tensor:
    """A foot is up before the other has stood for `overlap_s`. Without this, the weight changes feet with a hop."""
    phase_s = env.robots.phase_time_s
    return (phase_s.amin(dim=1) < 0) & (phase_s.amax(dim=1) < overlap_s)


def hard_landing(env: LocoManipulation, touchdown_m_s: float, braking_m_s2: float) -> torch.Tensor:
    """How much faster a foot sinks than would let it brake to `touchdown_m_s` before the ground."""
    allowed_m_s = (touchdown_m_s**2 + 2 * braking_m_s2 * env.robots.sole_clearance_m.amin(dim=2).clamp(min=0)).sqrt()
    return (-env.robots.foot_velocity_w[..., 2] - allowed_m_s).clamp(0, 2).sum(dim=1)


def foot_force(env: LocoManipulation, free_n: float) -> torch.Tensor:
    """Newtons past `free_n`, in the control step's hardest physics step."""
    return (env.robots.foot_forces_w.norm(dim=3).amax(dim=0) - free_n).clamp(min=0).sum(dim=1)


def skipped_step(env: LocoManipulation, most_m: float) -> torch.Tensor:
    """One foot is further below the other than a riser is high. Two stairs at a time would save a landing."""
    height_m = env.robots.foot_position_m[..., 2]
    return ((height_m[:, 0] - height_m[:, 1]).abs() - most_m).clamp(min=0)


def straight_knees(env: LocoManipulation, least_rad: float) -> torch.Tensor:
    """A straight knee cannot cushion a landing."""
    return (env.robots.leg_angles_rad[..., 3] < least_rad).sum(dim=1)


def foot_slip(env: LocoManipulation) -> torch.Tensor:
    squared_speed = env.robots.foot_velocity_w[..., :2].square().sum(dim=2).clamp(max=4)
    return (squared_speed * env.simulator.foot_supported).sum(dim=1)


def overhang(env: LocoManipulation, drop_m: float) -> torch.Tensor:
    """The share of each standing sole that is over a drop."""
    return ((env.robots.sole_clearance_m > drop_m).float().mean(dim=2) * env.simulator.foot_supported).sum(dim=1)


def near_miss(env: LocoManipulation, error_m: float, drop_m: float) -> torch.Tensor:
    """The chance that a standing foot would be in a pit, had it been set down with a sideways error of about `error_m`.

    A sole is narrow enough to fit at a stone's very edge, and a student cannot aim that well.
    """
    offsets_m = torch.linspace(*FOOT_SCAN_LINE, device=env.device)
    chances = (-0.5 * (offsets_m / error_m).square()).softmax(dim=0)
    # The crosswise line is the scan's last.
    over_pit = env.robots.foot_scan.clearance_m[..., -len(offsets_m) :] > drop_m
    return ((over_pit * chances).sum(dim=2) * env.simulator.foot_supported).sum(dim=1)


def stumble(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.leg_bumped.sum(dim=1)


def narrow_legs(env: LocoManipulation, least_m: float) -> torch.Tensor:
    """Feet or knees closer sideways than this. Training has no self-collision, but the robot does."""
    apart_m = torch.stack([env.robots.sideways_gap_m(pair) for pair in (env.robots.feet, env.robots.knees)], dim=1)
    return (least_m - apart_m).clamp(min=0).sum(dim=1)


# Posture.


def tilt(env: LocoManipulation, standing_share: float) -> torch.Tensor:
    """Of pelvis and torso. A stance may bend the waist and needs some lean, so less counts then."""
    base = env.robots.gravity_b[:, :2].square().sum(dim=1)
    torso = gravity_direction(env.simulator.body_quat_wxyz[:, env.robots.torso])[:, :2].square().sum(dim=1)
    return torch.where(env.command.walking, base + torso, 2 * standing_share * base)


def rocking(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.base_angular_velocity_b[:, :2].square().sum(dim=1)


def crouch(env: LocoManipulation, allowance_m: float) -> torch.Tensor:
    return (env.command.base_height_m - allowance_m - env.robots.base_height_m).clamp(min=0).square()


def leg_twist(env: LocoManipulation) -> torch.Tensor:
    """Hip roll, hip yaw and ankle roll."""
    squared = env.robots.leg_angles_rad.square()
    return (squared[..., 1] + squared[..., 2] + squared[..., 5]).sum(dim=1)


def joint_limits(env: LocoManipulation, usable_share: float, part: str = "lower") -> torch.Tensor:
    low_rad, high_rad = env.dof_pos_limits[PARTS[part]].unbind(1)
    from_middle_rad = (env.simulator.dof_pos[:, PARTS[part]] - (low_rad + high_rad) / 2).abs()
    return (from_middle_rad - usable_share * (high_rad - low_rad) / 2).clamp(min=0).sum(dim=1)


def torque_limits(env: LocoManipulation, usable_share: float) -> torch.Tensor:
    return (
        (env.simulator.joint_torque_nm.abs() / env.torque_limits - usable_share)[:, LOWER_BODY].clamp(min=0).sum(dim=1)
    )


def speed_limits(env: LocoManipulation, usable_share: float) -> torch.Tensor:
    """The simulated motors have no top speed, but the real ones do."""
    return (env.simulator.dof_vel.abs() / env.dof_vel_limits - usable_share)[:, LOWER_BODY].clamp(min=0).sum(dim=1)


# Effort, for the joints of one actor.


def action_rate(env: LocoManipulation, part: str) -> torch.Tensor:
    return (env.servos.action - env.servos.last_action)[:, PARTS[part]].square().sum(dim=1)


def torque(env: LocoManipulation, part: str) -> torch.Tensor:
    return env.simulator.joint_torque_nm[:, PARTS[part]].square().sum(dim=1)


def joint_speed(env: LocoManipulation, part: str) -> torch.Tensor:
    return env.simulator.dof_vel[:, PARTS[part]].square().sum(dim=1)
