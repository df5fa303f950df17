"""The reward terms of RPL's authors that `rewards` has no equal of.

Each gives one rate per second for every robot. Penalties are positive here, and get a negative weight.
"Walking" and "standing" are what the robot is commanded to do, whatever it does.
"""

from __future__ import annotations

from typing import Any, Literal

import torch
from holosoma.managers.reward.base import RewardTermBase

from rpl_sim2sim.course.steering import wrap_angle
from rpl_training.config.terms import Part
from rpl_training.config.values import Positive
from rpl_training.ops.joints import ARMS, PARTS, WAIST
from rpl_training.ops.tensors import assign_where, gravity_direction, rotate_inverse, turn_between, yaw_of
from rpl_training.terms.rewards import ANKLE_ROLL, HIP_ROLL, HIP_YAW, foot_slip
from rpl_training.terms.task import Task


def _hand_load_n(env: Task) -> torch.Tensor:
    return env.hand_forces.force_w.norm(dim=2).sum(dim=1)


def heading(env: Task, variance: Positive) -> torch.Tensor:
    """exp(-error² / variance) of the heading."""
    return torch.exp(-env.command.heading_error_rad.square() / variance)


def walking_height(env: Task, scale_m: Positive, excusing_load_n: Positive) -> torch.Tensor:
    """exp(-|error| / scale_m) of the pelvis's height, while walking.

    The error counts only on open ground. It counts less as the forces on the hands near `excusing_load_n` together.
    """
    unexcused_share = (1 - _hand_load_n(env) / excusing_load_n).clamp(min=0)
    counted = unexcused_share * env.terrain.is_open_ground
    return torch.exp(-env.command.height_error_m.abs() * counted / scale_m) * env.command.walking


def torso_orientation(env: Task, variance: Positive, standing_factor: float) -> torch.Tensor:
    """exp(-error² / variance) of the torso's lean and the waist's yaw, against the waist command.

    It is multiplied by `standing_factor` while standing.
    """
    yaw_rad, roll_rad, pitch_rad = env.command.waist_rad.unbind(1)
    wanted_gravity = torch.stack([pitch_rad.sin(), -roll_rad.sin() * pitch_rad.cos()], dim=1)
    gravity = gravity_direction(env.simulator.body_quat_wxyz[:, env.robots.torso])
    lean_error = gravity[:, :2] - wanted_gravity
    yaw_error_rad = env.simulator.dof_pos[:, WAIST.start] - yaw_rad
    squared = lean_error.square().sum(dim=1) + yaw_error_rad.square()
    return torch.exp(-squared / variance) * torch.where(env.command.walking, 1.0, standing_factor)


def terrain_progress(env: Task) -> torch.Tensor:
    """Twice the mean terrain level of all robots, over the number of levels. In effect it is a bonus for staying up."""
    return (2 * env.terrain.level.float().mean() / env.terrain.num_levels).expand(env.num_envs)


def foot_edge(env: Task, drop_m: float, above_level: int, above_m_s: float) -> torch.Tensor:
    """How many supported feet are within 0.05 m of a drop deeper than `drop_m`.

    It counts only above the terrain level `above_level` and the speed `above_m_s`.
    """
    at_edge = (env.robots.rim_clearance_m > drop_m).any(dim=2) & env.simulator.foot_supported
    hard_enough = env.terrain.level > above_level
    moving = env.robots.planar_velocity_m_s.norm(dim=1) > above_m_s
    return at_edge.sum(dim=1) * (hard_enough & moving)


def sideways_force(env: Task, ratio: float) -> torch.Tensor:
    """1 if the horizontal force on either foot is more than `ratio` times the vertical one."""
    force_w = env.simulator.foot_force_w
    return (force_w[..., :2].norm(dim=2) > ratio * force_w[..., 2].abs()).any(dim=1)


def loaded_foot_force(env: Task, free_n: float) -> torch.Tensor:
    """Newtons on each foot past `free_n` and the forces on both hands, summed."""
    force_n = env.simulator.foot_force_w.norm(dim=2)
    return (force_n - free_n - _hand_load_n(env)[:, None]).clamp(min=0).sum(dim=1)


