"""A learner that starts from a file acts as the file does, whatever it has gained or lost."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from training_support import TINY

from rpl_sim2sim.assets import POLICIES
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import checkpoints, fine_tuning, teachers
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.cli import parsing
from rpl_training.config import Observation
from rpl_training.config.learners import RecurrentShape, StudentShape
from rpl_training.networks import export, transfer
from rpl_training.networks.onnx_weights import read_weights
from rpl_training.ops import files
from rpl_training.presets.derive import experiment_for

RELEASED = Path(__file__).parents[1] / "released" / "run"
TINY_TRANSFORMER = StudentShape((2, 2, 2), 8, 2, 1, 8, (2,))
TINY_RECURRENT = RecurrentShape((2, 2, 2), 8, 8, 8, (8,), (8,))
NEW_TERM = Observation("rpl_training.terms.observations:payload_masses")


def tiny(stage, folder, changes=None, preset="fast"):
    config = parsing.parse("rpl-train", ["all", "--preset", preset, "--config", str(TINY), "--iterations", "2"]).config
    return build_trainer(experiment_for(config.changed(changes or {}), stage), "cpu", folder)


def random_inputs(description, rng):
    inputs = {name: rng.uniform(-0.5, 0.5, shape) for name, shape in description.input_shapes.items()}
    return {
        name: torch.tensor(0 * values if name == "frame_step" else values).float() for name, values in inputs.items()
    }


def actions_of(student, inputs):
    outputs = student(*inputs.values())
    return (outputs if isinstance(outputs, torch.Tensor) else outputs[0]).detach()


@pytest.mark.parametrize(
    "path", [*POLICIES.values(), RELEASED / "student" / "student.onnx"], ids=lambda path: path.stem
)
def test_an_onnx_file_loads_back_into_torch(path, rng):
    network = Network(path)
    description = network.description
    student = checkpoints.new_student(description, RecurrentShape() if description.memory_size else TINY_TRANSFORMER)
    added, dropped = transfer.load_matching(student, read_weights(path))
    inputs = random_inputs(description, rng)
    expected = network.run({name: values[0].numpy() for name, values in inputs.items()})["action"]
    np.testing.assert_allclose(actions_of(student, inputs)[0], expected, atol=1e-3)
    assert not dropped and not {"lower", "upper", "encoders", "positions"} & set(added)


@pytest.mark.parametrize("shape", [TINY_RECURRENT, TINY_TRANSFORMER], ids=["recurrent", "transformer"])
def test_a_student_with_another_camera_and_term_acts_as_before(shape, rng, tmp_path):
    description = Network(RELEASED / "student" / "student.onnx").description
    old = checkpoints.new_student(description, shape)
    export.write_onnx(old, {}, {}, tmp_path / "old.onnx")
    weights = read_weights(tmp_path / "old.onnx")
    torch.testing.assert_close(weights, dict(old.state_dict()), atol=2e-3, rtol=2e-3)

    front, back = description.cameras
    first, *others = description.frame
    frame = (replace(first, name="new", size=5), replace(first, scale=2 * first.scale), *others)
    changed = replace(description, cameras=(back, replace(front, name="new"), front), frame=frame)
    new = checkpoints.new_student(changed, shape)
    assert transfer.load_matching(new, transfer.for_student(old.state_dict(), old, new)) == ([], [])

    inputs = random_inputs(new.description, rng)
    frames = inputs["proprioception"].view(description.history_frames, -1)[:, 5:].clone()
    frames[:, : first.size] /= 2
    as_before = {**inputs, "proprioception": frames.view(1, -1)}
    as_before.update({name: inputs[name][:, [2, 0]] for name in ("depth", "depth_age_s") if name in inputs})
    torch.testing.assert_close(actions_of(new, inputs), actions_of(old, as_before))


def test_an_expert_with_a_new_term_acts_and_judges_as_before_and_skips_the_curricula(tmp_path):
    old = tiny("base", tmp_path / "old")
    old.learn()
    changes = {"observations.groups.footing.terms.weighed": NEW_TERM, "seed": 2, "envs": 16}
    new = tiny("base", tmp_path / "new", changes)
    assert fine_tuning.start_from(new, old.log_dir / teachers.FILE_NAME) == ["the observation weighed (new)"]
    seen = new.observations
    as_before = {**seen, "footing": seen["footing"][:, : old.observations["footing"].shape[1]]}
    for part, agent in new.agents.items():
        before = old.agents[part]
        torch.testing.assert_close(agent.actor(seen), before.actor(as_before), atol=2e-3, rtol=0)
        torch.testing.assert_close(agent.value(seen), before.value(as_before), atol=5e-3, rtol=0)
        torch.testing.assert_close(agent.log_std, before.log_std)
        assert new.optimisers[part].learning_rate == new.config.learning_rate_range[0]
    env = new.env
    assert env.reward_manager.penalty_scale == 1 and env.hand_forces.scale.min() == 1 and env.terrain.level.max() == 1
    new.iterate()
    assert new._entropy_weight["lower"] == new.config.lower.entropy_weight[1]


def test_without_critics_the_actors_wait_also_across_a_resume(tmp_path):
    content = files.read(RELEASED / "base" / "teacher.pt")
    settings = ("base", tmp_path, {"expert.critic_warm_up_iterations": 2}, "fast-transformer")
    first = tiny(*settings)
    assert "the noise levels" in fine_tuning.start_from(first, RELEASED / "base" / "checkpoint.pt")
    before = {name: tensor.clone() for name, tensor in first.networks.state_dict().items()}
    assert torch.equal(
        before["lower.actor.mlp.output.weight"], content["lower"]["weights"]["mlp.output.weight"].float()
    )
    first._timed_iteration()
    first.save()
    second = tiny(*settings)
    second.load(tmp_path / files.CHECKPOINT_NAME)

    def changed_networks():
        second._timed_iteration()
        now = second.networks.state_dict()
        return {name.split(".")[1] for name in before if not torch.equal(before[name], now[name])}

    assert changed_networks() == {"critic"}
    assert changed_networks() == {"critic", "actor", "raw_log_std"}


def test_a_student_drives_itself_from_the_start_at_a_lower_rate(tmp_path):
    trainer = tiny("student", tmp_path, preset="fast-transformer")
    trainer.load_teacher([RELEASED / "base" / "teacher.pt"])
    fine_tuning.start_from(trainer, RELEASED / "student" / "checkpoint.pt")
    trainer.iterate()
    config = trainer.config
    assert not trainer._teacher_drives.any()
    rate = trainer.optimisers["student"].learning_rate.item() - config.final_learning_rate
    assert rate == pytest.approx(0.3 * config.learning_rate / config.warm_up_iterations)


@pytest.mark.parametrize(
    ("stage", "changes", "cause"),
    [
        ("base", {"expert.lower.hidden_sizes": (4,)}, "its hidden_sizes are (2,), and here (4,)"),
        ("base", {"observations.groups.height_map.terms.height_scan.params.points": (16, 16)}, "its height map has"),
        ("student", {"student.network.heads": 1}, "its student.network.heads is 2, and here 1"),
        ("student", {"student.network.hidden_sizes": (2, 2)}, "another number of layers"),
        ("student", {"robot.action_scale_rad": 0.5}, "it was trained with action_scale = 0.25"),
    ],
)
def test_what_cannot_fit_is_refused_with_the_cause(stage, changes, cause, tmp_path):
    with pytest.raises(InputError, match=re.escape(cause)):
        fine_tuning.start_from(tiny(stage, tmp_path, changes, "fast-transformer"), RELEASED / stage / "checkpoint.pt")
