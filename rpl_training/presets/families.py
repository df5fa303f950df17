"""Which presets make up a run of `rpl-train`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Callable, Mapping

from holosoma.config_types.experiment import ExperimentConfig

from rpl_training.presets import experiments, omni, parity


@dataclass(frozen=True)
class Family:
    experts: Mapping[str, ExperimentConfig]
    """Those that start from random weights. If one is named `base`, the teachers are forked from it."""
    student: ExperimentConfig

    def changed(self, change: Callable[[ExperimentConfig], ExperimentConfig]) -> Family:
        experts = {name: change(preset) for name, preset in self.experts.items()}
        return replace(self, experts=experts, student=change(self.student))


FAMILIES = {
    "fast": Family({"base": experiments.fast_base}, experiments.fast_student),
    "omni": Family({"base": omni.base}, omni.student),
    "parity": Family({name: getattr(parity, name) for name in parity.TERRAIN_OF_EXPERT}, parity.student),
}