def base_height(env: Task, eased_share: float) -> torch.Tensor:
    """The squared error of the pelvis's height. `eased_share` of it is waived on the top level, and none on level 0."""
    top_level = max(env.terrain.num_levels - 1, 1)
    waived_share = eased_share * env.terrain.level / top_level
    return env.command.height_error_m.square() * (1 - waived_share)


def vertical_speed(env: Task) -> torch.Tensor:
    """The pelvis's squared vertical speed, while walking."""
    return env.simulator.base_velocity_w[:, 2].square() * env.command.walking


def base_tilt(env: Task) -> torch.Tensor:
    """The squared sine of the pelvis's lean, while walking."""
    return env.robots.gravity_b[:, :2].square().sum(dim=1) * env.command.walking


def base_roll(env: Task) -> torch.Tensor:
    """The size of the sine of the pelvis's sideways lean."""
    return env.robots.gravity_b[:, 1].abs()


def base_pitch(env: Task, full_lean_rad: float) -> torch.Tensor:
    """The size of the sine of the pelvis's pitch, times what the commanded waist pitch leaves of `full_lean_rad`."""
    return env.robots.gravity_b[:, 0].abs() * (full_lean_rad - env.command.waist_rad[:, 2].abs())


def standing_foot_slip(env: Task, standing_factor: float) -> torch.Tensor:
    """`rewards.foot_slip`, multiplied by `standing_factor` while standing."""
    return foot_slip(env) * torch.where(env.command.walking, 1.0, standing_factor)


def foot_tilt(env: Task, inclined_share: float) -> torch.Tensor:
    """The summed sines of the feet's tilts from level.

    On slopes and going down stairs, only supported feet count, and only by `inclined_share`.
    """
    tilt = gravity_direction(env.simulator.body_quat_wxyz[:, env.robots.feet])[..., :2].norm(dim=2)
    inclined = env.terrain.is_kind("slopes", "stairs_down")[:, None]
    counted = torch.where(inclined, inclined_share * env.simulator.foot_supported, 1.0)
    return (tilt * counted).sum(dim=1)


def contact_count(env: Task) -> torch.Tensor:
    """1 unless one foot is on the ground while walking, or both while standing."""
    return env.simulator.foot_supported.sum(dim=1) != torch.where(env.command.walking, 1, 2)


def foot_heading(env: Task) -> torch.Tensor:
    """Radians between each foot's heading and the pelvis's, summed."""
    yaw_rad = yaw_of(env.simulator.body_quat_wxyz[:, env.robots.feet])
    return wrap_angle(yaw_rad - env.robots.yaw_rad[:, None]).abs().sum(dim=1)


def too_close(env: Task, pair: Literal["feet", "knees"], least_m: float) -> torch.Tensor:
    """1 if the `pair`, "feet" or "knees", is less than `least_m` apart sideways."""
    return env.robots.sideways_gap_m(getattr(env.robots, pair)).abs() < least_m


def hip_twist(env: Task) -> torch.Tensor:
    """The summed squares of both hips' roll and yaw."""
    return env.robots.leg_angles_rad[..., HIP_ROLL : HIP_YAW + 1].square().sum(dim=(1, 2))


def ankle_roll(env: Task) -> torch.Tensor:
    """The summed sizes of both ankles' roll."""
    return env.robots.leg_angles_rad[..., ANKLE_ROLL].abs().sum(dim=1)


def arm_overspeed(env: Task) -> torch.Tensor:
    """Radians per second that the arm joints are past their top speeds, summed."""
    excess_rad_s = env.simulator.dof_vel.abs() - env.dof_vel_limits
    return excess_rad_s[:, ARMS].clamp(min=0).sum(dim=1)


def arm_overtorque(env: Task, usable_share: float) -> torch.Tensor:
    """Newton metres that the arm joints are past `usable_share` of their torque limits, summed."""
    excess_nm = env.simulator.joint_torque_nm.abs() - usable_share * env.torque_limits
    return excess_nm[:, ARMS].clamp(min=0).sum(dim=1)


