from dataclasses import replace

import numpy as np
import pytest

from rpl_sim2sim import Conditions, Policy, Session
from rpl_sim2sim.control.preflight import Preflight, Verdict, missing_protections
from rpl_sim2sim.policy.obstruction import Envelope
from rpl_sim2sim.robot import Remote, Telemetry
from rpl_sim2sim.transport import Channel
from rpl_sim2sim.transport.link import Reading

SOUND = Telemetry(casing_c=np.full(29, 40.0), mode_machine=15, battery_percent=80)


@pytest.fixture(scope="module")
def hanging():
    """The policy, and what a limp robot in its band senses just after it was hung there."""
    policy = Policy()
    session = Session(policy, conditions=Conditions(sensors="ideal"))
    return policy, [session.step(Remote()) for _ in range(60)]


def judged(hanging, telemetry=SOUND, rival_step=None, state=None, depth=lambda depth_m: depth_m, age_s=0.05, **options):
    policy, snapshots = hanging
    preflight = Preflight(policy, Channel(), **options)
    for step, snapshot in enumerate(snapshots):
        reading = Reading(snapshot.state._replace(**state or {}), Remote(), telemetry, step == rival_step)
        depth_m = None if step % 5 else depth(snapshot.depth_m)
        preflight.observe(0.02 * step, reading, depth_m, np.full(2, age_s))
    return preflight


def test_a_sound_robot_passes(hanging):
    assert {finding.verdict for finding in judged(hanging).findings()} == {Verdict.OK}


@pytest.mark.parametrize(
    ("change", "objection"),
    [
        ({"rival_step": 40}, "other controllers"),
        ({"telemetry": SOUND._replace(mode_machine=4)}, "23 joints"),
        ({"telemetry": SOUND._replace(casing_c=np.full(29, 130.0))}, "casing is at 130 C"),
        ({"telemetry": SOUND._replace(fault_bits=np.ones(29))}, "fault 0x1"),
        ({"telemetry": SOUND._replace(battery_percent=10)}, "battery is at 10%"),
        ({"state": {"quat_wxyz": np.eye(4)[0], "angular_velocity_b": np.zeros(3)}}, "the IMU is frozen"),
        ({"depth": lambda depth_m: None}, "no frames"),
        ({"depth": lambda depth_m: depth_m + np.inf}, "camera back: everything is out of its range"),
        ({"depth": lambda depth_m: depth_m * 1000}, "millimetres"),
        ({"depth": lambda depth_m: depth_m[::-1]}, "front and back are swapped"),
        ({"depth": lambda depth_m: depth_m[:, ::-1, ::-1]}, "camera front: pitch"),
        ({"age_s": 0.4}, "400 ms old"),
    ],
)
def test_each_fault_forbids_starting(hanging, change, objection):
    assert objection in judged(hanging, **change).objection()


def test_a_dry_run_may_go_on_beside_another_controller(hanging):
    assert judged(hanging, rival_step=40, tolerates_rivals=True).objection() == ""


def test_a_robot_is_not_judged_before_it_has_been_heard_for_a_second(hanging):
    policy, snapshots = hanging
    assert "only just appeared" in judged((policy, snapshots[:40])).objection()


def test_a_camera_that_misses_some_frames_passes(hanging):
    policy, snapshots = hanging
    last = replace(snapshots[55], depth_m=np.where([[[True]], [[False]]], snapshots[55].depth_m, 0))
    assert judged((policy, [*snapshots[:55], last])).objection() == ""


def test_the_default_binding_and_a_policy_without_an_envelope_lack_protections(format_1_policy):
    policy = Policy(format_1_policy)
    assert "fault bits" in missing_protections("far", policy)[0]
    assert ["refuses nothing" in lack for lack in missing_protections("sdk2py", policy)] == [True]
    policy.description = replace(policy.description, envelope=Envelope())
    assert not missing_protections("sdk2py", policy)
