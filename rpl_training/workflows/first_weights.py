"""Finds the file that `--init` means for a stage, and starts the stage from it."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from rpl_sim2sim.assets import POLICIES
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import fine_tuning, teachers
from rpl_training.algorithms.checkpoints import is_student
from rpl_training.config.run import BASE, STUDENT, RunConfig
from rpl_training.networks import export
from rpl_training.ops import files, ranks
from rpl_training.workflows.stages import Run

SHIPPED = "shipped"


def normalised(init: str) -> str:
    """A value of `--init` that means the same from any folder."""
    return init if init == SHIPPED else str(Path(init).resolve())


def find(run: Run, stage: str) -> Path | None:
    """The file that a stage starts from, or None for random weights."""
    init = run.init.get(stage)
    if not init:
        return None
    if init == SHIPPED:
        config = run.config.for_stage(STUDENT)
        if stage == STUDENT:
            return _shipped_student(config)
        init = str(teachers.shipped(config.student))
    path = Path(init)
    if path.is_dir():
        return _in_folder(path, stage)
    if not path.is_file():
        raise InputError(f"--init takes {SHIPPED}, a run's folder or a file; there is no {path}")
    return path if is_student(path) == (stage == STUDENT) else None


def check(run: Run, planned: Sequence[str]) -> None:
    """Refuse an `--init` that would have no effect."""
    asked = [stage for stage in planned if run.init.get(stage) and not run.is_fork(stage)]
    saved = {stage: content for stage in asked if (content := run.saved(stage))}
    for stage, content in saved.items():
        if content.get("init") != run.init[stage]:
            began = content.get("init") or "random weights"
            raise InputError(f"{run.checkpoint(stage)} began from {began}; to fine-tune anew, give another --run")
    if asked and not saved and not any(find(run, stage) for stage in asked):
        raise InputError(f"{run.init[asked[0]]} has no weights for {' or '.join(asked)}")


def start(run: Run, stage: str, trainer: Any) -> Path | None:
    """Give a new stage its first weights, if it has any, and return their file."""
    path = find(run, stage)
    trainer.init = run.init.get(stage, "")
    if path:
        left_out = fine_tuning.start_from(trainer, path)
        ranks.say(f"{stage} starts from {path}" + (f". Not taken over: {', '.join(left_out)}." if left_out else ""))
    elif run.init.get(stage):
        ranks.say(f"{stage} starts from random weights, since {run.init[stage]} has none for it.")
    return path


def _in_folder(folder: Path, stage: str) -> Path | None:
    """The folder is a run's, a stage's, or one of teachers. A checkpoint is never older than the product beside it."""
    product = export.FILE_NAME if stage == STUDENT else teachers.FILE_NAME
    names = [STUDENT] if stage == STUDENT else [*teachers.names_for(stage), BASE, teachers.OPEN_GROUND_TEACHER]
    candidates = [folder / name / file for name in (*names, ".") for file in (files.CHECKPOINT_NAME, product)]
    candidates += [folder / f"{name}.pt" for name in names]
    return next((path for path in candidates if path.is_file() and is_student(path) == (stage == STUDENT)), None)


def _shipped_student(config: RunConfig) -> Path:
    """The one that has most of the rig's cameras, and then fewest others."""
    wanted = set(config.rig.cameras)

    def likeness(path: Path) -> tuple[int, int]:
        own = {camera.name for camera in Network(path).description.cameras}
        return len(own & wanted), -len(own - wanted) if own & wanted else 0

    return max(POLICIES.values(), key=likeness)
