import math

import numpy as np
import pytest
import torch
from training_support import everyone, keep_randomization, make_env, qpos_of, small, step

from rpl_training.presets import task

RANDOMIZATIONS = [
    name
    for stage in (task.randomization.setup_terms, task.randomization.reset_terms, task.randomization.step_terms)
    for name in stage
    if name != "start_pose"
]


def spread_of_twins(env):
    """How far apart robots end that start alike and do the same."""
    env.terrain.assign_kinds({"flat": 1.0})
    env.reset_all()
    state = env.state_tensors()
    for name in ("arms.clip", "hands.scale", "hands.wanted", "terrain.tile", "command.goal_waist", "command.waist"):
        state[name].zero_()
    state["servos.target"][:] = env.default_joint_pos_rad
    pose = torch.tensor([-5.0, 0, 0.76, 1, 0, 0, 0]).repeat(env.num_envs, 1)
    env.simulator.place(everyone(env), pose, env.default_joint_pos_rad.repeat(env.num_envs, 1))
    env.simulator.forward_kinematics()
    env.simulator.push(torch.tensor([0.3, 0.3]))
    for tick in range(20):
        step(env, actions=math.sin(tick / 2) * torch.linspace(-1, 1, 29).repeat(env.num_envs, 1))
        assert not env.reset_buf.any()
    return np.ptp(qpos_of(env), axis=0).max()


@pytest.mark.parametrize("name", [None, *RANDOMIZATIONS])
def test_each_randomisation_changes_the_physics(name):
    spread = spread_of_twins(make_env(small(num_envs=20, levels=1, randomization=keep_randomization(name))))
    assert spread < 1e-4 if name is None else spread > 2e-3, spread
