import math

import numpy as np
import pytest

from rpl_sim2sim.policy import obstruction
from rpl_sim2sim.policy.obstruction import DIRECTIONS, DISTANCES, LOOK_M, NEAREST_M, OUTPUT_SHAPE, SPACING_M


def test_a_direction_between_two_is_their_mean_also_across_the_front():
    obstructions = np.random.default_rng(0).normal(size=OUTPUT_SHAPE)
    step_rad = math.tau / DIRECTIONS
    logits = obstruction.towards(obstructions, np.array([[2 * step_rad], [-step_rad / 2]]), np.arange(DIRECTIONS))
    np.testing.assert_allclose(logits, [obstructions[2], (obstructions[0] + obstructions[-1]) / 2], atol=1e-9)


@pytest.mark.parametrize("true_m", [0.3, 0.62, 1.1])
def test_sure_logits_give_the_distance_within_half_a_spacing(true_m):
    logits = np.where(true_m < NEAREST_M + SPACING_M * np.arange(DISTANCES), 5.0, -5.0)
    assert obstruction.free_distance_m(logits) == pytest.approx(true_m, abs=SPACING_M / 2)


def test_the_speed_falls_to_nothing_at_the_stop_and_a_free_way_has_no_limit():
    assert obstruction.free_distance_m(np.full(DISTANCES, -5.0)) == pytest.approx(LOOK_M)
    speeds_m_s = obstruction.allowed_speed_m_s(np.array([0.3, 0.5, 0.75, LOOK_M]), stop_m=0.5)
    assert speeds_m_s[:3].tolist() == [0, 0, 0.5]
    assert speeds_m_s[3] > 100
