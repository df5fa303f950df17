import numpy as np
import pytest

from rpl_sim2sim import Conditions, Session
from rpl_sim2sim.robot import MotorCommand, Remote
from rpl_sim2sim.sim.proprioception import StateErrors


def test_biases_last_for_a_trial_and_noise_for_a_step(upright):
    readings = []
    for seed in range(40):
        errors = StateErrors(np.random.default_rng(seed))
        readings.append([])
        for _ in range(20):
            state = errors.read(upright)
            offset_rad = state.joint_position_rad - upright.joint_position_rad
            readings[-1].append([state.gravity_b[0], offset_rad[3], state[1][0], state.joint_velocity_rad_s[3]])
            errors.draw_noise()
    readings = np.array(readings)
    assert readings.std(axis=1).mean(axis=0) == pytest.approx([0, 0, 0.01, 0.1], rel=0.1, abs=1e-9)
    assert np.abs(readings.mean(axis=1)).max(axis=0)[:3] == pytest.approx([np.radians(1), 0.01, 0.011], rel=0.25)


@pytest.mark.parametrize("sensors", ["stereo", "ideal"])
def test_a_motor_steers_by_the_angle_that_it_reports(sensors):
    session = Session(conditions=Conditions(sensors=sensors, blind=True))
    read_rad = session.step(Remote()).state.joint_position_rad
    assert np.array_equal(read_rad, session.world.state.joint_position_rad) == (sensors == "ideal")
    session.world.step(MotorCommand(read_rad, np.full(29, 100.0), np.zeros(29)))
    assert session.world.torque_shares.max() == 0
