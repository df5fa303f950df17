import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import run
from training_support import HostTraffic, crossings_by_shipped_teachers, everyone, make_env, small, step

from rpl_sim2sim.course.sections import Site
from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.ops import files
from rpl_training.presets import experiments, omni, task
from rpl_training.presets.changes import (
    with_depth,
    with_learner,
    with_observation_params,
    with_params,
    with_terrain,
    with_tile_ranges,
)
from rpl_training.presets.observations import RIGS
from rpl_training.terms.curricula import RandomLevels
from rpl_training.terms.rewards import near_miss, planar_speed, uneven_load
from rpl_training.terrain.tiles import OBSTACLE_KINDS, START_LENGTH_M, StoneField
from rpl_training.workflows.evaluation.episodes import Sample
from rpl_training.workflows.pipeline import Run, build_trainer
from rpl_training.workflows.studies import arms, runner


def test_lanes_are_crossed_at_any_heading_within_the_command_ranges():
    env = make_env(small(omni.base, num_envs=600))
    command, lanes = env.command, ~env.terrain.is_open_ground & env.command.walking
    forward, leftward, _ = command.velocity[lanes].unbind(1)
    counts = np.histogram(torch.atan2(leftward, forward), bins=8, range=(-math.pi, math.pi))[0]
    assert counts.min() > 0.06 * lanes.sum() and 0.7 < leftward.abs().max() < 0.8
    along_m_s = forward * command.heading_rad[lanes].cos() - leftward * command.heading_rad[lanes].sin()
    assert along_m_s.min() > 0.27 and command.heading_error_rad.abs().max() < 0.21


def test_a_robot_keeps_its_angle_to_the_lane_and_changes_its_side():
    env = make_env(small(omni.base, num_envs=600))
    env.terrain.assign_kinds({"stones": 1.0})
    first, second = (env.reset_all() and env.command.heading_rad.sin() for _ in range(2))
    assert first.abs().numpy() == pytest.approx(second.abs().numpy(), abs=1e-5)
    lengthwise, sideways = first.abs() < 1e-5, first.abs() > 1 - 1e-6
    assert [lengthwise.float().mean(), sideways.float().mean()] == pytest.approx([0.45, 0.35], abs=0.06)
    assert (first * second < 0)[sideways].float().mean() == pytest.approx(0.5, abs=0.1)


def test_a_stone_field_is_a_grid():
    boxes = StoneField(count=2, size=0.3, gap=0.2, side_gap=0.1).boxes(Site(1.0, 0.0, 1.7, -1.0, True))
    centres_m = sorted(np.round([box.centre_m[:2] for box in boxes], 6).tolist())
    assert centres_m == [[x, y] for x in (1.35, 1.85) for y in (-0.6, -0.2, 0.2, 0.6)]


def test_overspeed_is_free_near_stones_in_any_direction():
    env = make_env(small(omni.base, num_envs=4))
    env.terrain.assign_kinds({"stones": 1.0})
    env.reset_all()
    sim = env.simulator
    sim.base_quat_wxyz[:], sim.base_position_m[:, 0] = torch.tensor([1.0, 0, 0, 0]), START_LENGTH_M
    sim.base_position_m[3, 0], env.command.velocity[:] = 0.5, torch.tensor([0.0, 0.5, 0.0])
    sim.base_velocity_w[:, :2] = torch.tensor([[0.0, 0.8], [0.0, 0.2], [0.3, 0.5], [0.0, 0.8]])
    assert planar_speed(env, 0.09, 0.35).tolist() == pytest.approx([1, 1 / math.e, 1 / math.e, 1 / math.e])
    with HostTraffic() as traffic:
        step(env)
    assert traffic.found == []


