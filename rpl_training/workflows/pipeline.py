"""The stages of a run: experts from random weights, teachers forked from a base expert, and the student.

Each stage has a folder in the run's, and continues from the checkpoint there.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from holosoma.config_types.env import get_tyro_env_config
from holosoma.config_types.experiment import ExperimentConfig
from holosoma.utils.common import seeding
from holosoma.utils.helpers import get_class
from holosoma.utils.simulator_config import set_simulator_type

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.algorithms.trainer import Counters
from rpl_training.config import defaults
from rpl_training.networks import export
from rpl_training.ops import files, ranks
from rpl_training.presets.changes import with_learner, with_training
from rpl_training.presets.families import Family
from rpl_training.presets.task import TEACHER_TERRAIN

CPU_ENVS = 64


@dataclass(frozen=True)
class Run:
    """What is None is as in the preset."""

    folder: Path
    device: str
    seed: int | None = None
    num_envs: int | None = None
    """Of all ranks together."""
    iterations: int | None = None
    """A limit for each stage, besides its minutes."""

    def configure(self, preset: ExperimentConfig, minutes: float | None) -> ExperimentConfig:
        num_envs = self.num_envs or (CPU_ENVS if self.device == "cpu" else preset.training.num_envs)
        if num_envs % ranks.count():
            raise InputError(f"{num_envs} robots do not divide among {ranks.count()} processes; change --envs")
        seed = preset.training.seed if self.seed is None else self.seed
        learner = preset.algo.config
        return with_learner(
            with_training(preset, seed=seed, num_envs=num_envs // ranks.count()),
            minutes=minutes or learner.minutes,
            num_learning_iterations=self.iterations or learner.num_learning_iterations,
        )


def build_task(config: ExperimentConfig, device: str, **options: Any) -> Any:
    """This and the next are the steps of Holosoma's launcher that lead up to learning."""
    set_simulator_type(config.simulator)
    seeding(config.training.seed + ranks.rank())
    return get_class(config.env_class)(get_tyro_env_config(config), device=device, **options)


def build_trainer(config: ExperimentConfig, device: str, log_dir: Path) -> Any:
    env = build_task(config, device)
    trainer = get_class(config.algo._target_)(device=device, env=env, config=config.algo.config, log_dir=log_dir)
    trainer.setup()
    trainer.attach_checkpoint_metadata(config)
    return trainer


def train_experts(
    run: Run, family: Family, experts: Sequence[str], minutes: float | None, fork_minutes: float | None
) -> None:
    """`stairs` stands for both of its teachers, and `base` for none."""
    if "base" in family.experts:
        forks = [name for expert in experts for name in TEACHER_TERRAIN if name.startswith(expert)]
        base = _train_stage(run, "base", run.configure(family.experts["base"], minutes))
        _train_forks(run, base, run.configure(family.experts["base"], fork_minutes or defaults.FORK_MINUTES), forks)
        return
    if "base" in experts or fork_minutes:
        raise InputError(f"this preset has no base and no forks: {', '.join(family.experts)} each start afresh")
    for name in experts:
        _train_stage(run, name, run.configure(family.experts[name], minutes))


def _train_forks(run: Run, trainer: Any, config: ExperimentConfig, names: Sequence[str]) -> None:
    """The forks reuse the base's simulation and captured graphs, so only the base pays for starting up."""
    base_checkpoint, base_iterations = trainer.log_dir / files.CHECKPOINT_NAME, trainer.counters.iterations
    trainer.config = config.algo.config
    trainer.attach_checkpoint_metadata(config)
    for name in names:
        trainer.log_dir = run.folder / name
        trainer.load(base_checkpoint)
        trainer.counters = Counters(inherited_iterations=base_iterations)
        trainer.env.terrain.assign_kinds(TEACHER_TERRAIN[name])
        trainer.env.reset_all()
        _resume(trainer)
        if trainer.counters.inherited_iterations != base_iterations:
            raise InputError(
                f"{trainer.log_dir} was forked from an earlier state of the base; move it away to fork anew"
            )
        _learn(trainer)


def train_student(run: Run, preset: ExperimentConfig, minutes: float | None, sources: Sequence[str | Path]) -> None:
    """Without `sources` of teachers: the run's own, and the shipped one for any terrain that the run has none for."""
    kinds, shipped = list(TEACHER_TERRAIN), teachers.shipped(preset.algo.config)
    paths = teachers.find(sources or [_own_teacher(run, kind) or shipped for kind in kinds], kinds)
    for kind, path in zip(kinds, paths):
        ranks.say(f"Teacher for {kind}: {path}")
    preset = with_training(preset, teacher_checkpoint=",".join(map(str, sources)) or None)
    _train_stage(run, "student", run.configure(preset, minutes), paths)
    ranks.say(f"The policy is {run.folder / 'student' / export.FILE_NAME}")


def _own_teacher(run: Run, kind: str) -> Path | None:
    own = teachers.in_folder(run.folder, kind)
    begun = [folder for name in teachers.names_for(kind) if (folder := run.folder / name).exists()]
    if begun and not own:
        raise InputError(f"{begun[0]} holds an unfinished expert; finish it first")
    return own


def _train_stage(run: Run, name: str, config: ExperimentConfig, teacher_paths: Sequence[Path] = ()) -> Any:
    checkpoint = run.folder / name / files.CHECKPOINT_NAME
    if checkpoint.exists():
        saved, present = map(_choices, (files.read(checkpoint)["experiment_config"], config.to_serializable_dict()))
        for choice in saved:
            if saved[choice] != present[choice]:
                raise InputError(f"{checkpoint} was trained with {choice} {saved[choice]}, and resumes only with that")
    trainer = build_trainer(config, run.device, checkpoint.parent)
    if teacher_paths:
        trainer.load_teacher(teacher_paths)
    _resume(trainer)
    _learn(trainer)
    return trainer


def _choices(config: dict[str, Any]) -> dict[str, str]:
    """Those that a checkpoint's tensors would not give away."""
    motions = config["command"]["setup_terms"]["arm_reference"]["params"].get("motions")
    return {
        "the presets of": config["training"]["project"],
        "--motions": Path(motions or "unset").name,
        "--teachers": config["training"]["teacher_checkpoint"] or "unset",
    }


def _resume(trainer: Any) -> None:
    checkpoint = trainer.log_dir / files.CHECKPOINT_NAME
    if checkpoint.exists():
        trainer.load(checkpoint)
        ranks.say(f"Resuming {checkpoint} after {trainer.counters.iterations} iterations.")


def _learn(trainer: Any) -> None:
    trainer.learn()
    ranks.say(
        f"{trainer.log_dir.name} is done: {trainer.samples:,} steps in {trainer.counters.elapsed_s / 60:.1f} minutes."
    )
