"""What each study trains, and what it tests that on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Callable, Mapping

from holosoma.config_types.experiment import ExperimentConfig

from rpl_training.presets import changes, observations
from rpl_training.presets.families import FAMILIES, Family

Change = Callable[[ExperimentConfig], ExperimentConfig]
HAND_LOADS_KG = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5)


@dataclass(frozen=True)
class Arm:
    experts: str
    """Arms that name the same experts share them."""
    family: Family
    is_student: bool = True
    """Otherwise the teachers themselves are tested, each on its terrain."""
    paper_levels: tuple[float | None, ...] = ()
    """The paper's mean level on slopes, stairs up, stairs down and stones, where it gives one."""
    experts_are_shipped: bool = True


@dataclass(frozen=True)
class Study:
    arms: Mapping[str, Arm]
    tests: Mapping[str, Family | None]
    """The tasks to test on; None is the one that an arm was trained on."""


def cameras() -> Study:
    paper_levels: dict[str, dict[str | int, tuple[float | None, ...]]] = {
        "bidirectional": {"experts": (6.0,) * 4, 1: (6.0, 6.0, 5.9, 5.1), 2: (6.0,) * 4},
        "omnidirectional": {
            "experts": (None, None, None, 5.6),
            1: (6.0, 6.0, 5.9, 3.0),
            2: (6.0, 6.0, 5.9, 4.5),
            4: (6.0, 6.0, 6.0, 4.6),
        },
    }
    arms = {}
    for task, family in (("bidirectional", FAMILIES["fast"]), ("omnidirectional", FAMILIES["omni"])):
        arms[f"{task}-experts"] = Arm(task, family, False, paper_levels[task]["experts"])
        for count, rig in observations.RIGS.items():
            seeing = replace(family, student=changes.with_depth(family.student, cameras=rig))
            arms[f"{task}-{count}"] = Arm(task, seeing, True, paper_levels[task].get(count, ()))
    return Study(arms, {"as trained": None})


def _without_gate(preset: ExperimentConfig) -> ExperimentConfig:
    return changes.with_learner(preset, student=replace(preset.algo.config.student, gate_gain_s_m=0.0))


def _without_masks(preset: ExperimentConfig) -> ExperimentConfig:
    never = (1.0, 0.0, 0.0)
    return changes.with_depth(preset, faults={"side_mask_chances": never, "side_mask_chances_on_stones": never})


def _holding(per_hand_kg: float, preset: ExperimentConfig) -> ExperimentConfig:
    """Exactly that, and no other force on the hands."""
    preset = changes.with_params(preset, "command", "hand_forces", zero_chance=1.0)
    return changes.with_params(preset, "randomization", "payload", per_hand_kg=(per_hand_kg,) * 2, empty_chance=0.0)


def ablations() -> Study:
    full = FAMILIES["fast"]
    arms = {
        "full": Arm("loaded", full),
        "no-gate": Arm("loaded", replace(full, student=_without_gate(full.student))),
        "no-masks": Arm("loaded", replace(full, student=_without_masks(full.student))),
        "no-gate-no-masks": Arm("loaded", replace(full, student=_without_gate(_without_masks(full.student)))),
        "no-forces": Arm("unloaded", full.changed(partial(_holding, 0.0)), experts_are_shipped=False),
        # The ceiling: a test may be hard for reasons other than seeing.
        "experts": Arm("loaded", full, is_student=False),
    }
    tests: dict[str, Change] = {
        # Training's lanes are 0.8 m or wider, and its landings 0.6 m or longer.
        "narrow": partial(changes.with_tile_ranges, width_m=(0.55, 0.7)),
        "mixed": partial(changes.with_tile_ranges, second_obstacle_share=1.0, landing_length_m=(0.3, 0.5)),
        **{f"{load_kg:g} kg": partial(_holding, load_kg) for load_kg in HAND_LOADS_KG},
    }
    # Every arm meets the same task, and no mask: a deployed camera has none.
    unmasked = replace(full, student=_without_masks(full.student))
    return Study(arms, {name: unmasked.changed(change) for name, change in tests.items()})


STUDIES = {"cameras": cameras, "ablations": ablations}
