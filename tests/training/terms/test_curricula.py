import numpy as np
import pytest
import torch
from training_support import everyone, make_env, small

from rpl_training.presets import experiments


def test_levels_follow_success():
    env = make_env(small(num_envs=8, levels=4))
    env.terrain.level[:] = torch.tensor([0, 0, 2, 2, 3, 3, 3, 2])
    env.succeeded[:] = torch.tensor([1, 0, 1, 0, 0, 1, 1, 1]).bool()
    env.curriculum_manager.reset(torch.tensor([1, 1, 1, 1, 1, 1, 1, 0]).bool())
    levels = env.terrain.level.tolist()
    assert levels[:5] == [1, 0, 3, 1, 2] and levels[7] == 2
    assert set(levels[5:7]) <= {1, 2, 3}


def test_the_hand_force_grows_for_robots_that_cope(env):
    env.episode_length_buf[:] = torch.tensor([300, 50] * 5)
    env.curriculum_manager.reset(everyone(env))
    torch.testing.assert_close(env.hand_forces.scale, torch.tensor([0.15, 0.05] * 5))


def test_the_student_meets_every_level_and_the_hard_ones_most():
    env = make_env(small(num_envs=600, levels=4, curriculum=experiments.omni_student.curriculum))
    env.curriculum_manager.reset(everyone(env))
    shares = env.terrain.level.bincount() / env.num_envs
    assert shares.tolist() == pytest.approx(np.diff(np.linspace(0, 1, 5) ** 1.4), abs=0.05)
