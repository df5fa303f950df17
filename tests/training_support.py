"""Small tasks on the CPU, the same scenes in native MuJoCo, and the training commands in this process."""

import io
import logging
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from holosoma.config_types.reward import RewardManagerCfg
from loguru import logger
from scipy.spatial.transform import Rotation
from support import quat_wxyz
from torch.utils._python_dispatch import TorchDispatchMode

from rpl_sim2sim.sim.terrain import add_terrain
from rpl_training import cli
from rpl_training.algorithms import teachers
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.config.learners import RecurrentShape
from rpl_training.env import build_task
from rpl_training.presets import FAST_TRANSFORMER, OMNI_TRANSFORMER, experiments
from rpl_training.presets.buildings import WITH_MEMORY
from rpl_training.presets.changes import with_learner, with_params, with_terrain, with_training
from rpl_training.presets.derive import experiment_for
from rpl_training.presets.rigs import with_rig
from rpl_training.terrain.tile import START_LENGTH_M
from rpl_training.workflows.evaluation.episodes import first_episodes

FULL_SIZE = {"tiles_per_cell": 16, "clips": 256}
"""Options of `small` for as many tiles and arm motions as training has."""
ONE_SMALL_ITERATION = (
    "--training.num-envs=8",
    "--algo.config.num-learning-iterations=1",
    "--algo.config.minibatches=1",
    "--terrain.terrain-term.tiles-per-cell=1",
)
"""Options of Holosoma's launcher."""
TINY = Path(__file__).with_name("training") / "released" / "tiny.yaml"
"""A config file of few robots, tiles and neurons."""
NO_REWARDS = RewardManagerCfg({})
TRANSFORMER = experiment_for(FAST_TRANSFORMER, "student")
LANES = experiment_for(FAST_TRANSFORMER, "base")
"""An expert's task without walls, strays or real motors, in which an effect is easy to isolate."""
LANES_AT_ANY_HEADING = experiment_for(OMNI_TRANSFORMER, "base")
RECURRENT_ON_LANES = experiment_for(with_rig(FAST_TRANSFORMER.changed(WITH_MEMORY), "fast"), "student")


def _in_this_process(main, arguments):
    """Call an entry point, and return what `subprocess.run` would. Its changes to logging are undone."""
    arguments = [str(argument) for argument in arguments]
    root = logging.getLogger()
    level, handlers = root.level, root.handlers[:]
    with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        finally:
            logger.remove()
            root.setLevel(level)
            root.handlers[:] = handlers
    return subprocess.CompletedProcess(arguments, status or 0, stdout.getvalue(), stderr.getvalue())


def rpl_train(*arguments):
    """`rpl-train ARGUMENTS`, without the seconds that a new process takes to import torch and Warp."""
    return _in_this_process(cli.main, arguments)


def holosoma_train(*arguments):
    """`python -m holosoma.train_agent ARGUMENTS` in this process. Not for W&B, whose run would stay open."""
    from holosoma import train_agent

    def main(argv):
        with mock.patch("sys.argv", ["train_agent", *argv]):
            train_agent.main()

    return _in_this_process(main, arguments)


def small(preset=LANES, num_envs=10, levels=2, noise=True, tiles_per_cell=4, clips=16, **changes):
    """A preset that is quick to build. With two levels, level 1 is the hardest terrain."""
    config = with_training(replace(preset, **changes), num_envs=num_envs)
    config = with_terrain(config, num_rows=levels, tiles_per_cell=tiles_per_cell)
    config = with_params(config, "command", "arm_reference", clips=clips)
    if hasattr(config.algo.config, "recurrent"):
        config = with_learner(config, recurrent=RecurrentShape((4, 4, 4), 16, 16, 16, (32,), (32,), (16,)))
    groups = {name: replace(g, enable_noise=g.enable_noise and noise) for name, g in config.observation.groups.items()}
    return replace(config, observation=replace(config.observation, groups=groups))


def make_env(config):
    env = build_task(config, "cpu")
    env.reset_all()
    return env


def trainer_for(preset, folder, iterations, **settings):
    config = with_learner(small(preset), num_learning_iterations=iterations, **settings)
    return build_trainer(config, "cpu", folder)


def keep_randomization(*names):
    full, kept = experiments.fast_base.randomization, {"start_pose", *names}
    stages = ("setup_terms", "reset_terms", "step_terms")
    return replace(full, **{s: {n: term for n, term in getattr(full, s).items() if n in kept} for s in stages})


def everyone(env):
    return torch.ones(env.num_envs, dtype=torch.bool)


def tile_of(env, robot):
    return env.terrain.tiles[env.terrain.tile[robot]]


def qpos_of(env):
    return env.simulator.state_tensors()["qpos"].numpy()


def scatter(env, rng, height_m=(0.74, 0.8), joint_rad=0.2):
    """Put every robot in a random pose over the obstacle of one of the hardest tiles."""
    env.terrain.level.fill_(env.terrain.num_levels - 1)
    env.terrain.draw_tiles(everyone(env))
    count = env.num_envs
    x_m = START_LENGTH_M + rng.uniform(-0.2, 2.0, count)
    z_m = [tile_of(env, i).course.height_m(np.array(x)) + rng.uniform(*height_m) for i, x in enumerate(x_m)]
    turn = Rotation.from_euler("ZYX", rng.uniform(-1, 1, (count, 3)) * (np.pi, 0.15, 0.15))
    pose = np.column_stack([x_m, rng.uniform(-0.4, 0.4, count), z_m, quat_wxyz(turn)])
    joints = env.default_joint_pos_rad + torch.tensor(rng.normal(0, joint_rad, (count, 29))).float()
    env.simulator.place(everyone(env), torch.tensor(pose).float(), joints)
    env.simulator.forward_kinematics()


def with_tile(spec, env, robot):
    add_terrain(spec, tile_of(env, robot).boxes)
    return spec


def step(env, steps=1, actions=None):
    for _ in range(steps):
        result = env.step({"actions": torch.zeros(env.num_envs, 29) if actions is None else actions})
    return result


def crossings_by_shipped_teachers(env, name="lanes.pt"):
    """How many robots succeed in a first episode on level 1."""
    env.terrain.level.fill_(1)
    env.reset_all()
    return first_episodes(env, teachers.Teachers([teachers.SHIPPED_DIR / name], env).actions).sum()


class HostTraffic(TorchDispatchMode):
    """Notes the operations that would wait for a GPU or copy to it, and so break a CUDA graph."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        if any(name in str(function) for name in ("_local_scalar_dense", "nonzero", "masked_select", "lift_fresh")):
            self.found.append(str(function))
        return function(*arguments, **(options or {}))
