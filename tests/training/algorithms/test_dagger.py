import copy
import json
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from support import run
from training_support import RECURRENT_ON_LANES, TRANSFORMER, small, trainer_for

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import checkpoints, teachers
from rpl_training.algorithms.dagger import Rollout
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.config.learners import StudentShape
from rpl_training.networks.gate import VelocityGate
from rpl_training.presets import FAST, experiments
from rpl_training.presets.changes import with_depth, with_learner
from rpl_training.presets.observations import RIGS
from rpl_training.workflows.evaluation import episodes


@pytest.fixture(scope="module", params=["recurrent", "transformer"])
def trained_student(request, tmp_path_factory, teacher_file):
    preset = experiments.fast_student if request.param == "recurrent" else TRANSFORMER
    trainer = trainer_for(preset, tmp_path_factory.mktemp("student"), 6, minibatches=5, rollout_frames=3)
    if preset is not TRANSFORMER:
        teacher_file = trainer_for(experiments.fast_base, tmp_path_factory.mktemp("expert"), 1).finish()
    trainer.load_teacher([teacher_file])
    trainer.learn()
    return trainer


def test_each_terrain_is_labelled_by_its_teacher(tmp_path):
    trainer = trainer_for(RECURRENT_ON_LANES, tmp_path, 1)
    for number, kind in enumerate(("slopes", "stairs_up", "stairs_down", "stones")):
        trainer.teachers.of_kind[kind] = lambda seen, number=number: torch.full(
            (len(seen["footing"]), 29), float(number)
        )
    with torch.no_grad():
        trainer._choose_actions()
    assert trainer._label[:, 0].tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 3, 3]


def test_beside_the_simulation_each_rollout_is_learnt_from_whole_and_once(tmp_path):
    """Without a GPU, the stream is a stand-in."""
    trainer = trainer_for(RECURRENT_ON_LANES, tmp_path, 2, minibatches=2, rollout_frames=1)
    trainer._side_stream = SimpleNamespace(running=iter, join=lambda: None)
    trainer._studied = Rollout(*map(torch.clone, trainer._collected))
    seen = []
    trainer._update = lambda: seen.append((trainer.env.step_count, trainer._studied.labels.clone()))
    trainer.iterate()
    second_labels = trainer._collected.labels.clone()
    trainer.iterate()
    assert [step for step, _ in seen] == [5, 6, 10, 11]
    assert [torch.equal(labels, second_labels) for _, labels in seen] == [False, False, True, True]


def test_the_gate_has_the_released_policys_values():
    commands = torch.tensor([[0.0, 0.0], [0.2, 0.0], [0.5, 0.3], [1.0, 0.0], [-1.0, 0.0]])
    expected = torch.tensor([[0.690, 0.690], [0.832, 0.5], [0.943, 0.231], [0.992, 0.0], [0.0, 0.992]])
    torch.testing.assert_close(
        VelocityGate(FAST.rig.named_cameras, StudentShape())(commands), expected, atol=1e-3, rtol=0
    )


@pytest.mark.xdist_group("trained_student")
def test_distillation_lowers_the_error(trained_student):
    learnt = trained_student._minibatch_loss()
    weights = copy.deepcopy(trained_student.student.state_dict())
    fresh = checkpoints.new_student(trained_student.description, trained_student.shape)
    trained_student.student.load_state_dict(fresh.state_dict(), strict=False)
    untrained = trained_student._minibatch_loss()
    trained_student.student.load_state_dict(weights)
    assert (learnt[:2] < 0.7 * untrained[:2]).all()


@pytest.mark.xdist_group("trained_student")
def test_learning_the_onnx_file_and_evaluation_give_the_actions_that_drove_the_robots(trained_student):
    trainer = trained_student
    description, run_onnx = episodes.open_student(trainer.log_dir / "student.onnx", "cpu")
    assert description == trainer.description
    env = trainer.env
    env.reset_all()
    evaluated = episodes.student_in(env, description, run_onnx)
    inner_act, driven = trainer._act, []

    def act():
        inner_act()
        np.testing.assert_allclose(evaluated(), trainer._action, atol=5e-3)
        driven.append(trainer._action.clone())

    trainer._teacher_drives.fill_(False)
    with mock.patch.object(trainer, "_act", act):
        list(trainer._collecting())
    # With its own actions for labels, a student has nothing to learn.
    trainer._collected.labels.copy_(torch.stack(driven).unflatten(0, (-1, 5)).transpose(1, 2))
    assert trainer._minibatch_loss()[:2].max() < 1e-10


@pytest.mark.parametrize("cameras", [1, 4])
def test_a_rig_goes_from_training_to_sim2sim(cameras, tmp_path):
    preset = small(with_depth(experiments.omni_student, cameras=RIGS[cameras]), num_envs=8)
    preset = with_learner(preset, num_learning_iterations=1, rollout_frames=1)
    trainer = build_trainer(preset, "cpu", tmp_path / "student")
    with pytest.raises(InputError, match="needs the observation group 'footing'"):
        trainer.load_teacher([teachers.SHIPPED_DIR / "lanes.pt"])
    trainer.learn()
    policy = tmp_path / "student" / "student.onnx"
    result = run("rpl_sim2sim", "score", "--policy", policy, "--direction", "left", "--trials", 1, "--json")
    assert json.loads(result.stdout)["failures"][0]["result"] == "fell"
