import numpy as np
import pytest

from benchmarks.walking.tracking import Subject
from rpl_sim2sim.assets import POLICIES


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_shipped_student_crosses_a_short_course(score, short_course, direction):
    result = score("--course", short_course, "--direction", direction, "--payload", 2, "--trials", 2)
    assert (result["trials"], result["completed"], result["failures"]) == (2, 2, [])


@pytest.mark.parametrize("direction", ["backward", "left", "right"])
def test_the_omni_student_crosses_it_in_other_directions(score, short_course, direction):
    result = score("--course", short_course, "--policy", "omni", "--direction", direction, "--payload", 2)
    assert result["completed"] == 1


def test_the_head_student_crosses_it_forwards(score, short_course):
    assert score("--course", short_course, "--policy", "head", "--payload", 2)["completed"] == 1


@pytest.mark.parametrize("direction", ["left", "right"])
def test_sideways_on_flat_ground(score, flat, direction):
    assert score("--course", flat(2, 1), "--direction", direction, "--speed", 0.4)["completed"] == 1


@pytest.mark.parametrize("name", POLICIES)
def test_a_shipped_student_stays_where_it_stands(name):
    # A shuffle can take 10 s to build up.
    feet_m = Subject(POLICIES[name]).follow(16.0)["feet_m"]
    assert np.linalg.norm(feet_m - feet_m[0], axis=2).max() < 0.02
