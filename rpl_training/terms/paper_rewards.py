"""The reward terms of RPL's authors that `rewards` has no equal of. Rates per second; penalties are positive."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from holosoma.managers.reward.base import RewardTermBase

from rpl_sim2sim.course.steering import wrap_angle
from rpl_training.ops.joints import ARMS, PARTS, WAIST
from rpl_training.ops.tensors import assign_where, gravity_direction, rotate_inverse, turn_between, yaw_of
from rpl_training.terms.rewards import foot_slip

if TYPE_CHECKING:
    from rpl_training.env.task import LocoManipulation

HIP_ROLL_AND_YAW, ANKLE_ROLL = slice(1, 3), 5


def _hand_load_n(env: LocoManipulation) -> torch.Tensor:
    return env.hand_forces.force_w.norm(dim=2).sum(dim=1)


def heading(env: LocoManipulation, variance: float) -> torch.Tensor:
    return torch.exp(-env.command.heading_error_rad.square() / variance)


def walking_height(env: LocoManipulation, scale_m: float, excusing_load_n: float) -> torch.Tensor:
    """A load excuses the error, and off flat ground there is none."""
    counted = (1 - _hand_load_n(env) / excusing_load_n).clamp(min=0) * env.terrain.is_open_ground
    return torch.exp(-env.command.height_error_m.abs() * counted / scale_m) * env.command.walking


def torso_orientation(env: LocoManipulation, variance: float, standing_factor: float) -> torch.Tensor:
    yaw_rad, roll_rad, pitch_rad = env.command.waist_rad.unbind(1)
    wanted = torch.stack([pitch_rad.sin(), -roll_rad.sin() * pitch_rad.cos()], dim=1)
    lean = gravity_direction(env.simulator.body_quat_wxyz[:, env.robots.torso])[:, :2] - wanted
    squared = lean.square().sum(dim=1) + (env.simulator.dof_pos[:, WAIST.start] - yaw_rad).square()
    return torch.exp(-squared / variance) * torch.where(env.command.walking, 1.0, standing_factor)


def terrain_progress(env: LocoManipulation) -> torch.Tensor:
    """The same for every robot, so in effect a bonus for staying up."""
    return (2 * env.terrain.level.float().mean() / env.terrain.num_levels).expand(env.num_envs)


def foot_edge(env: LocoManipulation, drop_m: float, above_level: int, above_m_s: float) -> torch.Tensor:
    at_edge = (env.robots.rim_clearance_m > drop_m).any(dim=2) & env.simulator.foot_supported
    counted = (env.terrain.level > above_level) & (env.robots.planar_velocity_m_s.norm(dim=1) > above_m_s)
    return at_edge.sum(dim=1) * counted


def sideways_force(env: LocoManipulation, ratio: float) -> torch.Tensor:
    force_w = env.simulator.foot_force_w
    return (force_w[..., :2].norm(dim=2) > ratio * force_w[..., 2].abs()).any(dim=1)


def loaded_foot_force(env: LocoManipulation, free_n: float) -> torch.Tensor:
    return (env.simulator.foot_force_w.norm(dim=2) - free_n - _hand_load_n(env)[:, None]).clamp(min=0).sum(dim=1)


def base_height(env: LocoManipulation, eased_share: float) -> torch.Tensor:
    """`eased_share` of it is waived on the top level, and less on lower ones."""
    return env.command.height_error_m.square() * (
        1 - eased_share * env.terrain.level / max(env.terrain.num_levels - 1, 1)
    )


def vertical_speed(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.base_velocity_w[:, 2].square() * env.command.walking


def base_tilt(env: LocoManipulation) -> torch.Tensor:
    return env.robots.gravity_b[:, :2].square().sum(dim=1) * env.command.walking


def base_roll(env: LocoManipulation) -> torch.Tensor:
    return env.robots.gravity_b[:, 1].abs()


def base_pitch(env: LocoManipulation, full_lean_rad: float) -> torch.Tensor:
    return env.robots.gravity_b[:, 0].abs() * (full_lean_rad - env.command.waist_rad[:, 2].abs())


def standing_foot_slip(env: LocoManipulation, standing_factor: float) -> torch.Tensor:
    return foot_slip(env) * torch.where(env.command.walking, 1.0, standing_factor)


def foot_tilt(env: LocoManipulation, inclined_share: float) -> torch.Tensor:
    """On slopes and going down stairs, only standing feet count, and only `inclined_share`."""
    tilt = gravity_direction(env.simulator.body_quat_wxyz[:, env.robots.feet])[..., :2].norm(dim=2)
    inclined = env.terrain.is_kind("slopes", "stairs_down")[:, None]
    return (tilt * torch.where(inclined, inclined_share * env.simulator.foot_supported, 1.0)).sum(dim=1)


def contact_count(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.foot_supported.sum(dim=1) != torch.where(env.command.walking, 1, 2)


def foot_heading(env: LocoManipulation) -> torch.Tensor:
    yaw_rad = yaw_of(env.simulator.body_quat_wxyz[:, env.robots.feet])
    return wrap_angle(yaw_rad - env.robots.yaw_rad[:, None]).abs().sum(dim=1)


def too_close(env: LocoManipulation, pair: str, least_m: float) -> torch.Tensor:
    """`pair` is feet or knees."""
    return env.robots.sideways_gap_m(getattr(env.robots, pair)).abs() < least_m


def hip_twist(env: LocoManipulation) -> torch.Tensor:
    return env.robots.leg_angles_rad[..., HIP_ROLL_AND_YAW].square().sum(dim=(1, 2))


def ankle_roll(env: LocoManipulation) -> torch.Tensor:
    return env.robots.leg_angles_rad[..., ANKLE_ROLL].abs().sum(dim=1)


def arm_overspeed(env: LocoManipulation) -> torch.Tensor:
    return (env.simulator.dof_vel.abs() - env.dof_vel_limits)[:, ARMS].clamp(min=0).sum(dim=1)


def arm_overtorque(env: LocoManipulation, usable_share: float) -> torch.Tensor:
    return (env.simulator.joint_torque_nm.abs() - usable_share * env.torque_limits)[:, ARMS].clamp(min=0).sum(dim=1)


class Remembering(RewardTermBase):
    """A term that compares a value with the one of the step before."""

    def __init__(self, cfg: Any, env: LocoManipulation) -> None:
        super().__init__(cfg, env)
        name = ".".join(["reward", type(self).__name__, *map(str, cfg.params.values())])
        self._last = env.buffer(f"{name}.last", *self.shape(**cfg.params))
        self._steps = env.buffer(f"{name}.steps", dtype=torch.long)

    def shape(self, **params: Any) -> tuple[int, ...]:
        raise NotImplementedError

    def swap(self, value: torch.Tensor) -> torch.Tensor:
        """Returns the last step's value; at an episode's first step, this one."""
        assign_where(self._last, self._steps == 0, value)
        last = self._last.clone()
        self._last.copy_(value)
        self._steps += 1
        return last

    def reset(self, mask: torch.Tensor) -> None:
        assign_where(self._steps, mask, 0)


class JointAcceleration(Remembering):
    def shape(self, **params: Any) -> tuple[int, ...]:
        return (self.env.num_dof,)

    def __call__(self, env: LocoManipulation, part: str) -> torch.Tensor:
        speed_rad_s = env.simulator.dof_vel
        return ((speed_rad_s - self.swap(speed_rad_s)) / env.dt)[:, PARTS[part]].square().sum(dim=1)


class TorsoRocking(Remembering):
    def shape(self, **params: Any) -> tuple[int, ...]:
        return (4,)

    def __call__(self, env: LocoManipulation) -> torch.Tensor:
        quat_wxyz = env.simulator.body_quat_wxyz[:, env.robots.torso]
        rate_b = rotate_inverse(quat_wxyz, turn_between(self.swap(quat_wxyz), quat_wxyz)) / env.dt
        return rate_b[:, :2].square().sum(dim=1)


class HandJerk(Remembering):
    """The change in the hands' `linear` or `angular` velocity from one step to the next."""

    def shape(self, **params: Any) -> tuple[int, ...]:
        """Each hand's pose, then its velocity."""
        return (2, 10)

    def __call__(self, env: LocoManipulation, motion: str) -> torch.Tensor:
        position_m, quat_wxyz = (
            x[:, env.robots.hands] for x in (env.simulator.body_position_m, env.simulator.body_quat_wxyz)
        )
        last_position_m, last_quat_wxyz, _ = self._last.split([3, 4, 3], dim=2)
        moved = position_m - last_position_m if motion == "linear" else turn_between(last_quat_wxyz, quat_wxyz)
        velocity, known = moved / env.dt, self._steps >= 2
        last_velocity = self.swap(torch.cat([position_m, quat_wxyz, velocity], dim=2))[..., 7:]
        return torch.where(known, (velocity - last_velocity).norm(dim=2).sum(dim=1), 0.0)


class AirTime(Remembering):
    """At each touchdown of a walking robot, the swing's duration minus `neutral_s`."""

    def shape(self, **params: Any) -> tuple[int, ...]:
        return (2,)

    def __call__(self, env: LocoManipulation, neutral_s: float) -> torch.Tensor:
        swung_s = -self.swap(env.robots.phase_time_s)
        landed = (swung_s > 0) & env.simulator.foot_supported
        return ((swung_s - neutral_s) * landed).sum(dim=1) * env.command.walking


class UnevenAirTime(Remembering):
    """The difference between the two feet's last whole swings."""

    def shape(self, **params: Any) -> tuple[int, ...]:
        """The phase times, then those swings."""
        return (2, 2)

    def __call__(self, env: LocoManipulation) -> torch.Tensor:
        last_phase_s, last_swing_s = (self._last * (self._steps > 0)[:, None, None]).unbind(1)
        swing_s = torch.where((last_phase_s < 0) & env.simulator.foot_supported, -last_phase_s, last_swing_s)
        self.swap(torch.stack([env.robots.phase_time_s, swing_s], dim=1))
        return (swing_s[:, 0] - swing_s[:, 1]).abs() * env.command.walking
