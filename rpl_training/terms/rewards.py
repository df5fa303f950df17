"""Reward terms.

Each gives one rate per second for every robot. Penalties are positive here, and get a negative weight.
"Walking" and "standing" are what the robot is commanded to do, whatever it does.
"""

from __future__ import annotations

import torch

from rpl_training.config.terms import Part
from rpl_training.config.values import Positive
from rpl_training.ops.joints import ARMS, LEGS, LOWER_BODY, PARTS, WAIST
from rpl_training.ops.tensors import gravity_direction
from rpl_training.terms.robots import FOOT_SCAN_LINE, SOLE_DEPTH_M
from rpl_training.terms.task import Task

HIP_ROLL = 1
HIP_YAW = 2
KNEE = 3
ANKLE_ROLL = 5
"""These four index the joints of one leg."""
SLOWEST_PROGRESS_M_S = 0.2
HIGH_STEP_M = 0.26
LIFT_M = 0.12

# Following the command.


def _forgiven_m_s(env: Task, overspeed_m_s: torch.Tensor, free_m_s: float) -> torch.Tensor:
    """The part of an overspeed that is free. A wide gap cannot be taken slowly, so some is near stones."""
    return overspeed_m_s.clamp(0, free_m_s) * env.route.near_footholds


def forward_speed(env: Task, variance: Positive, free_overspeed_m_s: float) -> torch.Tensor:
    """exp(-error² / variance) of the forward speed. Near stones, up to `free_overspeed_m_s` too fast is no error."""
    command_m_s = env.command.velocity[:, 0]
    error_m_s = env.robots.planar_velocity_m_s[:, 0] - command_m_s
    forgiven_m_s = _forgiven_m_s(env, error_m_s * command_m_s.sign(), free_overspeed_m_s)
    return torch.exp(-(error_m_s.abs() - forgiven_m_s).square() / variance)


def leftward_speed(env: Task, variance: Positive) -> torch.Tensor:
    """exp(-error² / variance) of the leftward speed."""
    error_m_s = env.robots.planar_velocity_m_s[:, 1] - env.command.velocity[:, 1]
    return torch.exp(-error_m_s.square() / variance)


def planar_speed(env: Task, variance: Positive, free_overspeed_m_s: float) -> torch.Tensor:
    """exp(-error² / variance) of the forward and leftward velocity together, for crossing in any direction.

    Near stones, up to `free_overspeed_m_s` too fast along the command is no error.
    """
    command_m_s = env.command.velocity[:, :2]
    error_m_s = env.robots.planar_velocity_m_s - command_m_s
    direction = torch.nn.functional.normalize(command_m_s)
    forgiven_m_s = _forgiven_m_s(env, (error_m_s * direction).sum(dim=1), free_overspeed_m_s)
    return torch.exp(-(error_m_s - forgiven_m_s[:, None] * direction).square().sum(dim=1) / variance)


def yaw_rate(env: Task, variance: Positive) -> torch.Tensor:
    """exp(-error² / variance) of the pelvis's rate of turn about its own vertical axis."""
    error_rad_s = env.simulator.base_angular_velocity_b[:, 2] - env.command.velocity[:, 2]
    return torch.exp(-error_rad_s.square() / variance)


def progress(env: Task) -> torch.Tensor:
    """Speed along the command as a share of the commanded speed, from -1 to 1.

    Unlike the tracking terms, it pays from standstill. A command slower than `SLOWEST_PROGRESS_M_S` always gets 1.
    """
    command_m_s = env.command.velocity[:, :2]
    squared_speed = command_m_s.square().sum(dim=1)
    share = (env.robots.planar_velocity_m_s * command_m_s).sum(dim=1) / squared_speed.clamp(min=1e-6)
    # On open ground nothing excuses going too fast.
    share = torch.where(env.terrain.is_open_ground, torch.minimum(share, 2 - share), share)
    return torch.where(squared_speed > SLOWEST_PROGRESS_M_S**2, share.clamp(-1, 1), 1.0)


def drift(env: Task) -> torch.Tensor:
    """The size of the forward, leftward and yaw-rate errors, each averaged over about a stride, on open ground.

    The tracking terms are flat near the command, so they leave a small steady error. On a lane, the terrain has a say
    in the speed too.
    """
    return env.command.drift.abs().sum(dim=1) * env.terrain.is_open_ground


