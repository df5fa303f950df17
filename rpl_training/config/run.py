"""`RunConfig`: every setting of every stage of a run, in one tree."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Dict, Mapping, Tuple

from pydantic import Field
from typing_extensions import Annotated
from tyro.conf import Suppress

from rpl_sim2sim.errors import InputError
from rpl_training.config import tree
from rpl_training.config.commands import CommandsConfig
from rpl_training.config.curriculum import CurriculumConfig
from rpl_training.config.learners import DaggerConfig, ForksConfig, PPOConfig
from rpl_training.config.randomization import RandomizationConfig
from rpl_training.config.rig import RigConfig
from rpl_training.config.robot import PhysicsConfig, RobotConfig
from rpl_training.config.terminations import TerminationsConfig
from rpl_training.config.terms import ObservationsConfig, Reward
from rpl_training.config.terrain import Shares, TerrainConfig
from rpl_training.config.values import Name, Settings

BASE = "base"
STUDENT = "student"
EXPERT_SECTIONS = ("expert", "forks", "specialties")
"""The sections that do not shape a student."""
STUDENT_SECTIONS = ("student", "rig", "teachers")
"""The sections that do not shape an expert."""
BUDGET_SECTIONS = ("expert", "forks", "student")

_SPECIALTIES = {
    "slopes": {"flat": 0.5, "slopes": 0.5},
    "stairs_up": {"stairs_up": 1.0},
    "stairs_down": {"stairs_down": 1.0},
    "stones": {"stones": 1.0},
}


@dataclass(frozen=True)
class RunConfig(Settings):
    """Start from a preset, and derive others with `changed`."""

    rewards: Dict[Name, Reward]
    """Each reward term's weight, function and parameters."""
    observations: ObservationsConfig
    rig: RigConfig
    project: str = "rpl"
    """Holosoma's launcher logs under this name."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 1
    envs: Annotated[int, Field(ge=8, le=65536)] = 8192
    """The number of robots, over all processes."""
    robot: RobotConfig = RobotConfig()
    physics: PhysicsConfig = PhysicsConfig()
    terrain: TerrainConfig = TerrainConfig()
    commands: CommandsConfig = CommandsConfig()
    randomization: RandomizationConfig = RandomizationConfig()
    curriculum: CurriculumConfig = CurriculumConfig()
    terminations: TerminationsConfig = TerminationsConfig()
    expert: PPOConfig = PPOConfig()
    forks: ForksConfig = ForksConfig()
    specialties: Dict[Name, Shares] = field(default_factory=_SPECIALTIES.copy)
    """The teachers, each with the shares of the terrain that it trains on."""
    student: DaggerConfig = DaggerConfig()
    teachers: Tuple[str, ...] = ()
    """Where the student's teachers are. If empty: the run's own, and else the shipped ones."""
    by_stage: Suppress[Dict[Name, Dict[str, Any]]] = field(default_factory=dict)
    """For a stage that starts from random weights: the settings, by path, in which it differs from the rest."""

    @property
    def fresh_stages(self) -> tuple[str, ...]:
        """The stages that start from random weights. Each builds a simulation of its own."""
        return (BASE, STUDENT) if self.forks.enabled else (*self.specialties, STUDENT)

    def for_stage(self, stage: str) -> RunConfig:
        """The settings as one stage has them, with `by_stage` applied. A fork has the base's."""
        own = self.by_stage.get(stage if stage in self.fresh_stages else BASE, {})
        return _with_values(replace(self, by_stage={}), own)

    def teacher_terrain(self, name: str) -> dict[str, float]:
        """The terrain shares of a teacher. A fork has only those kinds that its base has."""
        config = self.for_stage(name)
        shares = config.specialties[name]
        if not self.forks.enabled:
            return shares
        return {kind: share for kind, share in shares.items() if share and config.terrain.shares.get(kind)}

    def changed(self, changes: Mapping[str, Any]) -> RunConfig:
        """A checked copy with new values by path, such as `{"rewards.progress.weight": 5.0}`.

        A value replaces the setting or branch at its path, and None removes an entry from a table.
        It holds for every stage, unless its path starts with `by_stage.STAGE.`.
        """
        for_all: dict[str, Any] = {}
        for_one: dict[str, dict[str, Any]] = {stage: {} for stage in self.by_stage}
        for path, value in changes.items():
            if path.startswith("by_stage.") and path.count(".") >= 2:
                _, stage, own_path = path.split(".", 2)
                for_one.setdefault(stage, {})[own_path] = value
            elif tree.is_within(path, ["by_stage"]):
                raise InputError(f"{path} needs a stage and a setting, as in by_stage.student.envs")
            else:
                for_all[path] = value

        shared = _with_values(replace(self, by_stage={}), for_all)
        by_stage = {}
        for stage, own in for_one.items():
            before = _with_values(replace(self, by_stage={}), self.by_stage.get(stage, {}))
            after = _with_values(_with_values(before, for_all), own)
            if differences := tree.changes_between(shared, after):
                by_stage[stage] = differences
        return replace(shared, by_stage=by_stage)


def _with_values(config: RunConfig, values: Mapping[str, Any]) -> RunConfig:
    """Minutes take the place of a stage's steps, and steps that of its minutes."""
    for section in BUDGET_SECTIONS:
        for unit, other in (("steps", "minutes"), ("minutes", "steps")):
            if values.get(f"{section}.{unit}") is not None:
                config = tree.with_value(config, f"{section}.{other}", None)
    for path, value in values.items():
        config = tree.with_value(config, path, value)
    return tree.parse(RunConfig, config)
