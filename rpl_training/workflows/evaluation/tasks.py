"""Which task a policy is evaluated on: the one that it was trained on, unless the user names another."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Container, NamedTuple

from holosoma.config_types.experiment import ExperimentConfig

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import checkpoints, teachers
from rpl_training.config.run import STUDENT, RunConfig
from rpl_training.config.terrain import OBSTACLE_KINDS
from rpl_training.networks import export
from rpl_training.ops import files
from rpl_training.presets import FAST, PRESETS, records
from rpl_training.presets.derive import experiment_for

PAPERS_PRESETS = ("fast-transformer", "omni-transformer", "parity")
"""A file that records no task is of one of these: the first that it fits."""


class EvaluationTask(NamedTuple):
    """A world, its commands and its randomisation."""

    experiment: ExperimentConfig
    name: str
    """Says in a report where the task came from."""


def task_of_config(config: RunConfig, name: str) -> EvaluationTask:
    """The task on which these settings train a student."""
    return EvaluationTask(experiment_for(config, STUDENT), name)


def task_of_policy(policy: Path, trusted_modules: Container[str] = ()) -> EvaluationTask:
    """The task that a policy's file records, or that of a folder's first teacher.

    Teachers and ONNX files need not record one. They then get that of the checkpoint beside them, or else the preset
    that they fit.
    """
    path = _first_teacher(policy) if policy.is_dir() else policy
    if path.suffix == ".onnx":
        description = Network(path).description
        task = export.read_task(path)
        locomotion = {name: PRESETS[name].for_stage(STUDENT).commands.locomotion for name in PAPERS_PRESETS}
        leftward_m_s = description.command_ranges["leftward_m_s"]
        fitting = [name for name in PAPERS_PRESETS if locomotion[name].roaming_leftward_m_s == leftward_m_s]
    else:
        content = checkpoints.read(path)
        is_teacher = content["kind"] == files.TEACHER
        task = content.get("task") if is_teacher else records.task_of(content["experiment_config"])
        fitting = [name for name in PAPERS_PRESETS if is_teacher and _reads_as_in(content["lower"], PRESETS[name])]

    beside = path.with_name(files.CHECKPOINT_NAME)
    if task is None and path.name in (teachers.FILE_NAME, export.FILE_NAME) and beside.exists():
        path = beside
        task = records.task_of(checkpoints.read(beside)["experiment_config"])
    if task is None:
        name = (fitting or PAPERS_PRESETS)[0]
        return task_of_config(PRESETS[name], f"the {name} preset, since {path} records no task")
    motions = records.motions_path(task)
    if motions and not Path(motions).is_file():
        raise InputError(f"{path} was trained with {motions}, which is gone; name a task with --preset or --config")
    experiment = records.with_task(experiment_for(FAST, STUDENT), task, str(path), trusted_modules)
    return EvaluationTask(experiment, f"what {path} was trained on")


def _first_teacher(folder: Path) -> Path:
    first = OBSTACLE_KINDS[0]
    return teachers.find([folder], [first], [first])[first]


def _reads_as_in(actor: dict[str, Any], preset: RunConfig) -> bool:
    """Whether a teacher's lower body has the groups and the height map of a preset's."""
    groups = actor["groups"]
    if set(groups) != set(preset.expert.lower.actor_groups):
        return False
    rows, columns = preset.observations.groups["height_map"].terms["height_scan"].params["points"]
    return sum(size for _, size, _ in groups["height_map"]["terms"]) == rows * columns