def being_refused(env: Task, walking_share: float) -> torch.Tensor:
    """1 while made to stand, and up to `walking_share` while slowed.

    Standing and slow walking earn more than walking does. Without this, an expert would seek out walls and ledges.
    """
    return torch.where(env.command.refused, 1.0, walking_share * env.command.cut_share * env.command.walking)


def heading_on_stones(env: Task) -> torch.Tensor:
    """The squared heading error near stones. No yaw rate is commanded there, so the robot has to keep straight."""
    return env.command.heading_error_rad.square() * (env.route.near_footholds & ~env.command.straying)


def standing_height(env: Task, scale_m: Positive) -> torch.Tensor:
    """exp(-|error| / scale_m) of the pelvis's height, while standing."""
    return torch.exp(-env.command.height_error_m.abs() / scale_m) * ~env.command.walking


def waist_error(env: Task) -> torch.Tensor:
    """The summed squared errors of the waist's yaw, roll and pitch."""
    return (env.simulator.dof_pos[:, WAIST] - env.command.waist_rad).square().sum(dim=1)


def standing_height_error(env: Task) -> torch.Tensor:
    """The size of the pelvis's height error, while standing. Unlike `standing_height`, it pulls from any distance."""
    return env.command.height_error_m.abs() * ~env.command.walking


def standing_waist(env: Task, scale_rad: Positive) -> torch.Tensor:
    """exp(-|error| / scale_rad) of the waist's three angles as one vector, while standing."""
    error_rad = (env.simulator.dof_pos[:, WAIST] - env.command.waist_rad).norm(dim=1)
    return torch.exp(-error_rad / scale_rad) * ~env.command.walking


def arm_tracking(env: Task, variance: Positive) -> torch.Tensor:
    """exp(-mean squared error / variance) of the arm joints, against their reference motion."""
    error_rad = env.simulator.dof_pos[:, ARMS] - env.arm_reference.angles_rad
    return torch.exp(-error_rad.square().mean(dim=1) / variance)


# Gait.


def single_stance(env: Task, longest_s: float) -> torch.Tensor:
    """Seconds on one foot so far, up to `longest_s`, while walking. This gives a rhythm without a clock.

    It pays in full from half the commanded speed, and nothing on the spot.
    """
    on_one_foot = env.simulator.foot_supported.sum(dim=1) == 1
    time_s = env.robots.phase_time_s.abs().amin(dim=1).clamp(max=longest_s)
    paid_share = (2 * progress(env)).clamp(0, 1)
    return time_s * (on_one_foot & env.command.walking) * paid_share


def double_stance(env: Task) -> torch.Tensor:
    """1 with both feet on the ground, while standing."""
    return env.simulator.foot_supported.all(dim=1) & ~env.command.walking


def standing_motion(env: Task) -> torch.Tensor:
    """The sum of the feet's speeds, each up to 1 m/s, while standing."""
    speed_m_s = env.robots.foot_velocity_w.norm(dim=2)
    return speed_m_s.clamp(max=1).sum(dim=1) * ~env.command.walking


def uneven_load(env: Task) -> torch.Tensor:
    """The difference between the feet's vertical forces as a share of their sum, while standing.

    A foot with little weight on it slides or lifts, and the robot wanders off.
    """
    left_n, right_n = env.robots.foot_forces_w[..., 2].mean(dim=0).unbind(1)
    total_n = (left_n.abs() + right_n.abs()).clamp(min=1)
    return (left_n - right_n).abs() / total_n * ~env.command.walking


def flight(env: Task) -> torch.Tensor:
    """1 with neither foot on the ground."""
    return ~env.simulator.foot_supported.any(dim=1)


def long_swing(env: Task, longest_s: float) -> torch.Tensor:
    """How many feet have been in the air for more than `longest_s`."""
    return (env.robots.phase_time_s < -longest_s).sum(dim=1)


def high_swing(env: Task, clearance_m: float) -> torch.Tensor:
    """Metres that a sole rises past `clearance_m` above both the highest ground around it and the other sole."""
    sole_z_m = env.robots.foot_position_m[..., 2] - SOLE_DEPTH_M
    above_ground_m = env.robots.foot_scan.clearance_m.amin(dim=2)
    above_other_sole_m = sole_z_m - sole_z_m.flip(1)
    height_m = torch.minimum(above_ground_m, above_other_sole_m)
    return (height_m - clearance_m).clamp(min=0).sum(dim=1)


def early_lift(env: Task, overlap_s: float) -> torch.Tensor:
    """1 if a foot is up before the other has stood for `overlap_s`. Without this, the weight changes feet in a hop."""
    phase_s = env.robots.phase_time_s
    return (phase_s.amin(dim=1) < 0) & (phase_s.amax(dim=1) < overlap_s)


