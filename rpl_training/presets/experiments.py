"""Whole experiments, registered with Holosoma as `exp:rpl-fast-...`."""

from dataclasses import replace

from holosoma.config_types.experiment import ExperimentConfig, TrainingConfig

from rpl_training.presets import algorithms, observations, rewards, robot, task

fast_base = ExperimentConfig(
    env_class="rpl_training.env.task.LocoManipulation",
    training=TrainingConfig(project="rpl", name="base", num_envs=8192, seed=1),
    algo=algorithms.ppo,
    simulator=robot.mujoco_warp,
    robot=robot.g1,
    terrain=task.terrain(task.ALL_TERRAIN),
    observation=observations.expert,
    action=task.action,
    reward=rewards.fast,
    termination=task.termination,
    randomization=task.randomization,
    command=task.command,
    curriculum=task.curriculum,
)


def _expert(name: str) -> ExperimentConfig:
    training = replace(fast_base.training, name=name)
    return replace(fast_base, training=training, terrain=task.terrain(task.TEACHER_TERRAIN[name]))


fast_slopes = _expert("slopes")
fast_stairs_up = _expert("stairs_up")
fast_stairs_down = _expert("stairs_down")
fast_stones = _expert("stones")

fast_student = replace(
    fast_base,
    training=replace(fast_base.training, name="student"),
    algo=algorithms.dagger,
    observation=observations.student,
)
