import pytest
import torch
from holosoma.config_types.reward import RewardManagerCfg, RewardTermCfg
from training_support import make_env, small, step

from rpl_sim2sim.errors import InputError


def test_rewards_go_to_the_actor_that_they_are_tagged_with():
    def env_with(*tags):
        term = RewardTermCfg("rpl_training.terms.rewards:action_rate", {"part": "upper"}, -0.5, list(tags))
        return make_env(small(reward=RewardManagerCfg({"only": term})))

    # Fourteen arm actions change by 2, for 0.02 s, and the penalty ramp starts at a fifth.
    paid = step(env_with("upper", "penalty"), actions=torch.full((10, 29), 2.0))[1]
    torch.testing.assert_close(paid, torch.tensor([[0.0, -0.5 * 14 * 4 * 0.02 * 0.2]] * 10))
    with pytest.raises(InputError, match="'only' needs a tag"):
        env_with("penalty")