def hard_landing(env: Task, touchdown_m_s: float, braking_m_s2: float) -> torch.Tensor:
    """How much faster the feet sink than would let them brake to `touchdown_m_s` by the ground, up to 2 m/s each."""
    height_m = env.robots.sole_clearance_m.amin(dim=2).clamp(min=0)
    allowed_m_s = (touchdown_m_s**2 + 2 * braking_m_s2 * height_m).sqrt()
    sinking_m_s = -env.robots.foot_velocity_w[..., 2]
    return (sinking_m_s - allowed_m_s).clamp(0, 2).sum(dim=1)


def foot_force(env: Task, free_n: float) -> torch.Tensor:
    """Newtons on each foot past `free_n`, in that foot's hardest physics step of the control step, summed."""
    peak_n = env.robots.foot_forces_w.norm(dim=3).amax(dim=0)
    return (peak_n - free_n).clamp(min=0).sum(dim=1)


def skipped_step(env: Task, most_m: float) -> torch.Tensor:
    """Metres past `most_m` that one foot is above the other. Two stairs at a time would save a landing.

    On a tile with high steps, their height and the foot's lift are free.
    """
    left_z_m, right_z_m = env.robots.foot_position_m[..., 2].unbind(1)
    free_m = torch.where(env.terrain.highest_step_m > HIGH_STEP_M, env.terrain.highest_step_m + LIFT_M, most_m)
    return ((left_z_m - right_z_m).abs() - free_m).clamp(min=0)


def straight_knees(env: Task, least_rad: float) -> torch.Tensor:
    """How many knees are bent less than `least_rad`. A straight knee cannot cushion a landing."""
    return (env.robots.leg_angles_rad[..., KNEE] < least_rad).sum(dim=1)


def foot_slip(env: Task) -> torch.Tensor:
    """The summed squared horizontal speeds of the feet that are on the ground, each up to 2 m/s."""
    squared_speed = env.robots.foot_velocity_w[..., :2].square().sum(dim=2).clamp(max=4)
    return (squared_speed * env.simulator.foot_supported).sum(dim=1)


def overhang(env: Task, drop_m: float) -> torch.Tensor:
    """The share of each supported sole that is over a drop deeper than `drop_m`, summed."""
    share_over_drop = (env.robots.sole_clearance_m > drop_m).float().mean(dim=2)
    return (share_over_drop * env.simulator.foot_supported).sum(dim=1)


def near_miss(env: Task, error_m: Positive, drop_m: float) -> torch.Tensor:
    """The chance that a supported foot would be over a pit, had it landed with a sideways error, summed over the feet.

    The error is normal with a deviation of `error_m`, and a pit is deeper than `drop_m`. A sole is narrow enough to fit
    at a stone's very edge, and a student cannot aim that well. The foot scans have to be `crosswise`.
    """
    offsets_m = torch.linspace(*FOOT_SCAN_LINE, device=env.device)
    chances = (-0.5 * (offsets_m / error_m).square()).softmax(dim=0)
    # The crosswise line is the scan's last.
    over_pit = env.robots.foot_scan.clearance_m[..., -len(offsets_m) :] > drop_m
    return ((over_pit * chances).sum(dim=2) * env.simulator.foot_supported).sum(dim=1)


def stumble(env: Task) -> torch.Tensor:
    """How many legs touch a wall with the foot, or anything with the rest of the leg."""
    return env.simulator.leg_bumped.sum(dim=1)


def body_bump(env: Task) -> torch.Tensor:
    """1 while the trunk or an arm touches the terrain."""
    return env.simulator.body_bumped


def narrow_legs(env: Task, least_m: float) -> torch.Tensor:
    """Metres that the feet, plus the knees, are closer sideways than `least_m`.

    That leaves a margin before the legs knock together.
    """
    feet_apart_m = env.robots.sideways_gap_m(env.robots.feet)
    knees_apart_m = env.robots.sideways_gap_m(env.robots.knees)
    apart_m = torch.stack([feet_apart_m, knees_apart_m], dim=1)
    return (least_m - apart_m).clamp(min=0).sum(dim=1)


# Posture.


