import torch
from training_support import step


def test_arriving_is_a_time_out_and_a_pit_is_a_fall(env):
    arriving, falling = env.num_envs - 1, env.num_envs - 2
    env.simulator.base_position_m[arriving, 0] = env.terrain.goal_m[arriving] + 0.1
    env.simulator.base_position_m[arriving, 2] = 3.0
    env.simulator.base_position_m[falling, 1:] = torch.tensor([0.8, 0.55])
    env.terrain.tile[falling] = next(i for i, tile in enumerate(env.terrain.tiles) if tile.course.width < 1.0)
    env.simulator.forward_kinematics()
    _, _, ended, extras = step(env)
    assert ended.nonzero().flatten().tolist() == [falling, arriving]
    assert extras["time_outs"].nonzero().flatten().tolist() == env.succeeded.nonzero().flatten().tolist() == [arriving]