def test_standing_on_one_leg_or_at_an_edge_is_penalised(monkeypatch):
    env = make_env(small(omni.base, num_envs=3))
    env.command.walking[:] = torch.tensor([False, False, True])
    env.robots.foot_forces_w[..., 2] = torch.tensor([[200.0, 200.0], [100.0, 300.0], [0.0, 400.0]])
    assert uneven_load(env).tolist() == [0, 0.5, 0]
    offsets_m = torch.tensor(env.robots.foot_scan.offsets_m[:, 1])
    # Edges 0.02 m and 0.1 m to the left of each foot, the last with the feet in the air.
    env.robots.foot_scan.clearance_m[:] = (offsets_m > torch.tensor([0.02, 0.1, 0.02])[:, None, None]).float()
    monkeypatch.setattr(type(env.simulator), "foot_supported", ~env.command.walking[:, None])
    chances = [math.erfc(edge_m / 0.045 / math.sqrt(2)) / 2 for edge_m in (0.02, 0.1, math.inf)]
    assert (near_miss(env, 0.045, 0.3) / 2).tolist() == pytest.approx(chances, abs=0.01)


def test_the_student_meets_every_level_and_the_hard_ones_most():
    env = make_env(small(omni.base, num_envs=600, levels=4))
    RandomLevels(omni.student.curriculum.setup_terms["terrain_levels"], env).reset(everyone(env))
    shares = env.terrain.level.bincount() / env.num_envs
    assert shares.tolist() == pytest.approx(np.diff(np.linspace(0, 1, 5) ** 1.4), abs=0.05)


def test_the_learning_rate_settles_and_a_resumed_run_keeps_its_terrain(tmp_path):
    quick = with_learner(small(omni.base, levels=1), num_learning_iterations=100, rollout_steps=2)
    first = build_trainer(with_terrain(quick, terrain_config=task.ALL_TERRAIN), "cpu", tmp_path)
    first.save()
    trainer = build_trainer(quick, "cpu", tmp_path)
    trainer.load(tmp_path / files.CHECKPOINT_NAME)
    assert trainer.env.terrain.robots_of_kind == first.env.terrain.robots_of_kind
    trainer.config = replace(trainer.config, kl_range=(1e9, 1e9))
    for trainer.counters.iterations, rate in ((80, 2e-3), (90, 2e-4), (100, 2e-5)):
        trainer.iterate()
        assert trainer.optimisers["lower"].learning_rate.item() == pytest.approx(rate)


def test_the_shipped_teacher_crosses_middling_terrain_sideways():
    short = with_tile_ranges(omni.base, obstacle_length_m=(1.8, 1.8), second_obstacle_share=0.0)
    env = make_env(small(with_params(short, "command", "locomotion", crossing_pause_chance=0.0), num_envs=16, levels=3))
    env.terrain.assign_kinds(dict.fromkeys(OBSTACLE_KINDS, 1.0))
    env.command.fixed_facing_rad.copy_(torch.tensor([-1, 1] * 8) * math.pi / 2)
    assert crossings_by_shipped_teachers(env, "omni.pt") >= 15


def test_a_teacher_with_the_scans_of_0_2_opens_as_the_changelog_says(tmp_path):
    square = {"group": "height_map", "term": "height_scan", "points": (24, 24), "spacing_m": (0.075, 0.075)}
    released = small(with_observation_params(experiments.fast_base, **square))
    path = build_trainer(released, "cpu", tmp_path).finish()
    with pytest.raises(InputError, match="height_map"):
        teachers.Faculty([path], make_env(small()))
    env = make_env(small(omni.base, observation=released.observation))
    assert teachers.Faculty([path], env).actions().shape == (env.num_envs, 29)


@pytest.mark.parametrize(("cameras", "expected"), [(1, [1.0]), (4, [0.690, 0.690, 0.992, 0.0])])
def test_a_rig_goes_from_training_to_sim2sim(cameras, expected, tmp_path):
    preset = small(with_depth(omni.student, cameras=RIGS[cameras]), num_envs=8)
    preset = with_learner(preset, num_learning_iterations=1, rollout_frames=1)
    trainer = build_trainer(preset, "cpu", tmp_path / "student")
    with pytest.raises(InputError, match="needs the observation group 'footing'"):
        trainer.load_teacher([teachers.SHIPPED_DIR])
    trainer.learn()
    assert trainer.student.gate(torch.tensor([[0.0, 1.0]]))[0].tolist() == pytest.approx(expected, abs=1e-3)
    policy = tmp_path / "student" / "student.onnx"
    result = run("rpl_sim2sim", "score", "--policy", policy, "--direction", "left", "--trials", 1, "--json")
    assert json.loads(result.stdout)["failures"][0]["result"] == "fell"


