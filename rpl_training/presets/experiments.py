"""The `fast` experiments, registered with Holosoma as `exp:rpl-fast-...`."""

from dataclasses import replace

from holosoma.config_types.experiment import ExperimentConfig, TrainingConfig

from rpl_training.presets import algorithms, observations, rewards, robot, task
from rpl_training.presets.changes import with_terrain, with_training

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
    return with_terrain(with_training(fast_base, name=name), terrain_config=task.TEACHER_TERRAIN[name])


fast_slopes = _expert("slopes")
fast_stairs_up = _expert("stairs_up")
fast_stairs_down = _expert("stairs_down")
fast_stones = _expert("stones")

fast_student = replace(
    with_training(fast_base, name="student"), algo=algorithms.dagger, observation=observations.student
)
