import math

import numpy as np
import pytest
import torch
from training_support import LANES_AT_ANY_HEADING, make_env, small

from rpl_training.terrain.tile import START_LENGTH_M


def test_commands_cover_their_ranges_and_never_turn_on_stones():
    env = make_env(small(num_envs=400))
    command, kinds = env.command, env.terrain.robots_of_kind
    env.simulator.base_position_m[:, 0] = START_LENGTH_M + 0.5
    env.route.follow(env.simulator.base_position_m)
    seen = []
    for _ in range(1000):
        command.step()
        seen.append(torch.cat([command.velocity, command.base_height_m[:, None], command.waist_rad], dim=1))
        assert not command.velocity[~command.walking].any()
    seen = torch.stack(seen)
    assert not seen[:, kinds["stones"], 2].any() and seen[:, kinds["stairs_up"], 2].any()
    roaming = seen[:, kinds["flat"]].flatten(0, 1)
    reached = torch.stack([roaming.amin(dim=0), roaming.amax(dim=0)], dim=1)
    torch.testing.assert_close(reached, torch.tensor(list(command.ranges.values())), atol=0.08, rtol=0)
    assert 0.3 < (seen[:, kinds["stones"], 0] < -0.3).float().mean() < 0.7


def test_lanes_are_crossed_at_any_heading_within_the_command_ranges():
    env = make_env(small(LANES_AT_ANY_HEADING, num_envs=600))
    command, lanes = env.command, ~env.terrain.is_open_ground & env.command.walking
    forward, leftward, _ = command.velocity[lanes].unbind(1)
    counts = np.histogram(torch.atan2(leftward, forward), bins=8, range=(-math.pi, math.pi))[0]
    assert counts.min() > 0.06 * lanes.sum() and 0.7 < leftward.abs().max() < 0.8
    along_m_s = forward * command.heading_rad[lanes].cos() - leftward * command.heading_rad[lanes].sin()
    assert along_m_s.min() > 0.27 and command.heading_error_rad.abs().max() < 0.21


def test_a_robot_keeps_its_angle_to_the_lane_and_changes_its_side():
    env = make_env(small(LANES_AT_ANY_HEADING, num_envs=600))
    env.terrain.assign_kinds({"stones": 1.0})
    first, second = (env.reset_all() and env.command.heading_rad.sin() for _ in range(2))
    assert first.abs().numpy() == pytest.approx(second.abs().numpy(), abs=1e-5)
    lengthwise, sideways = first.abs() < 1e-5, first.abs() > 1 - 1e-6
    assert [lengthwise.float().mean(), sideways.float().mean()] == pytest.approx([0.45, 0.35], abs=0.06)
    assert (first * second < 0)[sideways].float().mean() == pytest.approx(0.5, abs=0.1)
