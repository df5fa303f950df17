import numpy as np
import pytest

from rpl_sim2sim.teleop import Teleop


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_hand_reaches_poses_that_the_arm_can_take(side, description):
    teleop, poser, rng = Teleop(), Teleop()._arms, np.random.default_rng(0)
    names = [name for name in description.arm_joints if name.startswith(side)]
    for _ in range(20):
        for name in names:
            poser._data.joint(name).qpos = rng.uniform(*teleop.ranges[name])
        position_m = -poser._palm_error(side, (0, 0, 0), None)[:3]
        reach = teleop.reach(side, position_m, poser._data.body(f"{side}_wrist_yaw_link").xquat)
        assert reach.position_error_m < 0.01 and reach.orientation_error_rad < 0.05
    far = teleop.reach(side, (2.0, 0, 0))
    assert far.position_error_m > 1.4
    assert all(teleop.ranges[name][0] <= angle <= teleop.ranges[name][1] for name, angle in far.arms_rad.items())


@pytest.mark.parametrize(
    ("targets", "cause"),
    [
        ({"velocity": (1, 0)}, "three values"),
        ({"base_height_m": np.nan}, "nan"),
        ({"arms_rad": {"elbow": 0}}, "arm joint"),
    ],
)
def test_bad_targets_are_refused_by_cause(targets, cause):
    with pytest.raises(ValueError, match=cause):
        Teleop().send(**targets)
