import json
import math
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from training_support import crossings_by_shipped_teachers, make_env, small

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import teachers
from rpl_training.algorithms.actor_critic import estimate_advantages
from rpl_training.algorithms.optimiser import GuardedAdam
from rpl_training.networks.expert import SmallMapConvolution
from rpl_training.networks.student import Block
from rpl_training.ops import files
from rpl_training.presets import experiments
from rpl_training.terrain.tiles import OBSTACLE_KINDS
from rpl_training.workflows.pipeline import build_trainer


def trainer_for(preset, folder, iterations, **settings):
    budget = replace(preset.algo.config, num_learning_iterations=iterations, minutes=1e6, **settings)
    return build_trainer(small(preset, algo=replace(preset.algo, config=budget)), "cpu", folder)


@pytest.fixture(scope="module")
def teacher_file(tmp_path_factory):
    trainer = trainer_for(experiments.fast_base, tmp_path_factory.mktemp("expert"), 1)
    trainer.learn()
    return trainer.log_dir / teachers.FILE_NAME


@pytest.fixture(scope="module")
def trained_student(tmp_path_factory, teacher_file):
    trainer = trainer_for(experiments.fast_student, tmp_path_factory.mktemp("student"), 6, minibatches=5)
    trainer.load_teacher([teacher_file])
    trainer.learn()
    return trainer


def test_advantages_by_hand():
    rewards, values = torch.ones(3, 3), torch.tensor([2.0, 4.0, 6.0, 8.0])[:, None].repeat(1, 3)
    ended, cut_off = torch.zeros(2, 3, 3, dtype=torch.bool)
    ended[1, 1:] = cut_off[1, 2] = True
    advantages = estimate_advantages(rewards, values, ended, cut_off, discount=0.5, lam=0.5)
    # Robot 0 goes on, robot 1 falls at the second step, and robot 2 times out there.
    assert advantages.T.tolist() == [[0.9375, -0.25, -1.0], [0.25, -3.0, -1.0], [0.75, -1.0, -1.0]]


def test_the_matrix_form_is_a_convolution():
    layer, maps = SmallMapConvolution((3, 8, 4), 5), torch.randn(7, 3, 8, 4)
    torch.nn.init.normal_(layer.bias)
    expected = torch.nn.functional.conv2d(maps, layer.weight, layer.bias.flatten(), stride=2, padding=1)
    torch.testing.assert_close(layer(maps.flatten(1)), expected.flatten(1))


def test_the_block_is_torchs_transformer_layer():
    block = Block(experiments.fast_student.algo.config.student)
    reference = torch.nn.TransformerEncoderLayer(64, 4, 256, 0.0, "gelu", batch_first=True, norm_first=True)
    reference.self_attn.in_proj_weight, reference.self_attn.in_proj_bias = block.query_key_value.parameters()
    reference.self_attn.out_proj, reference.linear1, reference.linear2 = block.mix, *block.feed_forward[1::2]
    tokens = torch.randn(3, 24, 64)
    torch.testing.assert_close(block(tokens, only_last=False), reference(tokens))
    torch.testing.assert_close(block(tokens, only_last=True), reference(tokens)[:, -1:])


def test_a_nan_gradient_never_reaches_the_weights():
    layer = torch.nn.Linear(3, 1)
    optimiser, before = GuardedAdam(layer, 0.1, experiments.fast_base.algo.config), layer.weight.detach().clone()
    optimiser.step(layer(torch.full((3,), math.nan)).sum())
    assert torch.equal(layer.weight, before) and optimiser.skipped_steps == 1
    optimiser.step(layer(torch.ones(3)).sum())
    torch.testing.assert_close(layer.weight.detach(), before - 0.1)


