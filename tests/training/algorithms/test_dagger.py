import json

import numpy as np
import pytest
import torch
from support import run
from training_support import small, trainer_for

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import teachers
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.presets import experiments
from rpl_training.presets.changes import with_depth, with_learner
from rpl_training.presets.observations import RIGS


@pytest.fixture(scope="module")
def trained_student(tmp_path_factory, teacher_file):
    trainer = trainer_for(experiments.fast_student, tmp_path_factory.mktemp("student"), 6, minibatches=5)
    trainer.load_teacher([teacher_file])
    trainer.learn()
    return trainer


def test_each_terrain_is_labelled_by_its_teacher(tmp_path):
    trainer = trainer_for(experiments.fast_student, tmp_path, 1)
    trainer.load_teacher([teachers.SHIPPED_DIR])
    for number, kind in enumerate(("slopes", "stairs_up", "stairs_down", "stones")):
        trainer.teachers.of_kind[kind] = lambda seen, number=number: torch.full(
            (len(seen["footing"]), 29), float(number)
        )
    with torch.no_grad():
        trainer._choose_actions()
    assert trainer._label[:, 0].tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 3, 3]


@pytest.mark.xdist_group("trained_student")
def test_the_gate_has_the_released_policys_values(trained_student):
    commands = torch.tensor([[0.0, 0.0], [0.2, 0.0], [0.5, 0.3], [1.0, 0.0], [-1.0, 0.0]])
    expected = torch.tensor([[0.690, 0.690], [0.832, 0.5], [0.943, 0.231], [0.992, 0.0], [0.0, 0.992]])
    torch.testing.assert_close(trained_student.student.gate(commands), expected, atol=1e-3, rtol=0)


@pytest.mark.xdist_group("trained_student")
def test_distillation_lowers_the_error(trained_student):
    learnt = trained_student._minibatch_loss()
    student = trained_student.student
    trained_student.student = type(student)(trained_student.description, trained_student.config.network)
    untrained = trained_student._minibatch_loss()
    trained_student.student = student
    assert (learnt < 0.5 * untrained).all()


@pytest.mark.xdist_group("trained_student")
def test_onnx_matches_torch_on_rollout_data(trained_student):
    trainer = trained_student
    network = Network(trainer.log_dir / "student.onnx")
    assert network.description == trainer.description
    inputs = (trainer._histories[-1, :, 0], trainer._depth[-1], trainer._commands[-1, :, 0])
    actual = [
        network.run(dict(zip(network.description.input_shapes, (values[robot].numpy() for values in inputs))))["action"]
        for robot in range(trainer.env.num_envs)
    ]
    np.testing.assert_allclose(actual, trainer.student(*inputs).detach(), atol=3e-3)
    halved = {name: w.half().float() for name, w in trainer.student.named_parameters() if w.dim() > 1}
    np.testing.assert_allclose(actual, torch.func.functional_call(trainer.student, halved, inputs).detach(), atol=1e-5)


@pytest.mark.parametrize(("cameras", "expected"), [(1, [1.0]), (4, [0.690, 0.690, 0.992, 0.0])])
def test_a_rig_goes_from_training_to_sim2sim(cameras, expected, tmp_path):
    preset = small(with_depth(experiments.omni_student, cameras=RIGS[cameras]), num_envs=8)
    preset = with_learner(preset, num_learning_iterations=1, rollout_frames=1)
    trainer = build_trainer(preset, "cpu", tmp_path / "student")
    with pytest.raises(InputError, match="needs the observation group 'footing'"):
        trainer.load_teacher([teachers.SHIPPED_DIR])
    trainer.learn()
    assert trainer.student.gate(torch.tensor([[0.0, 1.0]]))[0].tolist() == pytest.approx(expected, abs=1e-3)
    policy = tmp_path / "student" / "student.onnx"
    result = run("rpl_sim2sim", "score", "--policy", policy, "--direction", "left", "--trials", 1, "--json")
    assert json.loads(result.stdout)["failures"][0]["result"] == "fell"
