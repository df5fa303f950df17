import math

import pytest
import torch
from training_support import everyone, make_env, small

from rpl_sim2sim.course import Flat, Wall
from rpl_sim2sim.policy.obstruction import DISTANCES, NEAREST_M, OUTPUT_SHAPE, SPACING_M
from rpl_training.presets import experiments
from rpl_training.presets.changes import with_params, with_terrain, with_tile_ranges
from rpl_training.terms import rewards
from rpl_training.terrain.tile import START_LENGTH_M


def wall(difficulty, length_m, rng):
    return Wall()


def flat(difficulty, length_m, rng):
    return Flat(3.0)


def walking_up_to(section, before_m, **locomotion):
    """Robots that are told to walk forwards at 0.8 m/s, at these distances from the section."""
    config = small(experiments.fast_base, num_envs=len(before_m), levels=1, tiles_per_cell=1)
    config = with_terrain(config, terrain_config={"own": 1}, num_cols=1, obstacles={"own": f"{__name__}:{section}"})
    config = with_tile_ranges(config, variety_share=0.0, second_obstacle_share=0.0)
    config = with_params(config, "command", "refusal", stop_m=(0.5, 0.5), sight_m=(2.0, 2.0))
    steady = {"crossing_speed_m_s": (0.8, 0.8), "hurry_chance": 0.0, "standing_start_chance": 0.0}
    straight = {"crosses_at_any_heading": False, "crosses_backwards": False, "crossing_heading_offset_rad": 0.0}
    env = make_env(with_params(config, "command", "locomotion", **steady, **straight, **locomotion))
    pose = torch.tensor([[START_LENGTH_M - distance_m, 0, 0.75, 1, 0, 0, 0] for distance_m in before_m])
    env.simulator.place(everyone(env), pose, env.default_joint_pos_rad.expand(len(pose), -1))
    env.route.follow(pose[:, :3])
    env.command.step()
    env._sense()
    return env


def test_a_stray_is_slowed_and_then_stands_before_a_wall_and_gains_nothing_by_it():
    env = walking_up_to("wall", [2.0, 0.74, 0.5])
    env.command.straying.fill_(True)
    env.command._roaming_velocity_m_s.copy_(torch.tensor([0.8, 0.0]))
    env.command.step()
    assert env.command.velocity[:, 0].tolist() == pytest.approx([0.8, 0.5, 0.0], abs=0.05)
    assert env.command.walking.tolist() == [True, True, False]
    assert rewards.being_refused(env, walking_share=0.4).tolist() == pytest.approx([0, 0.15, 1], abs=0.03)


def test_an_expert_on_its_route_is_never_refused_but_a_student_goes_by_its_own_judgement():
    env = walking_up_to("flat", [1.0, 1.0])
    env.refusal.judgement.fill_(5.0)
    env.refusal.goes_by_judgement[1] = True
    env.command.step()
    assert env.command.velocity[:, 0].tolist() == pytest.approx([0.8, 0.0])


def test_a_lesson_is_met_by_the_logits_that_deployment_reads_as_its_distance():
    env = walking_up_to("wall", [0.7])
    env.refusal.draw_lesson()
    asked = env.refusal.lesson[:, :1].expand(-1, 4, -1)
    assert asked[0, 0].tolist() == pytest.approx([0.0, 0.72, 0.0], abs=0.03)

    def error_of(said_m):
        logits = torch.full((1, *OUTPUT_SHAPE), -9.0)
        logits[..., :DISTANCES] *= torch.sign(said_m - NEAREST_M - SPACING_M * torch.arange(DISTANCES))
        logits[..., DISTANCES] = 9.0
        return env.refusal.error(logits, asked)

    assert error_of(0.7) < 0.001 and min(error_of(0.6), error_of(0.8)) > 0.5


def test_a_stray_that_turns_round_does_so_on_the_spot_and_then_walks_back():
    env = walking_up_to("flat", [1.0] * 16, stray_chance=1.0, turn_round_share=1.0, crossing_pause_chance=0.0)
    command = env.command
    command._time_left_s.zero_()
    command.step()
    assert command.straying.all() and not command.velocity[:, :2].any()
    assert set(command.velocity[:, 2].tolist()) == {-1.0, 1.0}

    facing_back = torch.tensor([START_LENGTH_M - 1, 0, 0.75, 0, 0, 0, 1]).expand(16, -1)
    env.simulator.place(everyone(env), facing_back, env.default_joint_pos_rad.expand(16, -1))
    env._sense()
    env.refusal.goes_by_judgement.fill_(True)
    env.refusal.judgement.fill_(-5.0)
    for _ in range(round(6 / env.dt)):
        command.step()
    assert command.velocity[:, 0].tolist() == pytest.approx([0.8] * 16)
    assert command.heading_rad.abs().tolist() == pytest.approx([math.pi] * 16, abs=0.2)

    command.reset(everyone(env))
    command.step()
    assert command.velocity[:, 0].tolist() == pytest.approx([0.8] * 16)
