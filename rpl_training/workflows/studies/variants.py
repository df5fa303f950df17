"""What each study trains, and what it tests that on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Mapping

from rpl_training.config import RunConfig
from rpl_training.presets import FAST_TRANSFORMER, OMNI_TRANSFORMER
from rpl_training.presets.observations import RIGS

HAND_LOADS_KG = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5)
NO_GATE = {"student.network.gate_gain_s_m": 0.0}
NO_MASKS = {"rig.faults.side_mask_chances": (1.0, 0.0, 0.0), "rig.faults.side_mask_chances_on_stones": (1.0, 0.0, 0.0)}


@dataclass(frozen=True)
class Variant:
    """One of the policies that a study compares."""

    experts: str
    """Variants that name the same experts share them."""
    config: RunConfig
    is_student: bool = True
    """Otherwise the teachers themselves are tested, each on its terrain."""
    paper_levels: tuple[float | None, ...] = ()
    """The paper's mean level on slopes, stairs up, stairs down and stones, where it gives one."""
    experts_are_shipped: bool = True


@dataclass(frozen=True)
class Study:
    """Every variant takes every test."""

    variants: Mapping[str, Variant]
    tests: Mapping[str, RunConfig | None]
    """The settings whose task is tested on; None is the one that a variant was trained on."""


def cameras() -> Study:
    """Rigs of 1, 2 and 4 cameras and their teachers, walking lengthwise and at any heading."""
    paper_levels: dict[str, dict[str | int, tuple[float | None, ...]]] = {
        "bidirectional": {"experts": (6.0,) * 4, 1: (6.0, 6.0, 5.9, 5.1), 2: (6.0,) * 4},
        "omnidirectional": {
            "experts": (None, None, None, 5.6),
            1: (6.0, 6.0, 5.9, 3.0),
            2: (6.0, 6.0, 5.9, 4.5),
            4: (6.0, 6.0, 6.0, 4.6),
        },
    }
    variants = {}
    for task, preset in (("bidirectional", FAST_TRANSFORMER), ("omnidirectional", OMNI_TRANSFORMER)):
        levels = paper_levels[task]
        variants[f"{task}-experts"] = Variant(task, preset, is_student=False, paper_levels=levels["experts"])
        for count, rig in RIGS.items():
            seeing = preset.changed({"rig.cameras": rig})
            variants[f"{task}-{count}"] = Variant(task, seeing, paper_levels=levels.get(count, ()))
    return Study(variants, {"as trained": None})


def holding(per_hand_kg: float) -> dict[str, Any]:
    """The changes that put exactly this mass into each hand, and no other force."""
    return {
        "commands.hand_forces.zero_chance": 1.0,
        "randomization.payload.per_hand_kg": (per_hand_kg, per_hand_kg),
        "randomization.payload.empty_chance": 0.0,
    }


def ablations() -> Study:
    """The student without its gate, side masks or hand loads, on narrow lanes, chained obstacles and with loads."""
    variants = {
        "full": Variant("loaded", FAST_TRANSFORMER),
        "no-gate": Variant("loaded", FAST_TRANSFORMER.changed(NO_GATE)),
        "no-masks": Variant("loaded", FAST_TRANSFORMER.changed(NO_MASKS)),
        "no-gate-no-masks": Variant("loaded", FAST_TRANSFORMER.changed({**NO_GATE, **NO_MASKS})),
        "no-forces": Variant("unloaded", FAST_TRANSFORMER.changed(holding(0.0)), experts_are_shipped=False),
        # The ceiling: a test may be hard for reasons other than seeing.
        "experts": Variant("loaded", FAST_TRANSFORMER, is_student=False),
    }
    tests: dict[str, dict[str, Any]] = {
        # Training's lanes are 0.8 m or wider, and its landings 0.6 m or longer.
        "narrow": {"terrain.ranges.width_m": (0.55, 0.7)},
        "mixed": {"terrain.ranges.second_obstacle_share": 1.0, "terrain.ranges.landing_length_m": (0.3, 0.5)},
        **{f"{load_kg:g} kg": holding(load_kg) for load_kg in HAND_LOADS_KG},
    }
    # Every variant meets the same task, and no mask: a deployed camera has none.
    return Study(variants, {name: FAST_TRANSFORMER.changed({**NO_MASKS, **changes}) for name, changes in tests.items()})


STUDIES = {"cameras": cameras, "ablations": ablations}
