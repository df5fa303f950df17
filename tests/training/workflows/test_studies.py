import json
import shutil
from dataclasses import replace

import pytest
import torch
from training_support import TINY, make_env, rpl_train, small

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.config import files as config_files
from rpl_training.config.terrain import OBSTACLE_KINDS
from rpl_training.ops import files
from rpl_training.presets import FAST
from rpl_training.presets.derive import experiment_for
from rpl_training.workflows.evaluation import Sample
from rpl_training.workflows.stages import Run
from rpl_training.workflows.studies import Study, runner, variants

SAMPLE = Sample(1, 2, 0)


def tiny(variant):
    changes = {**config_files.read(TINY).changes_to(variant.config), "physics.episode_s": 1.0}
    return replace(variant, config=variant.config.changed(changes))


def run_of(folder, iterations=1):
    limits = {f"{section}.num_learning_iterations": iterations for section in ("expert", "forks", "student")}
    return Run(folder, FAST.changed({"envs": 8, **limits}), "cpu")


def test_the_ablations_leave_out_what_they_name(tmp_path):
    study, found = variants.ablations(), {}
    for name, variant in study.variants.items():
        trainer = build_trainer(small(experiment_for(variant.config, "student"), levels=1), "cpu", tmp_path)
        env, (front, back) = trainer.env, trainer.student.gate(torch.tensor([[1.0, 0.0]]))[0]
        loaded = (
            env.state_tensors()["hands.drawn"].any() or env.simulator.body_mass_kg[:, env.robots.hands].max() > 0.01
        )
        found[name] = (bool(front > back), bool(trainer.cameras.renderer.hidden_columns.any()), bool(loaded))
    assert [name for name, parts in found.items() if not parts[0]] == ["no-gate", "no-gate-no-masks"]
    assert [name for name, parts in found.items() if not parts[1]] == ["no-masks", "no-gate-no-masks"]
    assert [name for name, parts in found.items() if not parts[2]] == ["no-forces"]
    env = make_env(small(experiment_for(study.tests["2.5 kg"], "student")))
    assert env.simulator.body_mass_kg[:, env.robots.hands].numpy() == pytest.approx(2.5, abs=0.01)


@pytest.mark.long
def test_a_study_resumes_and_keeps_its_budget(tmp_path, monkeypatch):
    whole = variants.cameras()
    assert len(whole.variants) == 8
    study = replace(
        whole, variants={name: tiny(whole.variants[name]) for name in ("omnidirectional-experts", "omnidirectional-1")}
    )
    job = (run_of(tmp_path), SAMPLE)
    runner.run_study("cameras", replace(study, variants=dict(list(study.variants.items())[:1])), *job)
    monkeypatch.setattr(runner, "stages_for", lambda *_: pytest.fail("trained again"))
    runner.run_study("cameras", study, *job)
    experts, student = json.loads((tmp_path / "cameras.json").read_text())["arms"].values()
    assert list(experts["tests"]["as trained"]["stones"]["directions"]) == ["forward", "backward", "left", "right"]
    assert (experts["steps"], student["steps"]) == (None, 8 * 5)
    assert student["training_loss"] > 0 and student["paper_levels"][-1] == 3.0 and (tmp_path / "cameras.png").exists()
    shutil.rmtree(tmp_path / "omnidirectional-experts")
    runner.run_study("cameras", study, *job)
    with pytest.raises(InputError, match="same budget"):
        runner.run_study("cameras", study, run_of(tmp_path, iterations=2), SAMPLE)


def test_a_study_with_shipped_teachers_trains_only_the_experts_that_it_lacks(tmp_path, monkeypatch):
    whole, tested = variants.ablations(), []
    study = Study({name: tiny(whole.variants[name]) for name in ("no-gate", "no-forces")}, {"as trained": None})
    scores = {kind: {"rate": 0.5, "interval": (0.4, 0.6), "paper_mean_level": 3.0} for kind in OBSTACLE_KINDS}
    monkeypatch.setattr(runner, "evaluate", lambda policy, *_: tested.append(policy) or {"terrains": scores})
    job = (run_of(tmp_path), SAMPLE)
    runner.run_study("ablations", study, *job, shipped_teachers=True)
    sources = [files.read(policy)["experiment_config"]["training"]["teacher_checkpoint"] for policy in tested]
    assert sources == [str(teachers.SHIPPED_DIR / "lanes.pt"), str(tmp_path / "unloaded-experts")]
    assert not (tmp_path / "loaded-experts").exists()
    with pytest.raises(InputError, match="same budget"):
        runner.run_study("ablations", study, *job)


def test_a_study_that_was_begun_in_minutes_goes_on_with_them(tmp_path, monkeypatch):
    sample = {"episodes": 1, "levels": 10, "seed": 0}
    minutes = {"base": 5.75, "fork": 0.1, "student": 2.0}
    budget = {"minutes": minutes, "iterations": None, "num_envs": 8, "seed": 1, "sample": sample}
    scores = {kind: {"rate": 0.5, "interval": (0.4, 0.6), "paper_mean_level": 3.0} for kind in OBSTACLE_KINDS}
    done = {"training_loss": 0.02, "steps": 9, "paper_levels": [], "tests": {"as trained": scores}}
    arms = dict.fromkeys(variants.cameras().variants, done)
    (tmp_path / "cameras.json").write_text(json.dumps({"format_version": 1, "budget": budget, "arms": arms}))
    assert rpl_train("study", "cameras", "--run", tmp_path, "--envs", 8).stdout.count("0.0200") == 8
    assert "same budget" in rpl_train("study", "cameras", "--run", tmp_path, "--envs", 8, "--student.steps", 9).stderr