def test_each_actor_learns_from_its_own_reward(tmp_path):
    """The lower body is paid for raising its first action, and the upper body for lowering its first."""
    trainer = trainer_for(experiments.fast_base, tmp_path, 1)
    env = trainer.env
    env._replay_step = lambda: env.rew_buf.copy_(0.01 * env.actions[:, [0, 15]] * torch.tensor([1.0, -1.0]))
    env.reset_buf.fill_(True)
    env.time_out_buf.fill_(True)
    for _ in range(15):
        trainer.iterate()
    lower, upper = (agent.actor(env.obs_buf_dict)[:, 0].mean() for agent in trainer.agents.values())
    assert lower > 0.1 and upper < -0.02


@pytest.mark.parametrize("preset", [experiments.fast_base, experiments.fast_student], ids=["expert", "student"])
def test_resuming_is_exact(preset, tmp_path, teacher_file):
    def begin(name):
        trainer = trainer_for(preset, tmp_path / name, 4)
        if preset is experiments.fast_student:
            trainer.load_teacher([teacher_file])
        return trainer

    begin("whole").learn()
    first = begin("split")
    for _ in range(2):
        first._timed_iteration()
    first.save()
    second = begin("split")
    second.load(tmp_path / "split" / files.CHECKPOINT_NAME)
    second.learn()

    whole, split = (files.read(tmp_path / n / files.CHECKPOINT_NAME, first.checkpoint_kind) for n in ("whole", "split"))
    for key in ("networks", "optimisers", "env", "random", "iteration"):
        torch.testing.assert_close(whole[key], split[key], rtol=0, atol=0)


def test_a_failed_save_leaves_the_last_checkpoint(tmp_path):
    path = tmp_path / "checkpoint.pt"
    files.write(path, "test", {"value": 1})
    with pytest.raises(Exception, match=r"pickle|local"):
        files.write(path, "test", {"value": lambda: 2})
    assert files.read(path, "test")["value"] == 1 and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"not a checkpoint", "damaged"),
        ({"weights": replace}, "plain data"),
        ({"model": 1}, "not written by rpl-train"),
        ({"format_version": 2, "kind": "teacher"}, "format version 2"),
        ({"format_version": 1, "kind": "student checkpoint"}, "student checkpoint"),
    ],
)
def test_unusable_files_are_refused_by_cause(tmp_path, content, cause):
    path = tmp_path / "teacher.pt"
    path.write_bytes(content) if isinstance(content, bytes) else torch.save(content, path)
    with pytest.raises(InputError, match=cause):
        files.read(path, "teacher")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content["upper"]["groups"]["proprioception"].update(frames=3), r"proprioception.*'frames': 3"),
        (lambda content: content["control"].update({"left_knee_joint.kp": 200.0}), "left_knee_joint.kp = 200.*has 150"),
        (lambda content: content["lower"].update(hidden_sizes=(512, 256, 256, 64)), r"hidden.6.weight as \(128, 256"),
    ],
)
def test_a_teacher_for_another_task_is_refused(env, teacher_file, tmp_path, change, cause):
    content = files.read(teacher_file, "teacher")
    change(content)
    torch.save(content, tmp_path / "other.pt")
    with pytest.raises(InputError, match=cause):
        teachers.read(tmp_path / "other.pt", env)


