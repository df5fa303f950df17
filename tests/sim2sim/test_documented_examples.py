import re
from pathlib import Path

import numpy as np
import pytest

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def run_example(heading):
    """The variables that the first example under a heading leaves."""
    section = PAGE.read_text().split(f"\n## {heading}\n")[1]
    variables = {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], variables)
    return variables


def test_the_policy_example_gives_targets_and_gains():
    variables = run_example("Policy")
    pose = variables["policy"].default_pose
    assert 0.01 < np.abs(variables["target_rad"] - pose.target_rad).max() < 3
    np.testing.assert_array_equal([variables["kp"], variables["kd"]], [pose.kp, pose.kd])


def test_the_session_example_walks_up_the_ramp():
    snapshot = run_example("Session")["snapshot"]
    assert not snapshot.has_fallen
    assert snapshot.position_m[[0, 2]] == pytest.approx([4.5, 0.73 + 0.75], abs=0.1)
