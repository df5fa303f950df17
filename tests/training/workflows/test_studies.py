import json
import shutil
from dataclasses import replace

import pytest
import torch
from training_support import make_env, small

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.ops import files
from rpl_training.terrain.tiles import OBSTACLE_KINDS
from rpl_training.workflows.evaluation.episodes import Sample
from rpl_training.workflows.pipeline import Run, build_trainer
from rpl_training.workflows.studies import arms, runner


def test_the_ablations_leave_out_what_they_name(tmp_path):
    study, found = arms.ablations(), {}
    for name, arm in study.arms.items():
        trainer = build_trainer(small(arm.family.student, levels=1), "cpu", tmp_path)
        env, (front, back) = trainer.env, trainer.student.gate(torch.tensor([[1.0, 0.0]]))[0]
        loaded = (
            env.state_tensors()["hands.drawn"].any() or env.simulator.body_mass_kg[:, env.robots.hands].max() > 0.01
        )
        found[name] = (bool(front > back), bool(trainer.cameras.renderer.hidden_columns.any()), bool(loaded))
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
