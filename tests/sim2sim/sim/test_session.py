import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

from rpl_sim2sim import Command, Conditions, InputError, Session
from rpl_sim2sim.control import Mode
from rpl_sim2sim.robot import Remote
from rpl_sim2sim.sim import Plan, run_trial

BLIND = Conditions(blind=True)
WALK = Command(velocity=(0.5, 0, 0))
WALKS = """
import pickle, sys
from rpl_sim2sim import Conditions, Session
from rpl_sim2sim.course import load_course
from rpl_sim2sim.sim import Plan, run_trial
from rpl_sim2sim.sim.two_process import open_two_process

walks = []
for opener in (Session, open_two_process):
    with opener("fast", load_course(sys.argv[1]), Conditions(payload_kg=2, action_delay_s=0.01)) as simulation:
        simulation.watchers.append(lambda snapshot: walks[-1].append(snapshot.qpos))
        for index in range(2):
            walks.append([])
            run_trial(simulation, Plan(), index)
with open(sys.argv[2], "wb") as file:
    pickle.dump(walks, file)
"""


def test_one_process_and_two_give_the_same_walk_to_the_last_bit(tmp_path):
    (tmp_path / "step.toml").write_text(
        'width = 2\nsection = [{kind="flat", length=0.9}, {kind="stairs", steps=1, rise=0.1, tread=0.6}]'
    )
    # A process can open DDS only once, and never closes it.
    subprocess.run([sys.executable, "-c", WALKS, tmp_path / "step.toml", tmp_path / "walks"], check=True, timeout=300)
    first, second, first_apart, second_apart = pickle.loads((tmp_path / "walks").read_bytes())
    assert first[-1][0] > 1.2 and not np.array_equal(first[0], second[0])
    np.testing.assert_array_equal(first_apart, first)
    np.testing.assert_array_equal(second_apart, second)


def test_a_trial_does_not_depend_on_those_before(flat):
    course = flat(0.8, 0.4)
    used, fresh = (Session(course=course, conditions=Conditions(action_delay_s=0.03)) for _ in range(2))
    run_trial(used, Plan(), 0)
    assert run_trial(used, Plan(gait=True), 1) == run_trial(fresh, Plan(gait=True), 1)
    np.testing.assert_array_equal(used.world.data.qpos, fresh.world.data.qpos)


def test_reset_stands_the_robot_and_later_steps_leave_a_snapshot_alone(flat):
    session = Session(course=flat(4, 1))
    standing = session.reset("backward", offset=(0.5, -0.2, 0.0))
    assert (standing.mode, standing.is_hanging, standing.has_fallen) == (Mode.RUNNING, False, False)
    assert standing.position_m == pytest.approx([2.5, -0.2, 0.75], abs=0.1) and np.cos(standing.yaw_rad) < -0.99

    snapshot = session.step(WALK, with_samples=True)
    before = pickle.dumps(copy.deepcopy(snapshot))
    for _ in range(10):
        later = session.step(WALK)
    assert pickle.dumps(copy.deepcopy(snapshot)) == before
    assert later.time_s - snapshot.time_s == pytest.approx(0.2) and not np.array_equal(later.depth_m, snapshot.depth_m)
    assert (len(snapshot.samples), later.samples) == (10, ())


def test_a_standing_robots_feet_carry_its_weight(flat):
    session = Session(course=flat(4, 1), conditions=Conditions(payload_kg=2, blind=True))
    session.reset()
    samples = [sample for _ in range(25) for sample in session.step(Command(), with_samples=True).samples]
    weight_n = 9.81 * session.model.body_subtreemass[1]
    assert np.mean([sample.foot_force_n.sum() for sample in samples]) == pytest.approx(weight_n, rel=0.05)
    assert all(samples[-1].feet_down) and samples[-1].soles_z_m == pytest.approx([0, 0], abs=0.005)


@pytest.mark.parametrize("period_s", [0.005, 0.015, 0.025])
def test_a_step_lasts_the_policys_own_period(edited_policy, period_s):
    session = Session(edited_policy(lambda fields: fields.update(control_period_s=period_s)), conditions=BLIND)
    assert session.step(Remote()).time_s == pytest.approx(period_s)


def test_a_policy_with_another_camera_size_walks(score, edited_policy, short_course):
    policy = edited_policy(lambda fields: fields["depth"].update(camera_size=[81, 144]))
    assert score("--policy", policy, "--course", short_course, "--sensors", "ideal")["completed"] == 1


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda session: session.step(WALK), r"call reset\(\)"),
        (lambda session: session.step((0.5, 0, 0)), "needs a Command"),
        (lambda session: session.reset("up"), "one of forward, backward"),
        (lambda session: session.reset(offset=(0, np.nan, 0)), "three finite values"),
    ],
)
def test_misuse_is_refused_by_cause(misuse, cause):
    with pytest.raises(InputError, match=cause):
        misuse(Session(conditions=BLIND))
