"""Turns a student checkpoint into the one ONNX file that is the whole policy."""

from __future__ import annotations

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import onnx
import torch

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import INPUT_NAMES, METADATA_KEY, OUTPUT_NAME, ObservationTerm, PolicyDescription
from rpl_training.config.learners import StudentShape
from rpl_training.networks.student import Student
from rpl_training.ops import files
from rpl_training.ops.joints import ARMS, WAIST

if TYPE_CHECKING:
    from rpl_training.env.task import LocoManipulation

FILE_NAME = "student.onnx"
STUDENT_CHECKPOINT = "student checkpoint"


def describe(env: LocoManipulation) -> PolicyDescription:
    manager, control = env.observation_manager, env.robot_config.control
    group, sizes = manager.cfg.groups["proprioception"], manager.term_sizes["proprioception"]
    if any(term.clip is not None for term in group.terms.values()):
        raise InputError("a proprioception term has a clip range, which deployment would not apply")
    return PolicyDescription(
        joints=env.joints,
        waist_joints=tuple(env.dof_names[WAIST]),
        arm_joints=tuple(env.dof_names[ARMS]),
        control_period_s=env.dt,
        action_scale_rad=control.action_scale,
        action_limit=control.action_clip_value,
        frame=tuple(ObservationTerm(name, sizes[name], term.scale) for name, term in group.terms.items()),
        history_frames=group.history_length,
        observation_limit=manager.cfg.clip_observations,
        cameras=manager.sensors["depth"].cameras,
        depth=manager.sensors["depth"].format,
        walking_height_m=env.command.settings.base_height_m,
        command_ranges={**env.command.ranges, **env.arm_reference.ranges},
    )


def require_same_task(trained: PolicyDescription, present: PolicyDescription, path: Path) -> None:
    differing = [name for name, value in vars(present).items() if getattr(trained, name) != value]
    if differing:
        raise InputError(f"{path} was trained for another task; it differs in {', '.join(differing)}")


def load_student(checkpoint: Path) -> tuple[PolicyDescription, Student]:
    content = files.read(checkpoint, STUDENT_CHECKPOINT)
    description = PolicyDescription.from_json(content["description"])
    student = Student(description, StudentShape(**content["student_shape"])).eval()
    student.load_state_dict(content["networks"])
    return description, student


def export_student(checkpoint: Path, target: Path) -> None:
    description, student = load_student(checkpoint)
    examples = tuple(torch.zeros(shape) for shape in description.input_shapes)
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter needs no further package, and warns of shapes that are fixed on purpose.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            student,
            examples,
            graph,  # type: ignore[arg-type]
            input_names=INPUT_NAMES,
            output_names=[OUTPUT_NAME],
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(graph.getvalue())
    _store_in_half_precision(model.graph)
    onnx.helper.set_model_props(model, {METADATA_KEY: description.to_json()})
    with files.replacing(target) as file:
        file.write(model.SerializeToString())


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Halves the file. That is finer than the bfloat16 of training, and a runtime casts back once, on loading."""
    for weights in graph.initializer:
        if len(weights.dims) > 1:
            name, stored_name = weights.name, f"{weights.name}.half"
            graph.node.insert(0, onnx.helper.make_node("Cast", [stored_name], [name], to=weights.data_type))
            weights.CopyFrom(
                onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights).astype("f2"), stored_name)
            )
