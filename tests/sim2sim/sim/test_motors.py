import numpy as np
import pytest

from rpl_sim2sim import Conditions, MotorCommand
from rpl_sim2sim.sim.motors import Motors

ZEROS = np.zeros(29)
PULL = MotorCommand(ZEROS + 0.1, ZEROS + 40, ZEROS + 1)


def motors(**conditions):
    return Motors(Conditions(**conditions), timestep_s=0.002)


def test_torque_is_pd_scaled_by_the_strength_within_a_scaled_limit():
    assert motors().step(PULL, ZEROS + 0.05, ZEROS + 1) == pytest.approx(40 * 0.05 - 1)
    assert motors(motor_strength=0.9).step(PULL, ZEROS + 0.05, ZEROS + 1) == pytest.approx(0.9 * 1)
    assert motors(motor_strength=0.9).step(PULL, ZEROS + 5, ZEROS)[[0, 4]] == pytest.approx([-0.9 * 83.3, -0.9 * 35])


@pytest.mark.parametrize("delay_s", [0, 0.0005, 0.003, 0.02, 0.086, 0.25])
def test_a_command_arrives_as_late_as_asked_also_after_a_reset(delay_s):
    delayed = motors(action_delay_s=delay_s)
    for _ in range(2):
        shares = np.array([delayed.step(PULL, ZEROS, ZEROS)[0] / 4 for _ in range(200)])
        assert 0.002 * (1 - shares).sum() == pytest.approx(delay_s) and (np.diff(shares) >= 0).all()
        delayed.reset()
