from dataclasses import replace

import pytest
import torch
from holosoma.config_types.reward import RewardManagerCfg
from training_support import LANES_AT_ANY_HEADING, small, trainer_for

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms.actor_critic import estimate_advantages
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.ops import files
from rpl_training.presets import experiments
from rpl_training.presets.changes import with_learner, with_params


def test_advantages_by_hand():
    rewards, values = torch.ones(3, 3), torch.tensor([2.0, 4.0, 6.0, 8.0])[:, None].repeat(1, 3)
    ended, cut_off = torch.zeros(2, 3, 3, dtype=torch.bool)
    ended[1, 1:] = cut_off[1, 2] = True
    advantages = estimate_advantages(rewards, values, ended, cut_off, discount=0.5, lam=0.5)
    # Robot 0 goes on, robot 1 falls at the second step, and robot 2 times out there.
    assert advantages.T.tolist() == [[0.9375, -0.25, -1.0], [0.25, -3.0, -1.0], [0.75, -1.0, -1.0]]


def test_each_actor_learns_from_its_own_reward(tmp_path):
    """The lower body is paid for raising its first action, and the upper body for lowering its first."""
    trainer = trainer_for(experiments.fast_base, tmp_path, 1, rollout_steps=12, minibatches=2)
    env = trainer.env
    env._replay_step = lambda: env.rew_buf.copy_(0.01 * env.actions[:, [0, 15]] * torch.tensor([1.0, -1.0]))
    env.reset_buf.fill_(True)
    env.time_out_buf.fill_(True)
    for _ in range(15):
        trainer.iterate()
    lower, upper = (agent.actor(env.obs_buf_dict)[:, 0].mean() for agent in trainer.agents.values())
    assert lower > 0.1 and upper < -0.02


def test_an_expert_is_not_trained_without_rewards(tmp_path):
    with pytest.raises(InputError, match="this preset has none"):
        build_trainer(small(levels=1, reward=RewardManagerCfg({})), "cpu", tmp_path)


def test_the_learning_rate_settles_and_a_resumed_fork_keeps_its_terrain(tmp_path):
    quick = with_learner(small(LANES_AT_ANY_HEADING, levels=1), num_learning_iterations=100, rollout_steps=2)
    first = build_trainer(quick, "cpu", tmp_path)
    first.env.terrain.assign_kinds({"flat": 0.5, "slopes": 0.5})
    first.save()
    trainer = build_trainer(quick, "cpu", tmp_path)
    trainer.load(tmp_path / files.CHECKPOINT_NAME)
    assert trainer.env.terrain.robots_of_kind == first.env.terrain.robots_of_kind
    trainer.config = replace(trainer.config, kl_range=(1e9, 1e9))
    for trainer.counters.iterations, rate in ((80, 2e-3), (90, 2e-4), (100, 2e-5)):
        trainer.iterate()
        assert trainer.optimisers["lower"].learning_rate.item() == pytest.approx(rate)


@pytest.mark.parametrize("robots", [8, 16])
def test_schedules_count_steps_however_many_robots_take_them(robots, tmp_path):
    expert = with_learner(
        small(num_envs=robots, levels=1), steps=96, rollout_steps=2, entropy_annealing_steps=(32, 160)
    )
    trainer = build_trainer(with_params(expert, "curriculum", "penalty_ramp", duration_steps=192), "cpu", tmp_path)
    trainer.learn()
    assert (trainer.counters.steps, trainer.counters.iterations) == (96, 48 // robots)
    # Half of the ramp from 0.2 to 1, and of the annealing from 0.006 to 0.002.
    assert trainer.env.reward_manager.penalty_scale.item() == pytest.approx(0.6)
    trainer.iterate()
    assert trainer._entropy_weight["lower"].item() == pytest.approx(0.004)
