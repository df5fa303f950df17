"""The files in released/ were written by release 0.4.1, and must keep their meaning. Never write them anew.

The policy is a tiny network with random weights. The recording is of that policy, on DEPTH_M: an idle step, a ramping
step, and the first six steps that the network ran.
"""

from pathlib import Path

import numpy as np
import pytest

from rpl_sim2sim import Command, Policy, RobotState
from rpl_sim2sim.course import Stones, load_course
from rpl_sim2sim.policy.recording import load_recording

RELEASED = Path(__file__).with_name("released")
DEPTH_M = np.linspace(0.3, 1.8, 2 * 135 * 240, dtype=np.float32).reshape(2, 135, 240)


def test_the_policy_gives_the_targets_and_gains_that_it_gave_then():
    policy = Policy(RELEASED / "policy.onnx")
    running = load_recording(RELEASED / "walk.rec")[1][2:]
    assert np.ptp(running["target_rad"], axis=0).max() > 0.01
    for step in running:
        state = RobotState(*(step[name] for name in RobotState._fields))
        command = policy.step(state, DEPTH_M, Command(velocity=(0.5, 0, 0)))
        np.testing.assert_allclose(command, [step["target_rad"], step["kp"], step["kd"]], atol=1e-5)
    np.testing.assert_allclose(policy.depth_input[:, 0], running["depth"][-1], atol=1e-3)


def test_the_recording_opens_and_plots(cli):
    description, steps = load_recording(RELEASED / "walk.rec")
    assert description == Policy(RELEASED / "policy.onnx").description
    assert steps["mode"].tolist() == [0, 1, 2, 2, 2, 2, 2, 2]
    assert np.isnan(steps["kp"][0]).all() and steps["velocity_command"][-1].tolist() == [0.5, 0, 0]
    assert cli("plot", RELEASED / "walk.rec").stdout == "walk.png\n"


def test_the_course_opens():
    course = load_course(str(RELEASED / "course.toml"))
    assert (course.width, len(course.sections), course.sections[7]) == (1.2, 15, Stones(4, 0.25, 0.6))
    assert (course.boundaries_m[-1], course.boundaries_z_m[-1]) == pytest.approx((25.15, 0))
