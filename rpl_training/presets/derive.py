"""Derives the Holosoma experiment of each stage from a `RunConfig`."""

from __future__ import annotations

from dataclasses import asdict, fields, replace
from typing import Any, Mapping

from holosoma.config_types.action import ActionManagerCfg, ActionTermCfg
from holosoma.config_types.command import CommandManagerCfg, CommandTermCfg
from holosoma.config_types.curriculum import CurriculumManagerCfg, CurriculumTermCfg
from holosoma.config_types.experiment import ExperimentConfig, TrainingConfig
from holosoma.config_types.observation import ObservationManagerCfg, ObsGroupCfg, ObsTermCfg
from holosoma.config_types.randomization import RandomizationManagerCfg, RandomizationTermCfg
from holosoma.config_types.reward import RewardManagerCfg, RewardTermCfg
from holosoma.config_types.simulator import MujocoWarpConfig
from holosoma.config_types.termination import TerminationManagerCfg, TerminationTermCfg
from holosoma.config_types.terrain import TerrainManagerCfg
from holosoma.config_values import robot as stock_robots
from holosoma.config_values import simulator as stock_simulators

from rpl_training.config import tree
from rpl_training.config.commands import CommandsConfig
from rpl_training.config.curriculum import CurriculumConfig
from rpl_training.config.learners import Budget
from rpl_training.config.randomization import RandomizationConfig
from rpl_training.config.robot import PhysicsConfig, RobotConfig
from rpl_training.config.run import BASE, STUDENT, RunConfig
from rpl_training.config.terminations import TerminationsConfig
from rpl_training.config.terms import ObservationGroup, Reward
from rpl_training.config.terrain import TerrainConfig
from rpl_training.presets.holosoma_types import BoxTerrainCfg, TwoActorDaggerAlgo, TwoActorPPOAlgo

_TERMS = "rpl_training.terms"
DEPTH_SENSOR = f"{_TERMS}.depth_sensor:DepthSensor"
STEREO_SENSOR = f"{_TERMS}.stereo_sensor:StereoSensor"


def experiment_for(run: RunConfig, stage: str) -> ExperimentConfig:
    """The experiment of `base`, a teacher of `run.specialties` or `student`. Its robots are those of all processes."""
    config = run.for_stage(stage)
    shares = config.terrain.shares if stage in (BASE, STUDENT) else run.teacher_terrain(stage)
    teachers = ",".join(config.teachers) if stage == STUDENT else ""
    with_load = config.student.has_memory if stage == STUDENT else config.commands.load.experts_hold_it
    return ExperimentConfig(
        env_class="rpl_training.env.task.LocoManipulation",
        training=TrainingConfig(
            project=config.project,
            name=stage,
            num_envs=config.envs,
            seed=config.seed,
            teacher_checkpoint=teachers or None,
        ),
        algo=_learner(config, stage),
        simulator=_simulator(config.physics),
        robot=_robot(config.robot),
        terrain=_terrain(config.terrain, shares),
        observation=_observation(config, stage),
        action=ActionManagerCfg({"joint_targets": ActionTermCfg(f"{_TERMS}.actions:JointTargets")}),
        reward=_reward(config.rewards),
        termination=_termination(config.terminations),
        randomization=_randomization(config.randomization),
        command=_command(config.commands, with_load),
        curriculum=_curriculum(config.curriculum),
    )


def _learner(config: RunConfig, stage: str) -> Any:
    if stage == STUDENT:
        return TwoActorDaggerAlgo("rpl_training.algorithms.dagger.TwoActorDagger", False, config.student)
    expert = config.expert
    if stage not in config.fresh_stages:
        expert = replace(expert, **{field.name: getattr(config.forks, field.name) for field in fields(Budget)})
    return TwoActorPPOAlgo("rpl_training.algorithms.ppo.TwoActorPPO", False, expert)


def _simulator(physics: PhysicsConfig) -> Any:
    stock = stock_simulators.mjwarp
    sim = replace(
        stock.config.sim,
        fps=physics.rate_hz,
        control_decimation=physics.steps_per_control,
        max_episode_length_s=physics.episode_s,
    )
    sizes = MujocoWarpConfig(nconmax_per_env=physics.contacts_per_robot, njmax_per_env=physics.constraints_per_robot)
    config = replace(stock.config, sim=sim, mujoco_warp=sizes)
    return replace(stock, _target_="rpl_training.simulator.mujoco_warp.MuJoCo", config=config)


def _robot(robot: RobotConfig) -> Any:
    stock = stock_robots.g1_29dof
    for joint in robot.default_pose_rad:
        if joint not in stock.dof_names:
            section = "robot.default_pose_rad"
            raise tree.unknown_setting(f"{section}.{joint}", (f"{section}.{name}" for name in stock.dof_names))
    init_state = replace(
        stock.init_state,
        pos=[0.0, 0.0, robot.start_height_m],
        default_joint_angles={**stock.init_state.default_joint_angles, **robot.default_pose_rad},
    )
    control = replace(
        stock.control,
        stiffness={part: gains.kp for part, gains in robot.gains.items()},
        damping={part: gains.kd for part, gains in robot.gains.items()},
        action_scale=robot.action_scale_rad,
        action_clip_value=robot.action_limit,
    )
    return replace(stock, init_state=init_state, control=control)


