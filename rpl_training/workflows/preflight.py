"""Finds what would stop any stage of a command, before the first one trains. It changes no file."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any, Mapping, Sequence

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.limits import check_description
from rpl_sim2sim.policy.observation import TERMS
from rpl_training.algorithms import checkpoints, fine_tuning, teachers
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.config import check_run, tree
from rpl_training.config.run import BASE, STUDENT
from rpl_training.ops import files
from rpl_training.presets.changes import with_terrain, with_training
from rpl_training.workflows import first_weights, run_record, stages
from rpl_training.workflows.stages import Run

REHEARSAL_ROBOTS = 64
SHARED_WITH_TEACHERS = ("robot", "observations")


def check(run: Run, planned: Sequence[str]) -> None:
    """Raise InputError unless the planned stages can all be trained or resumed."""
    check_run(run.config)
    run_record.earlier(run)
    first_weights.check(run, planned)
    if STUDENT in planned:
        _check_robot_can_observe(run)
    teacher_paths = stages.teacher_paths(run, planned) if STUDENT in planned else {}
    _check_recorded_hashes(run, planned, teacher_paths)
    # The teachers that this command trains, by their stage.
    made = {run.folder / stage / teachers.FILE_NAME: stage for stage in planned}
    own_teachers = [made[path] for path in teacher_paths.values() if path in made]
    for stage in own_teachers:
        _check_teacher_will_fit(run, stage)

    changing: set[str] = set()
    for stage in planned:
        parents = own_teachers if stage == STUDENT else [BASE] if run.is_fork(stage) else []
        if _will_train(run, stage, parent_changes=bool(changing & set(parents)), teacher_paths=teacher_paths):
            changing.add(stage)

    # The first stage is about to be built anyway.
    for stage in planned[1:]:
        if not run.is_fork(stage):
            ready = [path for path in teacher_paths.values() if stage == STUDENT and path not in made]
            _rehearse(run, stage, ready)


def _check_robot_can_observe(run: Run) -> None:
    for name in run.config.for_stage(STUDENT).observations.groups["proprioception"].terms:
        if name not in TERMS:
            raise InputError(f"the student would observe {name}, which the robot lacks; see register_observation")


def _will_train(run: Run, stage: str, parent_changes: bool, teacher_paths: Mapping[str, Path]) -> bool:
    """Whether the stage's weights are going to change. A checkpoint that it would resume is checked on the way."""
    experiment = run.experiment(stage)
    saved = run.saved(stage)
    if saved is None or parent_changes or _is_outdated(run, stage, saved, teacher_paths):
        return True
    checkpoints.require_same_settings(saved, experiment.to_serializable_dict(), run.checkpoint(stage))
    counters = saved["counters"]
    return experiment.algo.config.share_done(counters["steps"], counters["elapsed_s"], counters["iterations"]) < 1


def _is_outdated(run: Run, stage: str, saved: Mapping[str, Any], teacher_paths: Mapping[str, Path]) -> bool:
    if stage == STUDENT:
        # A finished expert whose teacher file is missing is about to write it again.
        existing = {kind: path for kind, path in teacher_paths.items() if path.exists()}
        return stages.student_is_outdated(run, saved, existing)
    return run.is_fork(stage) and stages.fork_is_outdated(saved, checkpoints.read(run.checkpoint(BASE)))


def _check_recorded_hashes(run: Run, planned: Sequence[str], teacher_paths: Mapping[str, Path]) -> None:
    inputs = run_record.motion_files(run, planned)
    if run.config.for_stage(STUDENT).teachers:
        inputs += teacher_paths.values()
    inputs += filter(None, (first_weights.find(run, stage) for stage in planned if not run.checkpoint(stage).exists()))
    for path in inputs:
        if str(path) in run.expected_sha256 and files.sha256(path) != run.expected_sha256[str(path)]:
            raise InputError(
                f"{path} is not the file that the config's run had; to use it anyway, delete the config's record"
            )


def _check_teacher_will_fit(run: Run, stage: str) -> None:
    expert = run.config.for_stage(stage)
    student = run.config.for_stage(STUDENT)
    differing = [path for path in tree.changes_between(expert, student) if tree.is_within(path, SHARED_WITH_TEACHERS)]
    if expert.physics.control_period_s != student.physics.control_period_s:
        differing.append("the control period")
    if differing:
        raise InputError(f"{stage} could not teach the student, since they differ in {', '.join(differing)}")


def _rehearse(run: Run, stage: str, ready_teachers: Sequence[Path]) -> None:
    """Build a later stage in small, which runs every check that it makes of itself."""
    experiment = run.experiment(stage)
    robots = min(experiment.training.num_envs, REHEARSAL_ROBOTS)
    experiment = with_terrain(with_training(experiment, num_envs=robots), tiles_per_cell=1)
    with tempfile.TemporaryDirectory() as folder:
        trainer = build_trainer(experiment, run.device, Path(folder))
    if stage == STUDENT:
        check_description(trainer.description)
    for path in ready_teachers:
        teachers.read(path, trainer.env)
    if not run.checkpoint(stage).exists() and (init_file := first_weights.find(run, stage)):
        fine_tuning.start_from(trainer, init_file)
