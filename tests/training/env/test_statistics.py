import pytest
import torch
from training_support import step


def test_the_mean_return_and_length_are_those_of_the_episodes_that_ended(env):
    env.statistics.take()
    running = torch.zeros(env.num_envs, 3)
    finished = []
    while len(finished) < 3:
        _, rewards, ended, _ = step(env, actions=torch.full((env.num_envs, 29), 3.0))
        running += torch.cat([torch.ones(env.num_envs, 1), rewards], dim=1)
        finished += running[ended].unbind()
        running[ended] = 0
    tally = env.statistics.take()
    expected = torch.stack(finished).mean(dim=0).tolist()
    assert [tally.mean_episode_steps, *tally.mean_returns] == pytest.approx(expected, rel=1e-4)