def _terrain(terrain: TerrainConfig, shares: Mapping[str, float]) -> TerrainManagerCfg:
    """Holosoma requires a friction, but each robot draws its own."""
    term = BoxTerrainCfg(
        "rpl_training.terrain.term:BoxTerrain",
        static_friction=1.0,
        dynamic_friction=1.0,
        restitution=0.0,
        num_rows=terrain.levels,
        num_cols=terrain.columns,
        terrain_config=dict(shares),
        ranges=terrain.ranges,
        tiles_per_cell=terrain.tiles_per_cell,
        obstacles=terrain.obstacles,
        courses=terrain.courses,
    )
    return TerrainManagerCfg(term)


def _observation(config: RunConfig, stage: str) -> ObservationManagerCfg:
    """An expert has the groups that it reads. A student has its cameras, and any group that a teacher may read."""
    expert, groups = config.expert, config.observations.groups
    if stage == STUDENT:
        wanted = set(groups) - (expert.critic_groups - expert.actor_groups) | {"proprioception"}
    else:
        wanted = expert.actor_groups | expert.critic_groups
    derived = {name: _group(group) for name, group in groups.items() if name in wanted}
    if stage == STUDENT:
        derived["sensors"] = sensor_group(asdict(config.rig), config.student.has_memory)
    return ObservationManagerCfg(derived, clip_observations=config.observations.limit)


def sensor_group(rig: Mapping[str, Any], has_memory: bool) -> ObsGroupCfg:
    """The cameras of a recurrent student or of a Transformer, from the fields of a `RigConfig`."""
    params = {name: value for name, value in rig.items() if has_memory or name != "stereo"}
    return ObsGroupCfg({"depth": ObsTermCfg(STEREO_SENSOR if has_memory else DEPTH_SENSOR, params)}, concatenate=False)


def _group(group: ObservationGroup) -> ObsGroupCfg:
    terms = {
        name: ObsTermCfg(term.function, term.params, scale=term.scale, noise=term.noise, clip=term.clip)
        for name, term in group.terms.items()
    }
    return ObsGroupCfg(terms, enable_noise=group.noisy, history_length=group.frames)


def _reward(rewards: Mapping[str, Reward]) -> RewardManagerCfg:
    terms = {}
    for name, reward in rewards.items():
        if reward.weight:
            tags = [reward.actor, "penalty"] if reward.ramped else [reward.actor]
            terms[name] = RewardTermCfg(reward.function, reward.params, reward.weight, tags)
    return RewardManagerCfg(terms)


def _termination(terminations: TerminationsConfig) -> TerminationManagerCfg:
    params = asdict(terminations)
    failures = ("toppled", "stepped_off", "left_lane")
    time_outs = ("arrived", "stalled", "out_of_time")
    return TerminationManagerCfg(
        {
            name: TerminationTermCfg(f"{_TERMS}.terminations:{name}", params.get(name, {}), name in time_outs)
            for name in (*failures, *time_outs)
        }
    )


def _randomization(randomization: RandomizationConfig) -> RandomizationManagerCfg:
    params = asdict(randomization)

    def terms(*names: str) -> dict[str, RandomizationTermCfg]:
        return {name: RandomizationTermCfg(f"{_TERMS}.randomization:{name}", params[name]) for name in names}

    motors = terms("motors") if randomization.motors.variants else {}
    error = randomization.scan_error
    scan_error = terms("scan_error") if error.horizontal_m or error.vertical_m else {}
    return RandomizationManagerCfg(
        setup_terms={**terms("link_masses", "torso_mass", "payload", "torso_centre_of_mass", "gains"), **motors},
        reset_terms=terms("friction", "action_delay", "start_pose"),
        step_terms={**terms("pushes"), **scan_error},
    )


def _command(commands: CommandsConfig, with_load: bool) -> CommandManagerCfg:
    classes = {
        "locomotion": f"{_TERMS}.locomotion_command:LocomotionCommand",
        "arm_reference": f"{_TERMS}.arm_reference:ArmReference",
        "hand_forces": f"{_TERMS}.hand_forces:HandForces",
    }
    if commands.refusal.enabled:
        classes["refusal"] = f"{_TERMS}.refusal:Refusal"
    if with_load:
        classes["load"] = f"{_TERMS}.carried_load:CarriedLoad"
    params = asdict(commands)
    # A class term takes its params from its setup entry.
    later = {name: CommandTermCfg(path) for name, path in classes.items()}
    setup = {name: CommandTermCfg(path, params[name]) for name, path in classes.items()}
    return CommandManagerCfg(setup_terms=setup, reset_terms=later, step_terms=later)


def _curriculum(curriculum: CurriculumConfig) -> CurriculumManagerCfg:
    def term(class_name: str, settings: Any) -> CurriculumTermCfg:
        return CurriculumTermCfg(f"{_TERMS}.curricula:{class_name}", asdict(settings))

    if curriculum.levels_are_random:
        levels = term("RandomLevels", curriculum.random_levels)
    else:
        levels = term("TerrainLevels", curriculum.terrain_levels)
    terms = {
        "terrain_levels": levels,
        "hand_force_scale": term("HandForceScale", curriculum.hand_force_scale),
        "penalty_ramp": term("PenaltyRamp", curriculum.penalty_ramp),
    }
    return CurriculumManagerCfg(setup_terms=terms)
