"""Trains a run's stages in turn. Each continues from its checkpoint, unless what it learnt from has changed."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import Any, Mapping, Sequence

from rpl_sim2sim.policy.limits import check_description
from rpl_training.algorithms import checkpoints
from rpl_training.algorithms.trainer import Counters, build_trainer
from rpl_training.config.run import BASE, STUDENT
from rpl_training.networks import export
from rpl_training.ops import ranks
from rpl_training.workflows import first_weights, preflight, run_record, stages
from rpl_training.workflows.loggers import logging_to_wandb
from rpl_training.workflows.stages import Run


def train(run: Run, planned: Sequence[str]) -> None:
    """Train the stages that `stages_for` names, and then `student` if it is among them."""
    preflight.check(run, planned)
    _train_experts(run, planned)
    if STUDENT in planned:
        _train_student(run, planned)


def _train_experts(run: Run, planned: Sequence[str]) -> None:
    for stage in planned:
        if stage != STUDENT and not run.is_fork(stage):
            trainer = build_trainer(run.experiment(stage), run.device, run.folder / stage)
            _learn(run, planned, trainer)
            if stage == BASE:
                _train_forks(run, planned, trainer)
            # Its memory has to be free before the next stage takes its own.
            del trainer


def _train_forks(run: Run, planned: Sequence[str], trainer: Any) -> None:
    """The forks reuse the base's simulation and captured graphs, so only the base pays for starting up."""
    base = checkpoints.read(run.checkpoint(BASE))
    for stage in filter(run.is_fork, planned):
        experiment = run.experiment(stage)
        trainer.config = experiment.algo.config
        trainer.attach_checkpoint_metadata(experiment)
        trainer.log_dir = run.folder / stage
        trainer.restore(base, run.checkpoint(BASE))
        trainer.counters = Counters(inherited_steps=base["counters"]["steps"])
        trainer.inherited_sources = stages.base_as_source(base)
        trainer.env.terrain.assign_kinds(run.config.teacher_terrain(stage))
        trainer.env.reset_all()
        saved = run.saved(stage)
        if saved and stages.fork_is_outdated(saved, base):
            _start_afresh(run, stage, "the base has changed since it was forked")
        _learn(run, planned, trainer)


def _train_student(run: Run, planned: Sequence[str]) -> None:
    paths = stages.teacher_paths(run)
    for kind, path in paths.items():
        ranks.say(f"Teacher for {kind}: {path}")
    trainer = build_trainer(run.experiment(STUDENT), run.device, run.folder / STUDENT)
    check_description(trainer.description)
    trainer.load_teacher([paths.get(kind, "") for kind in run.config.for_stage(STUDENT).terrain.obstacle_kinds])
    saved = run.saved(STUDENT)
    if saved and stages.student_is_outdated(run, saved, paths):
        _start_afresh(run, STUDENT, "its teachers have changed")
    _learn(run, planned, trainer, paths)
    ranks.say(f"The policy is {run.folder / STUDENT / export.FILE_NAME}")


def _start_afresh(run: Run, stage: str, reason: str) -> None:
    # No rank may still be reading the checkpoint, nor look for it before it is gone.
    ranks.wait_for_all()
    if ranks.rank() == 0:
        ranks.say(f"{stage} starts afresh: {reason}. The earlier one is now {run.set_aside(run.folder / stage)}")
    ranks.wait_for_all()


def _learn(run: Run, planned: Sequence[str], trainer: Any, teacher_paths: Mapping[str, Path] | None = None) -> None:
    stage = trainer.log_dir.name
    init_file = None
    if run.checkpoint(stage).exists():
        trainer.load(run.checkpoint(stage))
        ranks.say(f"Resuming {run.checkpoint(stage)} after {trainer.counters.steps:,} steps.")
    elif not run.is_fork(stage):
        init_file = first_weights.start(run, stage, trainer)
    if ranks.rank() == 0:
        run_record.write(run, planned, teacher_paths or {}, init_file)
    with logging_to_wandb(run, stage) if trainer.share_done < 1 else nullcontext():
        trainer.learn()
    counters = trainer.counters
    ranks.say(f"{stage} is done: {counters.steps:,} steps in {counters.elapsed_s / 60:.1f} minutes.")
