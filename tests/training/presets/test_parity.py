"""What the parity presets do, against the authors' numbers."""

import math

import numpy as np
import pytest
import torch
from training_support import FULL_SIZE, everyone, make_env, small

from rpl_training.algorithms.trainer import build_trainer
from rpl_training.ops.joints import ARMS
from rpl_training.presets import experiments
from rpl_training.presets.changes import with_learner
from rpl_training.terrain.tile import START_LENGTH_M


@pytest.fixture(scope="module")
def crowd():
    return make_env(small(experiments.parity_student, num_envs=200, levels=10, **FULL_SIZE))


def span(values):
    return min(values), max(values)


@pytest.mark.xdist_group("crowd")
def test_the_terrain_has_the_mix_and_the_ranges(crowd):
    terrain = crowd.terrain
    shares = {kind: (robots.stop - robots.start) / 200 for kind, robots in terrain.robots_of_kind.items()}
    assert shares == {"slopes": 0.2, "stairs_up": 0.25, "stairs_down": 0.25, "stones": 0.3}
    slopes, stairs, stones = (
        [tile.course.sections[1] for tile in terrain.tiles if tile.course.sections[1].kind == kind]
        for kind in ("slope", "stairs", "stones")
    )
    assert span([abs(math.tan(math.radians(s.angle))) for s in slopes]) == pytest.approx((0, 0.7), abs=0.01)
    assert span([s.tread for s in stairs]) == pytest.approx((0.30, 0.35), abs=0.002)
    assert span([s.size for s in stones]) == pytest.approx((0.25, 0.40), abs=0.01)
    assert span([s.gap for s in stones]) == pytest.approx((0.05, 0.70), abs=0.01)
    floors_m = [tile.boxes[-1].centre_m[2] + 0.5 for tile in terrain.tiles if tile.course.sections[1] in stones[-90:]]
    assert span(floors_m) == pytest.approx((-2.5, -0.4), abs=0.15)


@pytest.mark.xdist_group("crowd")
def test_commands_and_forces_are_redrawn_together_every_10_s(crowd):
    env, command, drawn_n = crowd, crowd.command, crowd.state_tensors()["hands.drawn"]
    env.reset_all()
    env.simulator.base_position_m[:, 0] = START_LENGTH_M + 0.3
    env.route.follow(env.simulator.base_position_m)
    seen, forces_n, changed_s = [], [], []
    for tick in range(2600):
        before_n = drawn_n.clone()
        env.command_manager.step()
        assert not (drawn_n != before_n).flatten(1).any(dim=1)[~command.redrawn].any()
        changed_s += [tick * env.dt] * bool(command.redrawn.any())
        if tick % 500 == 250:
            seen.append(
                torch.column_stack([command.velocity, command.walking, command.base_height_m, command.waist_rad])
            )
            forces_n.append(drawn_n.clone())
    assert np.diff(changed_s) == pytest.approx([10.0] * 4, abs=0.03)
    seen, forces_n = torch.stack(seen), torch.stack(forces_n)
    forward, leftward, yaw_rate, walking, height_m, waist_yaw, waist_roll, _ = seen.unbind(2)
    assert not leftward.any() and not waist_roll.any() and not yaw_rate[:, env.terrain.robots_of_kind["stones"]].any()
    assert span(forward.flatten()) == pytest.approx((-1, 1), abs=0.03) and forward[forward != 0].abs().min() >= 0.2
    assert 1 - walking[0].mean() == pytest.approx(0.3, abs=0.08)
    assert span(height_m.flatten()) == pytest.approx((0.45, 0.75), abs=0.01) and (height_m[walking > 0] == 0.75).all()
    assert span(waist_yaw.flatten()) == pytest.approx((-1, 1), abs=0.05)
    assert not forces_n[..., :2].any() and span(forces_n[..., 2].flatten()) == pytest.approx((-100, 5), abs=0.5)
    assert (forces_n[..., 2] == 0).float().mean() == pytest.approx(0.25, abs=0.03)


def test_experts_meet_lighter_forces_that_grow_in_steps():
    env = make_env(small(experiments.parity_stones, num_envs=200))
    assert span(env.state_tensors()["hands.drawn"][..., 2].flatten()) == pytest.approx((-60, 5), abs=1)
    env.episode_length_buf[:] = torch.tensor([250, 100]).repeat(100)
    env.curriculum_manager.reset(everyone(env))
    assert env.hand_forces.scale[:2].tolist() == pytest.approx([0.15, 0.05])


