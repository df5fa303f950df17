"""Checks of settings against each other. Each single setting's bounds are in its type."""

from __future__ import annotations

import math
from dataclasses import asdict

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.depth import LENS_FIELDS, Camera
from rpl_sim2sim.policy.stereo import StereoFaults
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_training.config import tree
from rpl_training.config.commands import HandForceConfig, LocomotionConfig
from rpl_training.config.learners import DaggerConfig, PPOConfig
from rpl_training.config.rig import RigConfig
from rpl_training.config.run import BUDGET_SECTIONS, STUDENT, RunConfig
from rpl_training.config.terrain import BUILDING_KINDS

LONGEST_ACTION_DELAY_S = 1.0
LONGEST_LATENCY_S = 1.0
FARTHEST_CAMERA_M = 1.5
LONGEST_BASELINE_M = 0.5
FARTHEST_DEPTH_M = 100.0
ROWS_PER_INPUT_ROW = 5
LINKS = ("pelvis", *(joint.replace("waist_pitch", "torso").replace("_joint", "_link") for joint in MOTOR_JOINTS))
RUN_WIDE_SECTIONS = ("by_stage", "forks.enabled")


def require(holds: object, complaint: str) -> None:
    """Raise InputError unless the condition holds."""
    if not holds:
        raise InputError(complaint)


def check_run(config: RunConfig) -> None:
    """Refuse settings with which a stage could not run, or would not do what they say."""
    for stage, own in config.by_stage.items():
        stages = ", ".join(config.fresh_stages)
        require(stage in config.fresh_stages, f"by_stage.{stage}: the stages with settings of their own are {stages}")
        for path in own:
            require(not tree.is_within(path, RUN_WIDE_SECTIONS), f"{path} cannot differ by stage")
    for stage in config.fresh_stages:
        own_config = config.for_stage(stage)
        _check_task(own_config)
        _check_terrain(own_config)
        _check_budgets(own_config)
        if stage == STUDENT:
            check_rig(own_config.rig, own_config.student.has_memory)
            check_student(own_config.student)
        else:
            check_expert(own_config.expert, own_config.envs)
            _check_what_the_expert_reads(own_config)


def check_expert(expert: PPOConfig, robots: int) -> None:
    """Refuse a learning rate that the first update would replace, and minibatches without samples."""
    lowest, highest = expert.learning_rate_range
    require(
        lowest <= expert.learning_rate <= highest,
        f"expert.learning_rate is {expert.learning_rate:g}, outside expert.learning_rate_range {lowest:g} {highest:g}",
    )
    samples = expert.rollout_steps * robots
    require(expert.minibatches <= samples, f"expert.minibatches is more than the {samples} samples of an iteration")


def check_student(student: DaggerConfig) -> None:
    """Refuse a network that cannot be built, or whose gate is never open."""
    network = student.network
    require(network.width % network.heads == 0, "student.network.width must be a multiple of student.network.heads")
    gate_at_rest = (1 + math.tanh(network.gate_gain_s_m * network.gate_offset_m_s / 2)) / 2
    require(gate_at_rest >= network.gate_cutoff, "student.network.gate_cutoff shuts every camera of a standing robot")


def check_rig(rig: RigConfig, has_memory: bool) -> None:
    """Refuse lenses, sizes and faults that leave no image, or that this kind of student cannot read."""
    depth, faults = rig.format, rig.faults
    for camera in rig.named_cameras:
        _check_camera(camera, rig)
    _check_stereo(rig.stereo)
    require(
        all(0 < small <= large for small, large in zip(depth.input_size, depth.camera_size)),
        "rig.format.input_size must be from 1 up to rig.format.camera_size",
    )
    if has_memory:
        require(
            not any(large % small for small, large in zip(depth.input_size, depth.camera_size)),
            "a recurrent student's rig.format.camera_size must be a multiple of rig.format.input_size",
        )
    else:
        require(
            depth.camera_size[0] == ROWS_PER_INPUT_ROW * depth.input_size[0],
            f"a Transformer's rig.format.camera_size must have {ROWS_PER_INPUT_ROW} times the rows of"
            " rig.format.input_size, as in --preset fast-transformer",
        )
    for name, least in (("period_steps", 1), ("history_frames", 1), ("delay_frames", 0)):
        require(getattr(depth, name) >= least, f"rig.format.{name} must be at least {least}")
    for left, right in faults.side_mask_shares:
        require(left + right < 1, f"rig.faults.side_mask_shares {left:g} and {right:g} hide the whole image")
    for name in ("side_mask_chances", "side_mask_chances_on_stones"):
        chances = getattr(faults, name)
        require(len(chances) == len(faults.side_mask_shares), f"rig.faults.{name} needs one chance for each mask")
        require(math.isclose(sum(chances), 1, abs_tol=0.011), f"rig.faults.{name} must add up to 1")


