import numpy as np
import pytest

from rpl_sim2sim.control.report import Reporter
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course import Route, RouteFollower
from rpl_sim2sim.teleop import Teleop
from rpl_sim2sim.transport.channel import Channel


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


def test_it_finds_the_only_simulated_robot_or_that_on_channel_0_and_stays_with_it(tmp_path, monkeypatch, upright):
    monkeypatch.setattr("rpl_sim2sim.transport.channel.SHARED_MEMORY", tmp_path)
    monkeypatch.setattr("rpl_sim2sim.control.report.LIFETIME_S", 1e3)

    def run_on(number):
        reporter = Reporter(Channel(number))
        reporter.publish(upright, Status(False, False, 0.0, f"on {number}"))
        return reporter

    teleop = Teleop()
    assert teleop.read() is None
    first = run_on(105)
    assert teleop.read().status.caution == "on 105" and Teleop(channel=0).read() is None
    np.testing.assert_equal(teleop.read().state, upright)
    run_on(106)
    with pytest.raises(ValueError, match="channels 105 and 106"):
        Teleop().read()
    run_on(0)
    first.close()
    assert Teleop().read().status.caution == "on 0" and teleop.read() is None
    monkeypatch.setattr("rpl_sim2sim.control.report.LIFETIME_S", 0)
    assert Teleop(channel=0).read() is None


def test_a_route_is_followed_from_a_supplied_pose(monkeypatch):
    sent = []
    monkeypatch.setattr("rpl_sim2sim.teleop.send_targets", lambda _, targets: sent.append(targets))
    Teleop().follow(RouteFollower(Route.through([(0, 0), (4, 0)]), speed_m_s=0.5), (1.0, 0.1), 0.2)
    assert sent == [pytest.approx({"forward_m_s": 0.5, "leftward_m_s": -0.1, "yaw_rate_rad_s": -0.3})]
