"""Writes a student as the one ONNX file that is the whole policy."""

from __future__ import annotations

import io
import json
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch

from rpl_sim2sim.policy.description import METADATA_KEY
from rpl_sim2sim.policy.onnx_file import with_checksum
from rpl_training.networks.student import Student
from rpl_training.ops import files

FILE_NAME = "student.onnx"
TASK_KEY = "rpl_task"
"""The metadata that says what the policy was trained on. Only evaluation reads it."""
SHAPE_KEY = "rpl_shape"
"""The metadata with the settings that the network was built from. Only fine-tuning reads it."""
HALF_SUFFIX = ".half"


def write_onnx(student: Student, shape: dict[str, Any], task: dict[str, Any], target: Path) -> None:
    """Write a student that is on the CPU, with its description, its shape and its task as metadata."""
    examples = tuple(torch.zeros(shape) for shape in student.description.input_shapes.values())
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter needs no further package, and warns of shapes that are fixed on purpose.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            student,
            examples,
            graph,  # type: ignore[arg-type]
            input_names=list(student.description.input_shapes),
            output_names=list(student.description.output_shapes),
            opset_version=17,
            dynamo=False,
            # Folding would rename the weights. A runtime folds as it loads.
            do_constant_folding=False,
        )
    model = onnx.load_from_string(graph.getvalue())
    _store_in_half_precision(model.graph)
    _perceive_only_at_frames(model.graph)
    metadata = {METADATA_KEY: student.description.to_json(), TASK_KEY: json.dumps(task), SHAPE_KEY: json.dumps(shape)}
    onnx.helper.set_model_props(model, metadata)
    with files.replacing(target) as file:
        file.write(with_checksum(model.SerializeToString()))


def read_task(policy: Path) -> dict[str, Any] | None:
    """The task that a sound ONNX file was trained on, if it says."""
    return _read_metadata(policy, TASK_KEY)


def read_shape(policy: Path) -> dict[str, Any]:
    """The settings that a sound ONNX file's network was built from, as far as it says."""
    return _read_metadata(policy, SHAPE_KEY) or {}


def _read_metadata(policy: Path, key: str) -> dict[str, Any] | None:
    metadata = {entry.key: entry.value for entry in onnx.load(str(policy), load_external_data=False).metadata_props}
    return json.loads(metadata[key]) if key in metadata else None


def _perceive_only_at_frames(graph: onnx.GraphProto) -> None:
    """Most steps throw away what is made of the images. So turn that choice into a branch, which skips the work."""
    nodes = list(graph.node)
    choice = next((node for node in nodes if node.op_type == "Where" and node.input[2] == "memory"), None)
    if choice is None:
        return
    is_frame, refreshed, kept = choice.input
    others = [node for node in nodes if node is not choice]
    always = _nodes_for([is_frame, kept, *(output.name for output in graph.output)], others)
    at_frames = _nodes_for([refreshed], [node for node in others if node not in always])

    # ONNX Runtime has its fast convolutions only for weights that are the branch's own.
    read = {name for node in at_frames for name in node.input} - {name for node in always for name in node.input}
    own_weights = [weights for weights in graph.initializer if weights.name in read]
    branches = {
        "then_branch": _branch("memory_at_frame", refreshed, at_frames, own_weights),
        "else_branch": _branch("memory_between_frames", kept, [], []),
    }
    choice.CopyFrom(onnx.helper.make_node("If", [is_frame], list(choice.output), **branches))
    for node in at_frames:
        graph.node.remove(node)
    for weights in own_weights:
        graph.initializer.remove(weights)


def _branch(name: str, result: str, nodes: list[onnx.NodeProto], weights: list[onnx.TensorProto]) -> onnx.GraphProto:
    output = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
    nodes = [*nodes, onnx.helper.make_node("Identity", [result], [name])]
    return onnx.helper.make_graph(nodes, name, [], [output], weights)


def _nodes_for(values: list[str], nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Those of the nodes that the values depend on, in their order."""
    wanted = set(values)
    needed = []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            needed.append(node)
    return needed[::-1]


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Halves the file. That is finer than the bfloat16 of training, and a runtime casts back once, on loading."""
    for weights in graph.initializer:
        if len(weights.dims) > 1:
            stored_name = weights.name + HALF_SUFFIX
            graph.node.insert(0, onnx.helper.make_node("Cast", [stored_name], [weights.name], to=weights.data_type))
            halved = onnx.numpy_helper.to_array(weights).astype("f2")
            weights.CopyFrom(onnx.numpy_helper.from_array(halved, stored_name))
