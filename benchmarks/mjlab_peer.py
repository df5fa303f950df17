"""mjlab's stock PPO on its rough-terrain G1: `ROBOTS`. It runs in an environment of its own, with mjlab 1.6.1."""

from __future__ import annotations

import sys
from dataclasses import asdict

import mjlab.tasks  # noqa: F401  (registers the tasks)
import torch
from mjlab.envs import ManagerBasedRlEnv
from mjlab.rl import MjlabOnPolicyRunner, RslRlVecEnvWrapper
from mjlab.tasks import registry
from mjlab.utils.torch import configure_torch_backends

from benchmarks import turns

TASK = "Mjlab-Velocity-Rough-Unitree-G1"


def main(robots: int) -> None:
    configure_torch_backends()
    device = "cuda:0" if torch.cuda.is_available() else "cpu"
    task, learner = registry.load_env_cfg(TASK), registry.load_rl_cfg(TASK)
    task.scene.num_envs, learner.logger = robots, "tensorboard"
    runner = MjlabOnPolicyRunner(RslRlVecEnvWrapper(ManagerBasedRlEnv(task, device)), asdict(learner), None, device)
    runner.learn(1, init_at_random_ep_len=True)
    turns.await_turn()
    iteration_s = turns.median_s(lambda: runner.learn(1), repeats=3)
    turns.report(iteration_s=iteration_s, steps_per_s=learner.num_steps_per_env * robots / iteration_s)


if __name__ == "__main__":
    main(int(sys.argv[1]))