def test_teachers_are_found_in_a_folder(tmp_path):
    paths = [tmp_path / name for name in ("slopes.pt", "stairs/teacher.pt", "stairs_down.pt", "stones/teacher.pt")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert teachers.find([tmp_path], OBSTACLE_KINDS) == paths
    paths[-1].unlink()
    with pytest.raises(InputError, match="no teacher for stones"):
        teachers.find([tmp_path], OBSTACLE_KINDS)
    with pytest.raises(InputError, match="one each for slopes"):
        teachers.find(paths[:2], OBSTACLE_KINDS)


def test_a_teacher_is_fetched_from_wandb(teacher_file, tmp_path, monkeypatch):
    api = mock.Mock()
    api.run().file().download = lambda root, **_: SimpleNamespace(name=shutil.copy(teacher_file, root))
    monkeypatch.setattr("wandb.Api", lambda: api)
    monkeypatch.setenv("HOLOSOMA_CACHE_DIR", str(tmp_path))
    (path,) = teachers.find(["wandb://lab/rpl/run7/teacher.pt"], ["stones"])
    api.run.assert_called_with("lab/rpl/run7")
    assert path.read_bytes() == teacher_file.read_bytes()
    api.run.side_effect = ValueError("Could not find run")
    with pytest.raises(InputError, match=r"run8.*Could not find run"):
        teachers.find(["wandb://lab/rpl/run8/teacher.pt"], ["stones"])


@pytest.mark.parametrize("preset", [experiments.fast_base, experiments.fast_student], ids=["expert", "student"])
def test_a_checkpoint_of_release_0_1_resumes(preset, tmp_path):
    """Such a file is 20 MB, so it is rebuilt from the list of its tensors."""
    released = json.loads(Path(__file__).with_name("checkpoints_0_1.json").read_text())[preset.training.name]
    trainer = trainer_for(preset, tmp_path, 1)
    trainer.save()
    content = files.read(tmp_path / files.CHECKPOINT_NAME)
    content = {key: content[key] for key in released["keys"]}
    for tensors, shapes in ((content["networks"], released["networks"]), (content["env"]["tensors"], released["env"])):
        assert {name: list(tensors[name].shape) for name in shapes} == shapes
        for name in set(tensors) - set(shapes):
            del tensors[name]
    content["counters"]["iterations"] = 7
    torch.save(content, tmp_path / "released.pt")
    trainer.load(tmp_path / "released.pt")
    assert trainer.counters.iterations == 7


def test_each_terrain_is_labelled_by_its_teacher(tmp_path):
    trainer = trainer_for(experiments.fast_student, tmp_path, 1)
    trainer.load_teacher([teachers.SHIPPED_DIR])
    for number, kind in enumerate(("slopes", "stairs_up", "stairs_down", "stones")):
        trainer.faculty.of_kind[kind] = lambda seen, number=number: torch.full(
            (len(seen["footing"]), 29), float(number)
        )
    with torch.no_grad():
        trainer._choose_actions()
    assert trainer._label[:, 0].tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 3, 3]


def test_the_gate_has_the_released_policys_values(trained_student):
    commands = torch.tensor([[0.0, 0.0], [0.2, 0.0], [0.5, 0.3], [1.0, 0.0], [-1.0, 0.0]])
    expected = torch.tensor([[0.690, 0.690], [0.832, 0.5], [0.943, 0.231], [0.992, 0.0], [0.0, 0.992]])
    torch.testing.assert_close(trained_student.student.gate(commands), expected, atol=1e-3, rtol=0)


def test_distillation_lowers_the_error(trained_student):
    learnt = trained_student._minibatch_loss()
    student = trained_student.student
    trained_student.student = type(student)(trained_student.description, trained_student.config.student)
    untrained = trained_student._minibatch_loss()
    trained_student.student = student
    assert (learnt < 0.5 * untrained).all()


def test_onnx_matches_torch_on_rollout_data(trained_student):
    trainer = trained_student
    network = Network(trainer.log_dir / "student.onnx")
    assert network.description == trainer.description
    inputs = (trainer._histories[-1, :, 0], trainer._depth[-1], trainer._commands[-1, :, 0])
    actual = [network.act([values[robot].numpy() for values in inputs]) for robot in range(trainer.env.num_envs)]
    np.testing.assert_allclose(actual, trainer.student(*inputs).detach(), atol=3e-3)
    halved = {name: w.half().float() for name, w in trainer.student.named_parameters() if w.dim() > 1}
    np.testing.assert_allclose(actual, torch.func.functional_call(trainer.student, halved, inputs).detach(), atol=1e-5)


def test_the_shipped_teachers_cross_middling_terrain():
    env = make_env(small(num_envs=16, levels=3))
    env.terrain.assign_kinds(dict.fromkeys(OBSTACLE_KINDS, 1.0))
    assert crossings_by_shipped_teachers(env) >= 15
