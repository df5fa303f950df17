import pytest
import torch
from training_support import LANES, everyone, make_env, small

from rpl_training.presets import experiments
from rpl_training.presets.changes import with_params


@pytest.mark.parametrize(
    ("preset", "longest_s", "longest_steps"),
    [(LANES, 0.02, 2), (LANES, 0.07, 7), (experiments.parity_stones, 0.045, 9)],
    ids=["default", "three and a half control steps", "200 Hz"],
)
def test_an_action_reaches_the_servos_after_its_whole_delay(preset, longest_s, longest_steps):
    config = small(preset, num_envs=150, levels=1, tiles_per_cell=1)
    env = make_env(with_params(config, "randomization", "action_delay", longest_s=longest_s))
    servos = env.servos
    assert servos.delay_substeps.unique().tolist() == list(range(longest_steps + 1))

    def knee_targets_rad(action):
        """[physics step, robot], over five control steps."""
        arrived = []
        for _ in range(5):
            servos.process_actions(torch.full((150, 29), action))
            for substep in range(round(env.dt / env.sim_dt)):
                servos.apply_actions(substep)
                arrived.append(env.simulator.joint_target_rad[:, 3] - env.default_joint_pos_rad[3])
        return torch.stack(arrived)

    targets_rad = knee_targets_rad(1.0)
    has_arrived = torch.arange(len(targets_rad))[:, None] >= servos.delay_substeps
    torch.testing.assert_close(targets_rad, 0.25 * has_arrived)
    servos.reset(everyone(env))
    assert not knee_targets_rad(0.0).any()
