"""Opens checkpoints of every format version, and says whether one may be resumed."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import Any, Mapping

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_training.algorithms import migration
from rpl_training.config.learners import RecurrentShape, StudentShape
from rpl_training.networks import RecurrentStudent, Student, TransformerStudent
from rpl_training.networks.export import write_onnx
from rpl_training.ops import files, ranks
from rpl_training.presets import records

MOTIONS = "the arm motions"
BASE_EXPERT = "the base expert"
HINT_HEAD = "hint_head"
"""A part of a student that only its training has."""


def read(path: Path, kind: str | None = None) -> dict[str, Any]:
    """The content of a checkpoint in today's layout, or of a teacher. `format_version` stays the file's own."""
    content = files.read(path, kind)
    if content["kind"] == files.TEACHER:
        return content
    if content["format_version"] == 1:
        return migration.from_version_1(content)
    return migration.with_default_settings(content)


def is_student(policy: Path) -> bool:
    """Otherwise it is a teacher, an expert's checkpoint or a folder of teachers."""
    return policy.suffix == ".onnx" or (not policy.is_dir() and files.read(policy)["kind"] == files.STUDENT_CHECKPOINT)


def new_student(description: PolicyDescription, shape: RecurrentShape | StudentShape) -> Student:
    """A student with random weights, on the CPU. A user's own network must have been imported already."""
    if not isinstance(shape, RecurrentShape):
        return TransformerStudent(description, shape)
    if shape.network is None:
        return RecurrentStudent(description, shape)
    module, _, name = shape.network.partition(":")
    if module not in sys.modules:
        raise InputError(
            f"the student's network is code from {module}. If you trust that, add --import-file {module}.py"
        )
    network = vars(sys.modules[module]).get(name)
    if not (isinstance(network, type) and issubclass(network, Student)):
        raise InputError(f"student.recurrent.network: {module} has no subclass of Student named '{name}'")
    student = network(description, shape)
    if student.description.memory_size != student.percept_size:
        raise InputError(f"{shape.network} needs a description whose memory_size is its percept_size")
    return student


def import_network(shape: RecurrentShape | StudentShape) -> None:
    """Import the module of a user's own network, for settings that the user gave and never for those of a file."""
    if isinstance(shape, RecurrentShape) and shape.network:
        try:
            importlib.import_module(shape.network.partition(":")[0])
        except ModuleNotFoundError as error:
            raise InputError(f"student.recurrent.network: {error}; name its file with --import-file") from error


def student_of(content: Mapping[str, Any]) -> Student:
    """The network in a student's checkpoint, on the CPU."""
    description = PolicyDescription.from_json(content["description"])
    shape_type = RecurrentShape if description.memory_size else StudentShape
    student = new_student(description, shape_type(**content["student_shape"])).eval()
    student.load_state_dict({name: w for name, w in content["networks"].items() if not name.startswith(HINT_HEAD)})
    return student


def export_student(checkpoint: Path, target: Path) -> None:
    """Write a student's checkpoint as an ONNX policy."""
    content = read(checkpoint, files.STUDENT_CHECKPOINT)
    write_onnx(student_of(content), content["student_shape"], records.task_of(content["experiment_config"]), target)


def motions_source(record: records.Record) -> dict[str, str]:
    """An experiment's motions as one of a checkpoint's `sources`: their file's hash, or `generated`."""
    path = records.motions_path(record)
    if path and not Path(path).is_file():
        raise InputError(f"{path}: no such motion file")
    return {MOTIONS: files.sha256(Path(path)) if path else "generated"}


def require_same_settings(content: Mapping[str, Any], present: records.Record, path: Path) -> None:
    """Refuse to resume the checkpoint in `path` under other settings or motions, and show each difference."""
    processes = 1 + len(content["other_ranks"])
    if processes != ranks.count():
        raise InputError(f"{path} was trained by {processes} processes, and resumes only with as many")
    saved = content["experiment_config"]
    lines = records.differences(saved, present, learner=content["kind"].split()[0])
    if _motions_differ(content, present):
        old, new = (records.motions_path(record) or "generated" for record in (saved, present))
        lines.append(f"the motions were {old}, and are now " + (new if new != old else "another file of that name"))
    if lines:
        raise InputError("\n  ".join([f"{path} resumes only with the settings that it was trained with:", *lines]))


def _motions_differ(content: Mapping[str, Any], present: records.Record) -> bool:
    if "sources" in content:
        return content["sources"][MOTIONS] != motions_source(present)[MOTIONS]
    # Version 1 has no hash, only a path.
    saved = content["experiment_config"]
    if Path(records.motions_path(saved)).is_file():
        return motions_source(saved) != motions_source(present)
    return Path(records.motions_path(saved)).name != Path(records.motions_path(present)).name


def changed_sources(saved: Mapping[str, str], present: Mapping[str, str]) -> list[str]:
    """The names of the teachers and other inputs whose hash is no longer the one that a checkpoint has."""
    return [name for name, digest in present.items() if saved.get(name, digest) != digest]
