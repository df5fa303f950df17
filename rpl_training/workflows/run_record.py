"""A run's `config.yaml`: every setting of every stage so far, and how the run was made."""

from __future__ import annotations

import json
import platform
import shutil
import subprocess
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence

import rpl_training
from rpl_training.config import files as config_files
from rpl_training.config import tree
from rpl_training.config.run import EXPERT_SECTIONS, STUDENT, STUDENT_SECTIONS, RunConfig
from rpl_training.ops import files, ranks
from rpl_training.workflows.stages import Run

PACKAGES = ("holosoma", "torch", "warp-lang", "mujoco", "mujoco-warp", "numpy")
CHECKOUT = Path(rpl_training.__file__).parents[1]


class Earlier(NamedTuple):
    """What earlier commands wrote."""

    config: RunConfig
    record: dict[str, Any]


def earlier(run: Run) -> Earlier | None:
    """The run's `config.yaml`, unless there is none or it is a user's own file."""
    path = run.folder / config_files.FILE_NAME
    if not path.exists():
        return None
    file = config_files.read(path)
    return Earlier(file.whole(), file.record) if file.record else None


def motion_files(run: Run, planned: Sequence[str]) -> list[Path]:
    """The motion libraries that the planned stages play."""
    names = {run.config.for_stage(stage).commands.arm_reference.motions for stage in planned}
    return [Path(name) for name in sorted(names) if name]


def write(run: Run, planned: Sequence[str], teacher_paths: Mapping[str, Path], init_file: Path | None) -> None:
    """Record the planned stages' settings, and keep those of the stages that other commands trained."""
    path = run.folder / config_files.FILE_NAME
    before = earlier(run)
    if path.exists() and not before:
        ranks.say(f"{path} becomes the run's record. Your file of that name is now {run.set_aside(path)}")
    old = before.record if before else {}
    others = [stage for stage in old.get("stages", ()) if stage not in planned]
    commands = old.get("commands", [])
    teachers = {kind: str(teacher.absolute()) for kind, teacher in teacher_paths.items()}
    inputs = (*motion_files(run, planned), *teacher_paths.values(), *run.code_files, *filter(None, [init_file]))
    record = {
        "stages": (*others, *planned),
        "commands": commands if commands[-1:] == [run.command] else [*commands, run.command],
        "processes": ranks.count(),
        "commit": _commit(),
        "versions": _versions(),
        "code": list(dict.fromkeys([*old.get("code", ()), *map(str, run.code_files)])),
        "teachers": teachers or old.get("teachers", {}),
        "init": {**old.get("init", {}), **{stage: run.init[stage] for stage in planned if stage in run.init}},
        "sha256": {**old.get("sha256", {}), **{str(file.absolute()): files.sha256(file) for file in inputs}},
    }
    config = _combined(run.config, planned, before.config, others) if before else run.config
    with files.replacing(path) as file:
        file.write(config_files.to_yaml(config, record).encode())


def _combined(present: RunConfig, planned: Sequence[str], before: RunConfig, others: Sequence[str]) -> RunConfig:
    """One tree that gives the planned stages their present settings, and the others those that they had."""
    kept: Sequence[str] = ()
    if STUDENT in others:
        kept = STUDENT_SECTIONS
    elif others and list(planned) == [STUDENT]:
        kept = EXPERT_SECTIONS
    shared = replace(present, by_stage={}, **{section: getattr(before, section) for section in kept})
    by_stage = {}
    for stage in shared.fresh_stages:
        own = (before if stage in others else present).for_stage(stage)
        unused = EXPERT_SECTIONS if stage == STUDENT else STUDENT_SECTIONS
        differences = tree.changes_between(shared, own)
        by_stage[stage] = {path: value for path, value in differences.items() if not tree.is_within(path, unused)}
    return replace(shared, by_stage={stage: own for stage, own in by_stage.items() if own})


def _versions() -> dict[str, str]:
    packages = {package: metadata.version(package) for package in PACKAGES}
    return {"rpl": rpl_training.__version__, "python": platform.python_version(), **packages}


def _commit() -> str | None:
    """Of RPL's checkout, with `-dirty` if that has changes, or of the git URL that it was installed from."""
    if (CHECKOUT / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(CHECKOUT), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    for installed in metadata.distributions(name="rpl"):
        return json.loads(installed.read_text("direct_url.json") or "{}").get("vcs_info", {}).get("commit_id")
    return None
