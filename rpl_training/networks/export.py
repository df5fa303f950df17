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


def write_onnx(student: Student, task: dict[str, Any], target: Path) -> None:
    """Write a student that is on the CPU, with its description and its task as metadata."""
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
        )
    model = onnx.load_from_string(graph.getvalue())
    _store_in_half_precision(model.graph)
    onnx.helper.set_model_props(model, {METADATA_KEY: student.description.to_json(), TASK_KEY: json.dumps(task)})
    with files.replacing(target) as file:
        file.write(with_checksum(model.SerializeToString()))


def read_task(policy: Path) -> dict[str, Any] | None:
    """The task that a sound ONNX file was trained on, if it says."""
    metadata = {entry.key: entry.value for entry in onnx.load(str(policy), load_external_data=False).metadata_props}
    return json.loads(metadata[TASK_KEY]) if TASK_KEY in metadata else None


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Halves the file. That is finer than the bfloat16 of training, and a runtime casts back once, on loading."""
    for weights in graph.initializer:
        if len(weights.dims) > 1:
            stored_name = f"{weights.name}.half"
            graph.node.insert(0, onnx.helper.make_node("Cast", [stored_name], [weights.name], to=weights.data_type))
            halved = onnx.numpy_helper.to_array(weights).astype("f2")
            weights.CopyFrom(onnx.numpy_helper.from_array(halved, stored_name))
