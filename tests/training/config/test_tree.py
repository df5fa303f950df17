import math
import random

import pytest

from rpl_sim2sim.errors import InputError
from rpl_training.config import RunConfig, tree
from rpl_training.config.commands import HandForceConfig
from rpl_training.presets import FAST, OMNI, PARITY, PRESETS


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"vertcal_n": (0, 1)}, "no setting hands.vertcal_n; the nearest is hands.vertical_n"),
        ({"vertical_n": (5, -25)}, "hands.vertical_n: the lower end comes first"),
        ({"zero_chance": 1.5}, "hands.zero_chance: .* less than or equal to 1, got 1.5"),
        ({"torque_share": math.nan}, "hands.torque_share: .* finite"),
        ({"reach_m": 0.1}, "hands.reach_m: .* tuple"),
    ],
)
def test_bad_values_are_refused_by_path(values, cause):
    with pytest.raises(InputError, match=cause):
        tree.parse(HandForceConfig, values, "hands")


@pytest.mark.parametrize("before", PRESETS)
@pytest.mark.parametrize("after", PRESETS)
def test_the_changes_between_two_trees_turn_one_into_the_other(before, after):
    start, goal = PRESETS[before].for_stage("student"), PRESETS[after].for_stage("student")
    changed = start.changed(tree.changes_between(start, goal))
    assert list(tree.leaves(changed).items()) == list(tree.leaves(goal).items())


def test_a_change_reaches_its_setting_in_every_stage_and_no_other():
    rng = random.Random(0)
    for preset in (FAST, OMNI, PARITY):
        numbers = [path for path, value in tree.leaves(preset.for_stage("student")).items() if type(value) is float]
        numbers.remove("commands.arm_reference.clip_length_s")
        overridden = [path for own in preset.by_stage.values() for path in own if path in numbers]
        for path in rng.sample(numbers, 4) + overridden[:2]:
            changed = preset.changed({path: 0.123})
            for stage in preset.fresh_stages:
                assert tree.changes_between(preset.for_stage(stage), changed.for_stage(stage)) == {path: 0.123}


def test_a_change_for_one_stage_leaves_the_others():
    changed = PARITY.changed({"by_stage.stairs.rewards.stumble.weight": -7})
    weights = {stage: changed.for_stage(stage).rewards["stumble"].weight for stage in ("stones", "stairs", "slopes")}
    assert weights == {"stones": -10, "stairs": -7, "slopes": 0}


def test_a_fork_has_the_settings_of_its_base():
    staggered = [OMNI.for_stage(stage).terrain.ranges.staggered_share for stage in ("base", "stones", "student")]
    assert staggered == [0.6, 0.6, 0.4]


def test_none_removes_an_entry_and_unsets_an_optional_setting():
    changed = FAST.changed({"rewards.drift": None, "commands.hand_forces.redraw_s": None})
    assert set(FAST.rewards) - set(changed.rewards) == {"drift"}
    assert changed.commands.hand_forces.redraw_s is None
    with pytest.raises(InputError, match=r"rewards\.drfit; the nearest is rewards\.drift"):
        FAST.changed({"rewards.drfit": None})


@pytest.mark.parametrize(
    ("path", "value"),
    [("terrain.ranges.tread_m", (0, 1)), ("expert.lower.hidden_sizes", ()), ("expert.adam_betas", (0.9, 1))],
)
def test_the_items_of_a_tuple_have_bounds(path, value):
    with pytest.raises(InputError, match=path):
        FAST.changed({path: value})


def test_minutes_and_steps_replace_each_other():
    timed = FAST.changed({"student.minutes": 2})
    assert (timed.student.steps, timed.student.minutes) == (None, 2)
    counted = timed.changed({"student.steps": 1e6})
    assert (counted.student.steps, counted.student.minutes) == (1_000_000, None)
    assert isinstance(counted, RunConfig)
