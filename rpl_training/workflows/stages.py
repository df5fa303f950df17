"""A run's stages: which there are, what each starts from, and whether its checkpoint still counts.

Each stage has a folder in the run's. A fork learns on from the base, and the student learns from teachers.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Collection, Mapping, Sequence

from holosoma.config_types.experiment import ExperimentConfig

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import checkpoints, teachers
from rpl_training.config.run import BASE, STUDENT, RunConfig
from rpl_training.ops import files, ranks
from rpl_training.presets.changes import with_training
from rpl_training.presets.derive import experiment_for

OUTDATED_FOLDER = "outdated"


@dataclass(frozen=True)
class Run:
    """A folder, and the settings that are to be trained in it."""

    folder: Path
    config: RunConfig
    device: str
    command: str = ""
    """The command line, for the record."""
    code_files: tuple[Path, ...] = ()
    """The user's own Python files, for the record."""
    expected_sha256: Mapping[str, str] = field(default_factory=dict)
    """When a run is reproduced: the hashes that its motions and named teachers had, by path."""
    init: Mapping[str, str] = field(default_factory=dict)
    """For each stage that is fine-tuned: where its first weights are, as `--init` says it."""
    logger: str = "tensorboard"
    """As `--logger` says it."""

    def experiment(self, stage: str) -> ExperimentConfig:
        """A stage's experiment, with this process's share of the robots."""
        experiment = experiment_for(self.config, stage)
        robots = experiment.training.num_envs
        if robots % ranks.count():
            raise InputError(f"{robots} robots do not divide among {ranks.count()} processes; change --envs")
        return with_training(experiment, num_envs=robots // ranks.count())

    def checkpoint(self, stage: str) -> Path:
        """Where a stage keeps its state."""
        return self.folder / stage / files.CHECKPOINT_NAME

    def saved(self, stage: str) -> dict[str, Any] | None:
        """The content of a stage's checkpoint, if it has begun."""
        kind = files.STUDENT_CHECKPOINT if stage == STUDENT else files.EXPERT_CHECKPOINT
        return checkpoints.read(self.checkpoint(stage), kind) if self.checkpoint(stage).exists() else None

    def is_fork(self, stage: str) -> bool:
        """Whether a stage starts from the base's weights."""
        return stage not in self.config.fresh_stages

    def set_aside(self, path: Path) -> Path:
        """Move a file or folder of the run to a free name among the outdated ones, and return that."""
        names = (f"{path.stem}-{number}{path.suffix}" for number in itertools.count(1))
        target = next(free for name in names if not (free := self.folder / OUTDATED_FOLDER / name).exists())
        target.parent.mkdir(exist_ok=True)
        path.rename(target)
        return target


def stages_for(config: RunConfig, experts: Sequence[str] | None = None) -> list[str]:
    """The stages that train the named experts, or else all of them. `stairs` stands for up and down."""
    available = [name for name in config.specialties if config.teacher_terrain(name)]
    first = [BASE] if config.forks.enabled else []
    if experts is None:
        return first if first and not config.forks.by_default else [*first, *available]
    named = []
    for expert in experts:
        matching = [name for name in (*first, *available) if f"{name}_".startswith(f"{expert}_")]
        if not matching:
            raise InputError(f"these settings have no expert {expert}; they have {', '.join([*first, *available])}")
        named += matching
    return list(dict.fromkeys([*first, *named]))


def minutes_begun_with(run: Run, planned: Sequence[str]) -> dict[str, float]:
    """The budgets in minutes that the planned stages' checkpoints have, by their section of a `RunConfig`."""
    minutes = {}
    for stage in planned:
        saved = run.saved(stage)
        if saved and (budget := saved["experiment_config"]["algo"]["config"]["minutes"]):
            minutes["student" if stage == STUDENT else "forks" if run.is_fork(stage) else "expert"] = budget
    return minutes


def teacher_paths(run: Run, planned: Collection[str] = ()) -> dict[str, Path]:
    """The student's teacher for each kind of terrain, once the `planned` stages have been trained."""
    config = run.config.for_stage(STUDENT)
    kinds = config.terrain.obstacle_kinds
    taught = teachers.kinds_taught([kind for kind in ("flat", *kinds) if config.terrain.shares.get(kind)])
    if config.teachers:
        return teachers.find(config.teachers, kinds, taught)
    return {kind: _own_or_shipped_teacher(run, kind, planned) for kind in taught}


def _own_or_shipped_teacher(run: Run, kind: str, planned: Collection[str]) -> Path:
    for stage in teachers.names_for(kind):
        path = run.folder / stage / teachers.FILE_NAME
        if stage in planned or path.exists():
            return path
        if path.parent.exists():
            raise InputError(f"{path.parent} holds an unfinished expert; finish it first")
    if own := teachers.in_folder(run.folder, kind):
        return own
    if kind in run.config.for_stage(STUDENT).terrain.obstacles:
        raise InputError(f"there is no teacher for {kind}: train one in this run, or name one with --teachers")
    shipped = teachers.shipped(run.config.for_stage(STUDENT).student)
    return teachers.find([shipped], [kind], [kind])[kind]


def base_as_source(base: Mapping[str, Any]) -> dict[str, str]:
    """The base's checkpoint as one of a fork's `sources`."""
    return {checkpoints.BASE_EXPERT: files.fingerprint(base["networks"])}


def fork_is_outdated(fork: Mapping[str, Any], base: Mapping[str, Any]) -> bool:
    """Whether the base has changed since the fork began. Both are the content of a checkpoint."""
    if "sources" in fork:
        return bool(checkpoints.changed_sources(fork["sources"], base_as_source(base)))
    # Version 1 has no hashes. A base of a later version has been trained since.
    return base["format_version"] > 1 or fork["counters"]["inherited_steps"] != base["counters"]["steps"]


def student_is_outdated(run: Run, student: Mapping[str, Any], paths: Mapping[str, Path]) -> bool:
    """Whether the run's own teachers have changed since the student began. Other named teachers are refused."""
    named_then = student["experiment_config"]["training"]["teacher_checkpoint"] or ""
    named_now = run.config.for_stage(STUDENT).teachers
    if "sources" in student:
        changed = checkpoints.changed_sources(student["sources"], teachers.as_sources(paths))
    elif named_then or named_now:
        # Version 1 has no hashes, so only the names compare.
        same = [Path(name).absolute() for name in named_then.split(",")] == [Path(n).absolute() for n in named_now]
        changed = [] if same else ["their names"]
    else:
        # A teacher's checkpoint of a later version has been trained since.
        beside = (path.with_name(files.CHECKPOINT_NAME) for path in paths.values())
        return any(path.exists() and files.read(path)["format_version"] > 1 for path in beside)
    if changed and (named_then or named_now):
        raise InputError(
            f"{run.checkpoint(STUDENT)} was trained with --teachers {named_then or 'unset'},"
            f" and resumes only with the same weights; changed: {', '.join(changed)}"
        )
    return bool(changed)
