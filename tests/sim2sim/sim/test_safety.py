from types import SimpleNamespace

import mujoco
import numpy as np
import pytest

from rpl_sim2sim.course import Course, Flat, Place, Stairs, Stones
from rpl_sim2sim.robot import MotorCommand
from rpl_sim2sim.sim import Outcome
from rpl_sim2sim.sim.safety import Breach, SafetyMeter
from rpl_sim2sim.sim.sampling import ForceLog
from rpl_sim2sim.sim.scoring import summarise
from rpl_sim2sim.sim.world import World

COURSE = Course(1.0, (Flat(4.0), Stones(8, 0.25, 0.25), Flat(1.0)))


def breaches(speed_m_s=0.6, from_m=0.0, tilt_deg=0.0, wall_n=0.0, blow_n=0.0, blow_steps=0):
    """Of 2 s at a command of 0.6 m/s. The blow on a foot begins 5 physics steps before a control step ends."""
    meter = SafetyMeter(COURSE, 0.02, 0.002)
    forces_n = np.zeros((1000, 2))
    forces_n[495 : 495 + blow_steps, 1] = blow_n
    half_rad = np.radians(tilt_deg) / 2
    for step, foot_forces_n in enumerate(forces_n.reshape(100, 10, 2), 1):
        qpos = np.array([from_m + speed_m_s * 0.02 * step, 0, 0.7, np.cos(half_rad), np.sin(half_rad), 0, 0])
        snapshot = SimpleNamespace(qpos=qpos, position_m=qpos[:3], foot_forces_n=foot_forces_n, wall_push_n=wall_n)
        snapshot.place = Place(qpos[0], 0, 0)
        meter.add(snapshot, 0.02 * step, 0.6)
    return {breach.measure: breach.value for breach in meter.breaches}


@pytest.mark.parametrize(
    ("within", "beyond", "expected"),
    [
        ({"blow_n": 7000, "blow_steps": 2}, {"blow_n": 1600, "blow_steps": 10}, {"foot_force_n": 1600}),
        ({"tilt_deg": 14.9}, {"tilt_deg": -15.1}, {"pelvis_tilt_deg": 15.1}),
        ({"wall_n": 99}, {"wall_n": 101}, {"wall_push_n": 101}),
        ({"speed_m_s": 1.09}, {"speed_m_s": 1.11}, {"overspeed_m_s": 0.51}),
        ({"speed_m_s": 2, "from_m": 4.0}, {"speed_m_s": 2, "from_m": 2.0}, {"overspeed_m_s": 1.4}),
    ],
)
def test_each_limit(within, beyond, expected):
    assert breaches(**within) == {} and breaches(**beyond) == pytest.approx(expected)


@pytest.mark.parametrize(("rise_m", "wall_x_m", "is_a_push"), [(0.08, 0.11, False), (0.5, 0.12, True)])
def test_a_knee_pushes_a_wall_but_a_toe_has_its_own_limit(description, rise_m, wall_x_m, is_a_push):
    world = World(Course(1.0, (Flat(1.0), Stairs(1, rise_m, 1.0))))
    world.hang(1.0 - wall_x_m, 0.0, 0.0, description.joints)
    world.data.qvel[0] = 1.0
    mujoco.mj_forward(world.model, world.data)
    log = ForceLog(world, 10)
    for step in range(10):
        world.step(MotorCommand.damping())
        log.note(step)
    assert log.foot_forces_n.max() > 100 and (log.wall_push_n > 100 if is_a_push else log.wall_push_n == 0)


def test_only_a_completed_trial_within_all_limits_is_safe():
    breach = Breach("wall_push_n", 120.0, 100.0, 2, "stairs", 2.5, 2.5, 3.0)
    trials = [("completed", ()), ("completed", (breach,)), ("fell", ()), ("fell", (breach,))]
    summary = summarise(
        [Outcome(1 + n, end, 1, "flat", 0, 0, 0, None, "", over) for n, (end, over) in enumerate(trials)]
    )
    assert (summary["completed"], summary["safe"]) == (2, 1)
    assert summary["unsafe"] == [{"trial": 2, "breaches": [vars(breach)]}]
