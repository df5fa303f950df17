"""Builds a task without Holosoma's launcher."""

from __future__ import annotations

from typing import Any

from holosoma.config_types.env import get_tyro_env_config
from holosoma.config_types.experiment import ExperimentConfig
from holosoma.utils.common import seeding
from holosoma.utils.helpers import get_class
from holosoma.utils.simulator_config import set_simulator_type

from rpl_training.env.task import LocoManipulation
from rpl_training.ops import ranks


def build_task(experiment: ExperimentConfig, device: str, **options: Any) -> LocoManipulation:
    """Seed the random generators, and build the experiment's task. `options` go to its class."""
    set_simulator_type(experiment.simulator)
    seeding(experiment.training.seed + ranks.rank())
    return get_class(experiment.env_class)(get_tyro_env_config(experiment), device=device, **options)