def _check_camera(camera: Camera, rig: RigConfig) -> None:
    lens = rig.format.for_camera(camera)
    own = f"rig.cameras.{camera.name}"
    require(camera.body in LINKS, f"{own}.body: the G1 has no {camera.body}; its head is a part of torso_link")
    fov, near, far, baseline = (
        f"{'rig.format' if getattr(camera, name) is None else own}.{name}" for name in LENS_FIELDS
    )
    require(0 < lens.near_m < lens.far_m, f"{near} must be above 0 and below {far}")
    require(lens.far_m <= FARTHEST_DEPTH_M, f"{far} is in metres, and at most {FARTHEST_DEPTH_M:g}")
    require(
        rig.faults.fov_error_deg < lens.horizontal_fov_deg < 180 - rig.faults.fov_error_deg,
        f"{fov} must be between 0 and 180 degrees, with rig.faults.fov_error_deg too",
    )
    require(0 <= lens.baseline_m <= LONGEST_BASELINE_M, f"{baseline} is in metres, from 0 to {LONGEST_BASELINE_M:g}")
    require(
        math.hypot(*camera.position_m) <= FARTHEST_CAMERA_M,
        f"{own}.position_m is in metres, and at most {FARTHEST_CAMERA_M:g} from its link",
    )


def _check_stereo(stereo: StereoFaults) -> None:
    for name, value in asdict(stereo).items():
        low, high = value if isinstance(value, tuple) else (value, value)
        most = 1.0 if name.endswith(("chance", "share", "error")) else math.inf
        bounds = "at least 0" if most == math.inf else "from 0 to 1"
        require(low >= 0 and high <= most, f"rig.stereo.{name} must be {bounds}")
        require(low <= high, f"rig.stereo.{name}: the lower end comes first")
    require(stereo.blackout_interval_s > 0, "rig.stereo.blackout_interval_s must be above 0")
    require(
        stereo.latency_s[1] + stereo.longest_lateness_s <= LONGEST_LATENCY_S,
        f"rig.stereo.latency_s is in seconds, and at most {LONGEST_LATENCY_S:g} with the lateness",
    )


def check_locomotion(locomotion: LocomotionConfig) -> None:
    """Refuse shares and speeds from which no crossing at an angle follows."""
    if locomotion.crosses_at_any_heading:
        require(
            sum(locomotion.lengthwise_and_sideways_shares) <= 1,
            "commands.locomotion.lengthwise_and_sideways_shares add up to more than 1",
        )
        require(
            min(*map(abs, locomotion.roaming_forward_m_s), locomotion.roaming_leftward_m_s[1]) > 0,
            "commands.locomotion.crosses_at_any_heading needs roaming speeds above 0, forward and leftward",
        )


def check_hand_forces(forces: HandForceConfig, control_period_s: float) -> None:
    """Refuse a rise time with which the force would overshoot."""
    require(
        forces.rise_time_s >= control_period_s - 1e-9,
        f"commands.hand_forces.rise_time_s must be at least a control step, {control_period_s:g} s",
    )


def delay_in_physics_steps(longest_s: float, physics_step_s: float) -> int:
    """The longest action delay as a count. It is refused unless that is exact."""
    steps = longest_s / physics_step_s
    require(
        0 <= longest_s <= LONGEST_ACTION_DELAY_S and math.isclose(steps, round(steps), abs_tol=1e-6),
        f"randomization.action_delay.longest_s must be a multiple of the physics step, {physics_step_s:g} s,"
        f" up to {LONGEST_ACTION_DELAY_S:g} s; got {longest_s:g}",
    )
    return round(steps)


def _check_task(config: RunConfig) -> None:
    check_locomotion(config.commands.locomotion)
    check_hand_forces(config.commands.hand_forces, config.physics.control_period_s)
    delay_in_physics_steps(config.randomization.action_delay.longest_s, 1 / config.physics.rate_hz)
    groups = config.observations.groups
    require("proprioception" in groups, "observations.groups needs proprioception, which the student reads")
    for name, group in groups.items():
        require(group.terms, f"observations.groups.{name} has no terms")


def _check_terrain(config: RunConfig) -> None:
    kinds = tuple(dict.fromkeys(["flat", *config.terrain.obstacle_kinds, *BUILDING_KINDS]))
    tables = {f"specialties.{name}": shares for name, shares in config.specialties.items()}
    for path, shares in {"terrain.shares": config.terrain.shares, **tables}.items():
        require(any(shares.values()), f"{path} gives no terrain a share")
        for kind in shares:
            require(kind in kinds, f"{path} names the unknown terrain {kind}; the kinds are {', '.join(kinds)}")
    for name in config.specialties:
        require(name in ("stairs", *kinds[1:]), f"specialties.{name}: name a teacher for its obstacle, or stairs")


def _check_budgets(config: RunConfig) -> None:
    for section in BUDGET_SECTIONS:
        budget = getattr(config, section)
        require(not (budget.steps and budget.minutes), f"give {section}.steps or {section}.minutes, not both")
        require(budget.steps or budget.minutes or budget.num_learning_iterations, f"{section} has no budget")


def _check_what_the_expert_reads(config: RunConfig) -> None:
    weighted = any(reward.weight for reward in config.rewards.values())
    require(weighted, "an expert learns from rewards, and none has a weight")
    groups = config.observations.groups
    for group in sorted(config.expert.actor_groups | config.expert.critic_groups):
        require(group in groups, f"the expert reads the unknown group {group}; the groups are {', '.join(groups)}")
