import math

import torch
from training_support import HostTraffic, make_env, small, step

from rpl_training.presets import experiments


def test_a_robot_that_goes_nan_is_reset_and_counted(env):
    step(env, 3)
    env.simulator.dof_vel[2, 4] = math.nan
    observations, paid, ended, extras = step(env)
    assert ended.nonzero().tolist() == [[2]] and not extras["time_outs"][2]
    for _ in range(3):
        assert all(tensor.isfinite().all() for tensor in (paid, *observations.values(), *env.state_tensors().values()))
        step(env)
    assert env.statistics.take().diverged == 1
    assert env.reward_manager.term_totals.isfinite().all()


def test_the_step_can_be_captured(seeing_env):
    addresses = {name: tensor.data_ptr() for name, tensor in seeing_env.state_tensors().items()}
    with HostTraffic() as traffic:
        step(seeing_env, 5)
    assert traffic.found == []
    assert addresses == {name: tensor.data_ptr() for name, tensor in seeing_env.state_tensors().items()}


def test_the_traced_step_equals_the_eager_one():
    ends = []
    for traced in (False, True):
        env = make_env(small())
        for name in ("_before_physics", "_after_physics", "_after_reset") * traced:
            setattr(env, name, torch.compile(getattr(env, name), fullgraph=True, backend="aot_eager"))
        env.simulator.dof_vel[0, 0] = math.nan
        step(env, 4, actions=torch.ones(env.num_envs, 29))
        ends.append({**env.state_tensors(), "rewards": env.rew_buf})
    torch.testing.assert_close(*ends)


def test_the_step_can_be_traced_and_captured():
    env = make_env(small(experiments.parity_stairs, num_envs=4))
    with HostTraffic() as traffic:
        step(env, 2)
    env._after_physics = torch.compile(env._after_physics, fullgraph=True, backend="eager")
    assert traffic.found == [] and step(env)[1].isfinite().all()
