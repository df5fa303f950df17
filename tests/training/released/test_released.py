"""The files in this folder were written by release 0.4.1, at format version 1. They must keep opening whole."""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_support import ONE_SMALL_ITERATION, TINY, holosoma_train, rpl_train

from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import checkpoints, migration, teachers
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.cli import parsing
from rpl_training.motions import convert, library
from rpl_training.ops import files
from rpl_training.ops.joints import ARMS
from rpl_training.presets import PRESETS, records
from rpl_training.presets.derive import experiment_for
from rpl_training.workflows.evaluation import report

HERE = Path(__file__).parent
RUN = HERE / "run"
EXPERIMENTS = json.loads(lzma.decompress((HERE / "experiments.json.xz").read_bytes()))
"""What a checkpoint records of each preset's stages."""


def trainer_of(stage, folder):
    config = parsing.parse("rpl-train", ["all", "--preset", "fast-transformer", "--config", str(TINY)]).config
    return build_trainer(experiment_for(config, stage), "cpu", folder)


@pytest.mark.parametrize("stage", ["base", "student"])
def test_a_checkpoint_resumes_with_every_tensor(stage, tmp_path):
    stored = files.read(RUN / stage / "checkpoint.pt")
    trainer = trainer_of(stage, tmp_path)
    trainer.load(RUN / stage / "checkpoint.pt")
    state = trainer.env.state_tensors()
    state["servos.target"], state["servos.last_target"] = state.pop("servos.targets").unbind(1)
    state = {name: state[name] for name in stored["env"]["tensors"]}
    optimisers = {name: optimiser.state_tensors() for name, optimiser in trainer.optimisers.items()}
    torch.testing.assert_close(
        [state, trainer.networks.state_dict(), optimisers, torch.get_rng_state()],
        [stored["env"]["tensors"], stored["networks"], stored["optimisers"], stored["random"]["cpu"]],
        rtol=0,
        atol=0,
    )
    assert (stored["format_version"], trainer.counters.steps) == (1, {"base": 32, "student": 40}[stage])


def test_a_teacher_acts_as_its_checkpoint_does(tmp_path):
    trainer = trainer_of("base", tmp_path)
    trainer.load(RUN / "base" / "checkpoint.pt")
    seen = trainer.observations
    expected = torch.cat([agent.actor(seen) for agent in trainer.agents.values()], dim=1)
    actions = teachers.read(RUN / "base" / "teacher.pt", trainer.env)(seen)
    torch.testing.assert_close(actions, expected, atol=1e-4, rtol=0.01)


def test_a_students_checkpoint_exports_the_same_policy(tmp_path, rng):
    assert rpl_train("export", "--run", RUN, "--output", tmp_path / "new.onnx").returncode == 0
    old, new = Network(RUN / "student" / "student.onnx"), Network(tmp_path / "new.onnx")
    assert new.description == old.description
    for _ in range(10):
        inputs = {name: rng.uniform(-1, 1, shape[1:]) for name, shape in old.description.input_shapes.items()}
        np.testing.assert_allclose(new.run(inputs)["action"], old.run(inputs)["action"], atol=1e-6)


def test_a_student_of_another_rig_keeps_the_gate_that_it_was_trained_with():
    content = files.read(RUN / "student" / "checkpoint.pt")
    description = json.loads(content["description"])
    description["cameras"][1].update(yaw_deg=0.0, pitch_down_deg=90.0)
    student = checkpoints.student_of(migration.from_version_1({**content, "description": json.dumps(description)}))
    assert student.gate(torch.tensor([[-0.8, 0.0]])).tolist() == [[0, 0]]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_stage_of_every_preset_can_be_resumed(name):
    preset, stage = name.split("/")
    content = files.read(RUN / ("student" if stage == "student" else "base") / "checkpoint.pt")
    content["experiment_config"] = json.loads(json.dumps(EXPERIMENTS[name]))
    if stage == "student":
        content["student_shape"] = dict(EXPERIMENTS[name]["algo"]["config"]["student"])
    saved = migration.from_version_1(content)["experiment_config"]
    config = PRESETS.get(f"{preset}-transformer", PRESETS[preset])
    assert records.differences(saved, experiment_for(config, stage).to_serializable_dict(), stage) == []


def test_a_run_goes_on_with_its_minutes_and_follows_its_teachers(tmp_path):
    run = shutil.copytree(RUN, tmp_path / "run")
    common = ("--run", run, "--config", TINY)
    refused = rpl_train("expert", "stones", *common, "--iterations", 1, "--rewards.progress.weight", 5)
    assert "rewards.progress.weight was 3.0, and is now 5.0" in refused.stderr
    for command in (("expert", "stones"), ("student",)):
        output = rpl_train(*command, *common, "--iterations", 1).stdout
        assert "Resuming" in output and "is done" in output and "afresh" not in output

    output = rpl_train("expert", "stones", *common, "--iterations", 1, "--forks.num-learning-iterations", 2).stdout
    assert "stones is done: 64 steps" in output and "afresh" not in output
    assert checkpoints.read(run / "stones/checkpoint.pt")["experiment_config"]["algo"]["config"]["minutes"] == 0.1
    assert "student starts afresh" in rpl_train("student", *common, "--iterations", 1).stdout


def test_motions_and_evaluations_open():
    (clip,) = library.read(HERE / "motions.npz", convert.JOINTS[ARMS])
    assert (clip.name, clip.frame_rate_hz) == ("wave", 30)
    np.testing.assert_allclose(clip.angles_rad[:, 0], np.linspace(0, 0.1, 4), atol=1e-7)
    assert report.page(json.loads((HERE / "evaluation.json").read_text())).count("0% (0% to 49%)") == 4


def test_the_documented_plugin_trains_with_holosomas_launcher(plugin_folder):
    shutil.copy(HERE / "my_rpl.py", plugin_folder)
    assert rpl_train("terrain", "my_rpl:hurdle").returncode == 0

    def train(preset, *options):
        short = (*ONE_SMALL_ITERATION, "--algo.config.minutes", 10)
        result = holosoma_train("--import-file", "my_rpl.py", preset, *short, *options)
        assert "| hurdles" in result.stdout and result.returncode == 0, result.stdout + result.stderr

    train("exp:my-expert")
    (teacher,) = plugin_folder.rglob("teacher.pt")
    assert EventAccumulator(str(teacher.parent)).Reload().Scalars("reward/bouncing")[0].value < 0
    train("exp:my-student", "--training.teacher-checkpoint", teacher)
    (policy,) = plugin_folder.rglob("student.onnx")
    assert [camera.name for camera in Network(policy).description.cameras] == ["front", "back", "head"]