def tilt(env: Task, standing_share: float) -> torch.Tensor:
    """The squared sine of the pelvis's lean plus that of the torso's, while walking.

    A stance may bend the waist and needs some lean. So while standing, the pelvis counts for both, by `standing_share`.
    """
    base = env.robots.gravity_b[:, :2].square().sum(dim=1)
    gravity_in_torso = gravity_direction(env.simulator.body_quat_wxyz[:, env.robots.torso])
    torso = gravity_in_torso[:, :2].square().sum(dim=1)
    return torch.where(env.command.walking, base + torso, 2 * standing_share * base)


def torso_roll(env: Task, free_rad: float) -> torch.Tensor:
    """The sine of the torso's sideways lean past `free_rad`, while walking."""
    leftward = gravity_direction(env.simulator.body_quat_wxyz[:, env.robots.torso])[:, 1]
    return (leftward.abs() - free_rad).clamp(min=0) * env.command.walking


def steep_tilt(env: Task, free_rad: float) -> torch.Tensor:
    """The sine of the pelvis's lean past `free_rad`, unless the robot is told to squat."""
    is_upright = env.command.base_height_m > env.command.settings.base_height_m - 0.02
    return (env.robots.gravity_b[:, :2].norm(dim=1) - free_rad).clamp(min=0) * is_upright


def rocking(env: Task) -> torch.Tensor:
    """The pelvis's squared roll rate plus its squared pitch rate."""
    return env.simulator.base_angular_velocity_b[:, :2].square().sum(dim=1)


def crouch(env: Task, allowance_m: float) -> torch.Tensor:
    """The square of how far the pelvis is more than `allowance_m` below its commanded height."""
    lowest_m = env.command.base_height_m - allowance_m
    return (lowest_m - env.robots.base_height_m).clamp(min=0).square()


def leg_twist(env: Task) -> torch.Tensor:
    """The summed squares of both legs' hip roll, hip yaw and ankle roll."""
    squared = env.robots.leg_angles_rad.square()
    return (squared[..., HIP_ROLL] + squared[..., HIP_YAW] + squared[..., ANKLE_ROLL]).sum(dim=1)


def joint_limits(env: Task, usable_share: float, part: Part = "lower") -> torch.Tensor:
    """Radians that the joints of `part` are outside the middle `usable_share` of their ranges, summed."""
    low_rad, high_rad = env.dof_pos_limits[PARTS[part]].unbind(1)
    from_middle_rad = (env.simulator.dof_pos[:, PARTS[part]] - (low_rad + high_rad) / 2).abs()
    usable_rad = usable_share * (high_rad - low_rad) / 2
    return (from_middle_rad - usable_rad).clamp(min=0).sum(dim=1)


def joint_stops(env: Task, margin_rad: Positive) -> torch.Tensor:
    """For each leg joint: 0 while it is `margin_rad` from its hard stops, rising to 1 on a stop. Summed."""
    low_rad, high_rad = env.dof_pos_limits[LEGS].unbind(1)
    angle_rad = env.simulator.dof_pos[:, LEGS]
    spare_rad = torch.minimum(angle_rad - low_rad, high_rad - angle_rad)
    return (1 - spare_rad / margin_rad).clamp(0, 1.5).sum(dim=1)


def torque_limits(env: Task, usable_share: float) -> torch.Tensor:
    """The share of its motor's peak torque that each leg and waist joint uses past `usable_share`, summed."""
    drives = env.simulator.drives
    used_share = env.simulator.joint_torque_nm.abs() / (env.torque_limits if drives is None else drives.driving_nm)
    return (used_share - usable_share)[:, LOWER_BODY].clamp(min=0).sum(dim=1)


def speed_limits(env: Task, usable_share: float) -> torch.Tensor:
    """The share of its top speed that each leg and waist joint uses past `usable_share`, summed.

    A motor has little torque left there.
    """
    used_share = env.simulator.dof_vel.abs() / env.dof_vel_limits
    return (used_share - usable_share)[:, LOWER_BODY].clamp(min=0).sum(dim=1)


# Effort, for the joints of one actor.


def action_rate(env: Task, part: Part) -> torch.Tensor:
    """The summed squared changes of the actions of `part` since the last step."""
    return (env.servos.action - env.servos.last_action)[:, PARTS[part]].square().sum(dim=1)


def torque(env: Task, part: Part) -> torch.Tensor:
    """The summed squared torques of the joints of `part`."""
    return env.simulator.joint_torque_nm[:, PARTS[part]].square().sum(dim=1)


def joint_speed(env: Task, part: Part) -> torch.Tensor:
    """The summed squared speeds of the joints of `part`."""
    return env.simulator.dof_vel[:, PARTS[part]].square().sum(dim=1)