def test_a_robot_that_was_told_to_stand_keeps_its_level():
    env = make_env(small(experiments.parity_stairs, num_envs=3, levels=5))
    env.terrain.level.fill_(2)
    env.time_out_buf[:], env.command.lag_m[:] = torch.tensor([True, True, False]), torch.tensor([0.2, 2.5, 0.2])
    env.curriculum_manager.reset(everyone(env))
    assert env.terrain.level.tolist() == [2, 1, 1]


@pytest.mark.xdist_group("crowd")
def test_resets_put_the_arms_on_the_motion_and_freeze_some(crowd):
    crowd.reset_all()
    before_rad = crowd.arm_reference.angles_rad
    assert (crowd.simulator.dof_pos[:, ARMS] - before_rad).abs().max() < 0.2 < before_rad.std(dim=0).max()
    for _ in range(20):
        crowd.arm_reference.step()
    assert (crowd.arm_reference.angles_rad == before_rad).all(dim=1).float().mean() == pytest.approx(0.3, abs=0.08)


@pytest.mark.xdist_group("crowd")
def test_masks_spare_the_stones_and_cameras_are_off_by_their_ranges(crowd, monkeypatch):
    sensor, masks = crowd.observation_manager.sensors["depth"], []
    renderer = sensor.renderer
    monkeypatch.setattr(renderer, "network_input", lambda: torch.zeros(200, 2, 27, 48))
    for _ in range(30):
        sensor.refresh()
        masks.append(renderer.hidden_columns.clone())
    masks, stones = torch.stack(masks), crowd.terrain.robots_of_kind["stones"]
    kinds, counts = masks[:, : stones.start].flatten(0, 1).unique(dim=0, return_counts=True)
    assert not masks[:, stones].any() and kinds.tolist() == [[0, 0], [60, 20], [90, 50]]
    assert (counts / counts.sum()).tolist() == pytest.approx([0.1, 0.45, 0.45], abs=0.03)
    assert renderer.noise_share.unique().tolist() == pytest.approx([0.1])
    assert renderer.dropout_chance.unique().tolist() == pytest.approx([0.05])
    assert (renderer.mounts[:, 0, :3] - torch.tensor([0.135, 0.06, 0.02])).abs().max() == pytest.approx(
        0.025, abs=0.001
    )
    fov_deg = 2 * torch.atan(120 / renderer.focal_length_px).rad2deg()
    assert span(fov_deg.flatten()) == pytest.approx((101.41 - 5, 101.41 + 5), abs=0.2)


def test_the_student_has_the_authors_shape_and_schedule(tmp_path):
    trainer = build_trainer(small(experiments.parity_student, num_envs=4), "cpu", tmp_path)
    student, steps, rates = trainer.student, [], []
    assert student.tokenisers(trainer.cameras().float()).shape == (4, 32, 2, 18)
    assert [layer.weight.shape for layer in student.lower.hidden[::2]] == [
        (512, 64),
        (256, 512),
        (256, 256),
        (128, 256),
    ]
    trainer._collecting, trainer._update = list, lambda: steps.append(1)
    for trainer.counters.iterations in (0, 99, 5000, 10_000, 19_999):
        trainer.counters.steps = trainer.counters.iterations * 25 * 8192
        trainer.iterate()
        rates.append(trainer.optimisers["student"].learning_rate.item())
    assert len(steps) == 5 * 5 * 4 and not trainer._teacher_drives.any() and trainer.share_done < 1
    assert rates == pytest.approx([1.1e-5, 1e-3, 5e-4, 1e-6, 1e-6], rel=0.01)


def test_an_expert_makes_20_updates_of_each_actor_and_sees_no_forces(tmp_path):
    trainer = build_trainer(
        with_learner(small(experiments.parity_slopes, num_envs=4), rollout_steps=4), "cpu", tmp_path
    )
    trainer.iterate()
    for part, groups in (("lower", ["proprioception", "height_map"]), ("upper", ["proprioception"])):
        assert trainer.optimisers[part].state_tensors()["raw_log_std.step"] == 20
        assert list(trainer.agents[part].actor.group_sizes) == groups
        assert trainer.agents[part].critic.group_sizes["state"] == 5 * 124
