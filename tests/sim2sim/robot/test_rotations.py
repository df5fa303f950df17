import math

import pytest

from rpl_sim2sim.robot.rotations import down_in_body, heading_yx

COS, SIN = math.cos(math.radians(15)), math.sin(math.radians(15))


def test_gravity_points_forward_in_a_body_that_leans_forward_by_30_degrees():
    assert down_in_body(COS, 0, SIN, 0) == pytest.approx((0.5, 0, -math.sqrt(3) / 2))


def test_the_heading_of_a_body_turned_left_by_30_degrees():
    assert math.degrees(math.atan2(*heading_yx(COS, 0, 0, SIN))) == pytest.approx(30)
