import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest
from training_support import TINY, rpl_train

from rpl_sim2sim.assets import STUDENT
from rpl_training.algorithms.teachers import SHIPPED_DIR
from rpl_training.presets import OMNI
from rpl_training.workflows.evaluation import task_of_policy
from rpl_training.workflows.evaluation.statistics import paper_mean_level, wilson_interval

RELEASED_POLICY = Path(__file__).parents[2] / "sim2sim" / "released" / "policy.onnx"


@pytest.mark.parametrize(
    ("success_by_level", "expected"),
    [
        ([1] * 10, 6.0),
        ([0.9] * 10, 5.89),
        ([0.6] * 10, 4.79),
        ([1] * 5 + [0] * 5, 4.5),
        ([1] * 9 + [0], 8.5),
        ([0] * 10, 0),
    ],
)
def test_the_papers_mean_level(success_by_level, expected):
    assert paper_mean_level(np.array(success_by_level)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("successes", "episodes"), [(0, 5), (38, 40), (100, 100)])
def test_intervals_are_wilsons(successes, episodes):
    expected = binomtest(successes, episodes).proportion_ci(method="wilson")
    assert wilson_interval(successes, episodes) == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.long
def test_the_shipped_student_is_evaluated(tmp_path):
    policy = shutil.copy(STUDENT, tmp_path / f"<b>{STUDENT.name}")
    assert task_of_policy(STUDENT).name == f"what {STUDENT} was trained on"
    brisk = ("--physics.episode-s", 10, "--commands.locomotion.crossing-pause-chance", 0)
    result = rpl_train("eval", policy, "--levels", 2, "--output", tmp_path, "--preset", "fast", *brisk)
    assert result.returncode == 0, result.stderr
    (report,) = tmp_path.glob("*.html")
    terrains = json.loads(report.with_suffix(".json").read_text())["terrains"]
    assert [terrain["episodes"] for terrain in terrains.values()] == [4] * 8
    assert sum(terrain["successes"] for terrain in terrains.values()) >= 20
    assert list(terrains["gaps"]["directions"]) == ["forward"] and len(terrains["buildings"]["directions"]) == 2
    assert (
        "&lt;b&gt;" in report.read_text() and "<b>" not in report.read_text() and "http" not in report.read_text()[:900]
    )


@pytest.mark.parametrize(
    ("policy", "preset"),
    [
        (SHIPPED_DIR / "lanes.pt", "fast-transformer"),
        (SHIPPED_DIR / "omni.pt", "omni-transformer"),
        (RELEASED_POLICY, "fast-transformer"),
    ],
    ids=["teachers", "omni teacher", "student"],
)
def test_a_file_that_records_no_task_gets_the_preset_that_it_fits(policy, preset):
    assert task_of_policy(policy).name.startswith(f"the {preset} preset")


@pytest.mark.slow
def test_each_run_is_evaluated_on_its_own_task_into_its_own_file(tmp_path):
    def evaluated(policy, *options):
        before = set(tmp_path.glob("*.json"))
        result = rpl_train("eval", policy, "--levels", 2, "--output", tmp_path, *options)
        assert result.returncode == 0, result.stderr
        (written,) = set(tmp_path.glob("*.json")) - before
        return list(json.loads(written.read_text())["terrains"]["stones"]["directions"])

    # Their last folders have the same names.
    fast, omni = (tmp_path / name / "runs" / "default" for name in ("a", "b"))
    small = ("--config", TINY, "--iterations", 1)
    rpl_train("student", "--run", fast, *small)
    changed = (*small, "--preset", "omni", "--terrain.ranges.width-m", 1, 1.1)
    rpl_train("expert", "base", "--run", omni, *changed)
    rpl_train("student", "--run", omni, *changed)
    assert evaluated(fast / "student" / "checkpoint.pt") == ["forward", "backward"]
    assert evaluated(omni / "student" / "checkpoint.pt") == ["forward", "backward", "left", "right"]
    assert evaluated(omni / "student" / "checkpoint.pt", "--preset", "fast") == ["forward", "backward"]
    for name in ("base/teacher.pt", "student/student.onnx"):
        experiment = task_of_policy(shutil.copy(omni / name, tmp_path / f"moved{name[name.index('.') :]}")).experiment
        assert experiment.terrain.terrain_term.ranges.width_m == (1, 1.1)
        assert experiment.simulator.config.sim.max_episode_length_s == OMNI.physics.episode_s