class Remembering(RewardTermBase):
    """The base of terms that compare a value with that of the step before."""

    def __init__(self, cfg: Any, env: Task) -> None:
        super().__init__(cfg, env)
        name = ".".join(["reward", type(self).__name__, *map(str, cfg.params.values())])
        self._last = env.buffer(f"{name}.last", *self.shape(**cfg.params))
        self._steps = env.buffer(f"{name}.steps", dtype=torch.long)

    def shape(self, **params: Any) -> tuple[int, ...]:
        """The shape of one robot's remembered value."""
        raise NotImplementedError

    def swap(self, value: torch.Tensor) -> torch.Tensor:
        """Remember `value`, and return the last step's. At an episode's first step, that is `value` itself."""
        assign_where(self._last, self._steps == 0, value)
        last = self._last.clone()
        self._last.copy_(value)
        self._steps += 1
        return last

    def reset(self, mask: torch.Tensor) -> None:
        """Forget the values of the masked robots."""
        assign_where(self._steps, mask, 0)


class JointAcceleration(Remembering):
    """The summed squared accelerations of the joints of `part`."""

    def shape(self, **params: Any) -> tuple[int, ...]:
        """Each joint's speed."""
        return (self.env.num_dof,)

    def __call__(self, env: Task, part: Part) -> torch.Tensor:
        speed_rad_s = env.simulator.dof_vel
        acceleration_rad_s2 = (speed_rad_s - self.swap(speed_rad_s)) / env.dt
        return acceleration_rad_s2[:, PARTS[part]].square().sum(dim=1)


class TorsoRocking(Remembering):
    """The torso's squared roll rate plus its squared pitch rate."""

    def shape(self, **params: Any) -> tuple[int, ...]:
        """The torso's quaternion."""
        return (4,)

    def __call__(self, env: Task) -> torch.Tensor:
        quat_wxyz = env.simulator.body_quat_wxyz[:, env.robots.torso]
        turn_w = turn_between(self.swap(quat_wxyz), quat_wxyz)
        rate_b = rotate_inverse(quat_wxyz, turn_w) / env.dt
        return rate_b[:, :2].square().sum(dim=1)


class HandJerk(Remembering):
    """The size of the change in each hand's velocity since the last step, summed. `motion` is "linear" or "angular"."""

    def shape(self, **params: Any) -> tuple[int, ...]:
        """Each hand's position, quaternion and velocity."""
        return (2, 10)

    def __call__(self, env: Task, motion: Literal["linear", "angular"]) -> torch.Tensor:
        position_m = env.simulator.body_position_m[:, env.robots.hands]
        quat_wxyz = env.simulator.body_quat_wxyz[:, env.robots.hands]
        last_position_m, last_quat_wxyz, _ = self._last.split([3, 4, 3], dim=2)
        moved = position_m - last_position_m if motion == "linear" else turn_between(last_quat_wxyz, quat_wxyz)
        velocity = moved / env.dt
        # Two velocities take three poses.
        known = self._steps >= 2
        last_velocity = self.swap(torch.cat([position_m, quat_wxyz, velocity], dim=2))[..., 7:]
        return torch.where(known, (velocity - last_velocity).norm(dim=2).sum(dim=1), 0.0)


class AirTime(Remembering):
    """At each touchdown while walking, the duration of that swing minus `neutral_s`."""

    def shape(self, **params: Any) -> tuple[int, ...]:
        """Each foot's phase time."""
        return (2,)

    def __call__(self, env: Task, neutral_s: float) -> torch.Tensor:
        swung_s = -self.swap(env.robots.phase_time_s)
        landed = (swung_s > 0) & env.simulator.foot_supported
        return ((swung_s - neutral_s) * landed).sum(dim=1) * env.command.walking


class UnevenAirTime(Remembering):
    """Seconds between the durations of the two feet's last whole swings, while walking. They start at 0."""

    def shape(self, **params: Any) -> tuple[int, ...]:
        """Each foot's phase time, then the duration of each foot's last swing."""
        return (2, 2)

    def __call__(self, env: Task) -> torch.Tensor:
        begun = self._steps > 0
        last_phase_s, last_swing_s = (self._last * begun[:, None, None]).unbind(1)
        landed = (last_phase_s < 0) & env.simulator.foot_supported
        swing_s = torch.where(landed, -last_phase_s, last_swing_s)
        self.swap(torch.stack([env.robots.phase_time_s, swing_s], dim=1))
        return (swing_s[:, 0] - swing_s[:, 1]).abs() * env.command.walking
