from types import SimpleNamespace

import numpy as np
import pytest

from rpl_sim2sim.course import Course, Flat, Place, Stairs
from rpl_sim2sim.sim import PhysicsSample
from rpl_sim2sim.sim.gait import GaitMeter, GaitTally, summarise_gait

STEP_S = 0.05


def snapshot(sample, target_rad=0.0, roll_rad=0.0):
    command = SimpleNamespace(target_rad=np.full(29, target_rad))
    return SimpleNamespace(samples=[sample], motor_command=command, place=Place(1, 0, 0), torso_roll_rad=roll_rad)


def test_a_stride_by_hand(description):
    # The left sole's height, whether the right foot is down, and every joint's target.
    stride = [(0, True, 0), (0.04, True, 0), (0.08, False, 0.1), (0.02, False, 0), (0, True, 0)]
    meter = GaitMeter(Course(1.0, (Flat(2.0), Flat(1.0))), description.joints, STEP_S)
    for step, (left_z_m, right_down, target_rad) in enumerate(stride):
        sample = PhysicsSample(
            time_s=step * STEP_S,
            feet_down=(left_z_m == 0, right_down),
            foot_force_n=np.array([100.0 * step, 50.0]),
            feet_m=np.ones((2, 3)),
            soles_z_m=np.array([left_z_m, 0.0]),
            torque_shares=np.full(29, step / 4),
            joint_velocity_rad_s=np.full(29, -100.0 * (step < 3)),
            stumbling=step > 0,
            self_colliding=False,
            feet_striking=(step in (1, 3), False),
            is_on_a_stop=step == 0,
        )
        meter.add(snapshot(sample, target_rad, roll_rad=-0.1))
    assert summarise_gait([meter.tally]) == {
        "torque_limit_share": 0.2,
        "speed_limit_share": 0.6,
        "flight_share": 0.4,
        "double_support_share": 0.4,
        "stumble_share": 0.8,
        "self_collision_share": 0.0,
        "joint_stop_share": 0.2,
        "longest_flight_s": 0.1,
        "chatter_rad": pytest.approx(np.sqrt((0.05**2 + 0.1**2 + 0.05**2) / 3), abs=1e-4),
        "peak_foot_force_n": 400,
        "swing_clearance_m": 0.08,
        "landing_n": None,
        "stair_landing_n": None,
        "kicks_per_trial": 1,
        "torso_roll_deg": 5.7,
    }


def test_a_landing_is_the_hardest_20_ms_after_a_swing(description):
    meter = GaitMeter(Course(1.0, (Flat(0.6), Stairs(3, 0.1, 0.3))), description.joints, 0.01)
    forces_n = [2000] * 20 + [0] * 20 + [100, 900, 500] + [300] * 15 + [1500] * 5
    for step, force_n in enumerate(forces_n):
        loads = (np.array([force_n, 0]), np.ones((2, 3)), np.zeros(2), np.zeros(29), np.zeros(29))
        meter.add(snapshot(PhysicsSample(0.01 * step, (force_n > 0, False), *loads, False, False)))
    summary = summarise_gait([meter.tally])
    assert (summary["landing_n"], summary["stair_landing_n"], summary["torso_roll_deg"]) == (700, 700, None)


def test_walks_count_by_their_length():
    short = GaitTally(10, {"flight_share": 10}, 0.3, 900.0, [0.01])
    long = GaitTally(30, {"flight_share": 0}, 0.1, 500.0, [0.05, 0.09])
    assert list(summarise_gait([short, long]).values())[:5] == [0.25, 0.3, None, 900, 0.05]


def test_a_robot_that_fell_before_walking_has_no_measures():
    assert set(summarise_gait([GaitTally()]).values()) == {None}
