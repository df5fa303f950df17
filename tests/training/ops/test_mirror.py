import numpy as np
import pytest
import torch
from training_support import everyone, make_env, scatter, small, tile_of

from rpl_training.ops import mirror
from rpl_training.ops.joints import ARMS
from rpl_training.presets import experiments
from rpl_training.terrain.scene import upload_tiles


@pytest.mark.parametrize("preset", [experiments.fast_base, experiments.omni_base], ids=["fast", "omni"])
def test_a_mirrored_world_gives_mirrored_observations_at_every_age_of_the_history(preset, rng):
    env = make_env(small(preset, noise=False))
    joints, flip_y = mirror.joints()(env), torch.tensor([1.0, -1, 1])
    state = env.state_tensors()
    # Odd robots become the mirror images of the even ones before them, tiles included.
    scatter(env, rng)
    env.terrain.tile[1::2] = env.terrain.tile[::2]
    tiles = [tile_of(env, robot).boxes for robot in range(env.num_envs)]
    tiles[1::2] = [
        [
            b._replace(centre_m=np.multiply(b.centre_m, (1, -1, 1)), quat_wxyz=np.multiply(b.quat_wxyz, (1, -1, 1, -1)))
            for b in boxes
        ]
        for boxes in tiles[::2]
    ]
    env.terrain.tile[:] = torch.arange(env.num_envs)
    env.simulator.scene.tiles = upload_tiles(tiles, "cpu")
    clips = env.arm_reference._clips_rad
    clips[2] = mirror.joints(ARMS)(env).apply(clips[1])
    state["arms.clip"][:] = torch.tensor([1, 2]).repeat(env.num_envs // 2)
    state["simulator.body_mass"][1::2, env.robots.hands] = state["simulator.body_mass"][::2, env.robots.hands.flip(0)]
    rules = {
        "simulator.qpos": lambda x: torch.cat(
            [x[:, :7] * torch.tensor([1, -1, 1, 1, -1, 1, -1]), joints.apply(x[:, 7:])], 1
        ),
        "simulator.qvel": lambda x: torch.cat([x[:, :3] * flip_y, -x[:, 3:6] * flip_y, joints.apply(x[:, 6:])], 1),
        "servos.action": joints.apply,
        "command.velocity": lambda x: x * torch.tensor([1, -1, -1]),
        "command.waist": lambda x: x * torch.tensor([-1, -1, 1]),
        "command.heading": torch.neg,
        "robots.phase_time": lambda x: x.flip(1),
        "hands.force": lambda x: x.flip(1) * flip_y,
    }
    if env.refusal:
        rules["refusal.asked_heading"] = torch.neg
    unchanged = ("command.walking", "command.base_height", "arms.frame", "simulator.friction", "servos.delay")
    for name in ("route.here", "command.straying", "terrain.kind"):
        state[name].zero_()
    for _ in range(5):
        for name, rule in rules.items():
            state[name] += 0.03 * torch.randn_like(state[name])
            state["simulator.qpos"][:, 3:7] /= state["simulator.qpos"][:, 3:7].norm(dim=1, keepdim=True)
            state[name][1::2] = rule(state[name][::2])
        for name in unchanged:
            state[name][1::2] = state[name][::2]
        env._sense()
        env.observation_manager.update(starting=~everyone(env))
    for group, values in env.obs_buf_dict.items():
        mirrored = env.observation_manager.mirror(group).apply(values[::2])
        # The G1 is symmetric to a tenth of a millimetre, which can carry a scan point over an edge.
        assert ((mirrored - values[1::2]).abs() > 2e-3).sum() <= (group == "footing"), group
        assert not torch.allclose(values[::2], values[1::2], atol=0.01)