def test_the_ablations_leave_out_what_they_name(tmp_path):
    study, found = arms.ablations(), {}
    for name, arm in study.arms.items():
        trainer = build_trainer(small(arm.family.student, levels=1), "cpu", tmp_path)
        env, (front, back) = trainer.env, trainer.student.gate(torch.tensor([[1.0, 0.0]]))[0]
        loaded = (
            env.state_tensors()["hands.drawn"].any() or env.simulator.body_mass_kg[:, env.robots.hands].max() > 0.01
        )
        found[name] = (bool(front != back), bool(trainer.cameras.renderer.hidden_columns.any()), bool(loaded))
    assert [name for name, parts in found.items() if not parts[0]] == ["no-gate", "no-gate-no-masks"]
    assert [name for name, parts in found.items() if not parts[1]] == ["no-masks", "no-gate-no-masks"]
    assert [name for name, parts in found.items() if not parts[2]] == ["no-forces"]
    env = make_env(small(study.tests["2.5 kg"].student))
    assert env.simulator.body_mass_kg[:, env.robots.hands].numpy() == pytest.approx(2.5, abs=0.01)


def test_a_study_resumes_and_keeps_its_budget(tmp_path, monkeypatch):
    whole = arms.cameras()
    assert len(whole.arms) == 8
    study = replace(whole, arms={name: whole.arms[name] for name in ("omnidirectional-experts", "omnidirectional-1")})
    job = (Run(tmp_path, "cpu", num_envs=8, iterations=1), runner.Minutes(), Sample(1, 2, 0))
    runner.run_study("cameras", replace(study, arms=dict(list(study.arms.items())[:1])), *job)
    monkeypatch.setattr("rpl_training.workflows.pipeline.train_experts", lambda *_: pytest.fail("trained again"))
    runner.run_study("cameras", study, *job)
    experts, student = json.loads((tmp_path / "cameras.json").read_text())["arms"].values()
    assert list(experts["tests"]["as trained"]["stones"]["directions"]) == ["forward", "backward", "left", "right"]
    assert (experts["steps"], student["steps"]) == (None, 8 * 25)
    assert student["training_loss"] > 0 and student["paper_levels"][-1] == 3.0 and (tmp_path / "cameras.png").exists()
    shutil.rmtree(tmp_path / "omnidirectional-experts")
    runner.run_study("cameras", study, *job)
    with pytest.raises(InputError, match="same budget"):
        runner.run_study("cameras", study, replace(job[0], iterations=2), *job[1:])


def test_a_study_with_shipped_teachers_trains_only_the_experts_that_it_lacks(tmp_path, monkeypatch):
    whole, tested = arms.ablations(), []
    study = arms.Study({name: whole.arms[name] for name in ("no-gate", "no-forces")}, {"as trained": None})
    scores = {kind: {"rate": 0.5, "interval": (0.4, 0.6), "paper_mean_level": 3.0} for kind in OBSTACLE_KINDS}
    monkeypatch.setattr(runner.episodes, "evaluate", lambda policy, *_: tested.append(policy) or {"terrains": scores})
    job = (Run(tmp_path, "cpu", num_envs=8, iterations=1), runner.Minutes(), Sample(1, 2, 0))
    runner.run_study("ablations", study, *job, shipped_teachers=True)
    sources = [files.read(policy)["experiment_config"]["training"]["teacher_checkpoint"] for policy in tested]
    assert sources == [str(teachers.SHIPPED_DIR), str(tmp_path / "unloaded-experts")]
    assert not (tmp_path / "loaded-experts").exists()
    with pytest.raises(InputError, match="same budget"):
        runner.run_study("ablations", study, *job)
