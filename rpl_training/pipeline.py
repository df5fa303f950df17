"""The stages of a run: a base expert on all terrain, a teacher forked from it per terrain, and the student.

Each stage has a folder in the run's, and continues from the checkpoint there.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Sequence

import torch
from holosoma.config_types.env import get_tyro_env_config
from holosoma.config_types.experiment import ExperimentConfig
from holosoma.utils.common import seeding
from holosoma.utils.helpers import get_class

from rpl_sim2sim.errors import InputError
from rpl_training import export
from rpl_training.algorithms import teachers
from rpl_training.algorithms.files import CHECKPOINT_NAME
from rpl_training.algorithms.trainer import Counters
from rpl_training.presets import experiments
from rpl_training.presets.task import TEACHER_TERRAIN

CPU_ENVS = 64


@dataclass(frozen=True)
class Run:
    folder: Path
    device: str
    seed: int | None = None
    num_envs: int | None = None
    iterations: int | None = None
    """A limit for each stage, besides its minutes."""

    def configure(self, preset: ExperimentConfig, minutes: float) -> ExperimentConfig:
        default_envs = CPU_ENVS if self.device == "cpu" else preset.training.num_envs
        seed = preset.training.seed if self.seed is None else self.seed
        training = replace(preset.training, seed=seed, num_envs=self.num_envs or default_envs)
        iterations = self.iterations or preset.algo.config.num_learning_iterations
        budget = replace(preset.algo.config, minutes=minutes, num_learning_iterations=iterations)
        return replace(preset, training=training, algo=replace(preset.algo, config=budget))


def build_trainer(config: ExperimentConfig, device: str, log_dir: Path) -> Any:
    """The steps of Holosoma's launcher that lead up to learning."""
    seeding(config.training.seed)
    env = get_class(config.env_class)(get_tyro_env_config(config), device=device)
    trainer = get_class(config.algo._target_)(device=device, env=env, config=config.algo.config, log_dir=log_dir)
    trainer.setup()
    trainer.attach_checkpoint_metadata(config)
    return trainer


def train_experts(run: Run, names: Sequence[str], base_minutes: float, fork_minutes: float) -> None:
    """The forks reuse the base's simulation and captured graphs, so only the base pays for starting up."""
    base_dir = run.folder / "base"
    trainer = build_trainer(run.configure(experiments.fast_base, base_minutes), run.device, base_dir)
    _resume(trainer)
    _learn(trainer)
    base_iterations = trainer.counters.iterations
    fork_config = run.configure(experiments.fast_base, fork_minutes)
    trainer.config = fork_config.algo.config
    trainer.attach_checkpoint_metadata(fork_config)
    for name in names:
        trainer.log_dir = run.folder / name
        trainer.load(base_dir / CHECKPOINT_NAME)
        trainer.counters = Counters(inherited_iterations=base_iterations)
        trainer.env.terrain.assign_kinds(TEACHER_TERRAIN[name])
        trainer.env.reset_all()
        _resume(trainer)
        if trainer.counters.inherited_iterations != base_iterations:
            raise InputError(
                f"{trainer.log_dir} was forked from an earlier state of the base; move it away to fork anew"
            )
        _learn(trainer)


def train_student(run: Run, minutes: float) -> None:
    """Learns from the run's own teachers, and from the shipped one for any terrain that the run has none for."""
    paths = []
    for name in TEACHER_TERRAIN:
        own = run.folder / name / teachers.FILE_NAME
        if own.parent.exists() and not own.exists():
            raise InputError(f"{own.parent} holds an unfinished expert; finish it first")
        paths.append(own if own.exists() else teachers.SHIPPED_DIR / f"{name}.pt")
        print(f"Teacher for {name}: {paths[-1]}", flush=True)
    trainer = build_trainer(run.configure(experiments.fast_student, minutes), run.device, run.folder / "student")
    trainer.load_teacher(paths)
    _resume(trainer)
    _learn(trainer)
    print(f"The policy is {trainer.log_dir / export.FILE_NAME}", flush=True)


def _resume(trainer: Any) -> None:
    checkpoint = trainer.log_dir / CHECKPOINT_NAME
    if checkpoint.exists():
        trainer.load(checkpoint)
        print(f"Resuming {checkpoint} after {trainer.counters.iterations} iterations.", flush=True)


def _learn(trainer: Any) -> None:
    trainer.learn()
    minutes = trainer.counters.elapsed_s / 60
    print(f"{trainer.log_dir.name} is done: {trainer.samples:,} steps in {minutes:.1f} minutes.", flush=True)


def pick_device() -> str:
    return "cuda:0" if torch.cuda.is_available() else "cpu"
