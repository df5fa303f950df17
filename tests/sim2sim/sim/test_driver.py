"""Trials of a robot that glides as it is told, a little late, so that they test the driver and no policy."""

import cmath
import math
from types import SimpleNamespace

import numpy as np
import pytest

from rpl_sim2sim import Conditions, InputError
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course import Course, Flat, Route, RouteFollower, Stairs, Stones, Wall, load_course
from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.inputs.operator import FULL_STICK
from rpl_sim2sim.robot import Button
from rpl_sim2sim.sim import Plan, run_trial

PERIOD_S = 0.1
HALL = Course(8.0, (Flat(3.0), Wall(), Flat(2.0)))


class Glider:
    """It will not go on past x = `stops_at_m`, where it gives `status`, and from where it may never move again."""

    description = SimpleNamespace(control_period_s=PERIOD_S)
    model = SimpleNamespace(opt=SimpleNamespace(timestep=0.02))
    conditions = Conditions()

    def __init__(self, course, stops_at_m=math.inf, caution="", refusal="", freezes=False):
        self.course = course
        self.stop = SimpleNamespace(x_m=stops_at_m, caution=caution, refusal=refusal, freezes=freezes)
        self.track = []

    def reset(self, direction, offset, seed):
        self.place_m = complex(self.course.start_m + offset[0], offset[1])
        self.yaw_rad = FACING_RAD[direction] + offset[2]
        self.velocity = np.zeros(3)
        self.is_walking = self.was_down = False
        return self.snapshot(Status(False, False, 0.0, ""))

    def push(self, direction_rad):
        pass

    def step(self, remote, with_samples):
        is_down = bool(remote.buttons & Button.R2)
        self.is_walking ^= is_down and not self.was_down
        self.was_down = is_down
        wanted = FULL_STICK * np.array([remote.left_y, -remote.left_x, -remote.right_x]) * self.is_walking
        self.velocity += 0.3 * (wanted - self.velocity)
        move_m = complex(*self.velocity[:2]) * cmath.exp(1j * self.yaw_rad) * PERIOD_S
        is_stopped = self.place_m.real > self.stop.x_m and (move_m.real > 0 or self.stop.freezes)
        self.place_m += 0 if is_stopped else move_m
        self.yaw_rad += self.velocity[2] * PERIOD_S
        reasons = (self.stop.caution, self.stop.refusal) if is_stopped else ("", "")
        return self.snapshot(Status(self.is_walking, self.is_walking and not is_stopped, 1.0, *reasons))

    def snapshot(self, status):
        position_m = np.array([self.place_m.real, self.place_m.imag, 0.7])
        place = self.course.route.locate(position_m, self.track[-1].place.progress_m if self.track else 0.0)
        loads = {"foot_forces_n": np.zeros((1, 2)), "wall_push_n": 0.0, "has_fallen": False, "intent": None}
        pose = {"position_m": position_m, "yaw_rad": self.yaw_rad, "place": place, "qpos": np.eye(7)[3]}
        touches = bool(self.course.is_on(place.progress_m, "dead_end", 0.2))
        time_s = len(self.track) * PERIOD_S
        self.track.append(SimpleNamespace(time_s=time_s, status=status, touches_barrier=touches, **loads, **pose))
        return self.track[-1]


@pytest.mark.parametrize("direction", FACING_RAD)
def test_the_autopilot_keeps_to_the_middle_of_the_building(direction):
    glider = Glider(load_course("building"))
    assert run_trial(glider, Plan(direction), 0).result == "completed"
    assert max(abs(snapshot.place.offset_m) for snapshot in glider.track) < 0.12
    assert glider.place_m == pytest.approx(3.12 + 2.4j, abs=0.1)


def test_a_robot_turns_round_in_the_middle_of_the_stairs_and_walks_back():
    glider = Glider(load_course("stairs"))
    outcome = run_trial(glider, Plan(turn_round=True), 0)
    assert (outcome.result, outcome.section, math.cos(glider.yaw_rad)) == ("completed", 1, pytest.approx(-1, abs=0.01))
    assert max(snapshot.place.progress_m for snapshot in glider.track) == pytest.approx(3.5, abs=0.15)


@pytest.mark.parametrize(("stop_on", "middle_m"), [("stairs", 2.6), ("stones", 4.8)])
def test_a_stop_is_made_where_it_is_asked_for(stop_on, middle_m):
    glider = Glider(Course(1.0, (Flat(2.0), Stairs(4, 0.1, 0.3), Flat(1.0), Stones(2, 0.3, 0.2), Flat(1.0))))
    assert run_trial(glider, Plan(stop_s=3, stop_on=stop_on), 0).result == "completed"
    standing_m = [snapshot.place.progress_m for snapshot in glider.track[2:] if not snapshot.status.is_walking]
    assert len(standing_m) == pytest.approx(30, abs=1) and standing_m[-1] == pytest.approx(middle_m + 0.2, abs=0.1)


def test_a_stop_by_the_stick_presses_no_button():
    glider = Glider(load_course("stairs"))
    assert run_trial(glider, Plan(stop_s=3, stop_by="stick"), 0).result == "completed"
    assert all(snapshot.status.is_walking for snapshot in glider.track[2:])
    moves_m = np.diff([snapshot.place.progress_m for snapshot in glider.track])
    assert (moves_m[10:] < 0.035).sum() * PERIOD_S == pytest.approx(2 * 3, abs=0.4)


@pytest.mark.parametrize(
    ("hold_stick_deg", "stop", "result"),
    [
        (0, {"stops_at_m": 2.5, "caution": "a wall", "refusal": "wall"}, "stopped"),
        (-45, {"stops_at_m": 2.5, "caution": "a wall", "refusal": "wall"}, "stopped"),
        (None, {"stops_at_m": 2.5, "caution": "a wall", "refusal": "wall"}, "stopped"),
        (0, {"stops_at_m": 2.5}, "stopped"),
        (0, {"stops_at_m": 2.5, "freezes": True}, "stuck"),
        (0, {"stops_at_m": 2.5, "caution": "a camera is dark"}, "out of time"),
        (45, {}, "touched"),
        (None, {"stops_at_m": 2.85, "caution": "a wall", "refusal": "wall"}, "touched"),
    ],
)
def test_how_a_walk_at_a_wall_ends(hold_stick_deg, stop, result):
    glider = Glider(HALL, **stop)
    outcome = run_trial(glider, Plan(hold_stick_deg=hold_stick_deg), 0)
    assert (outcome.result, outcome.caution) == (result, stop.get("caution", ""))
    assert outcome.progress_m == pytest.approx(stop.get("stops_at_m", 2.8), abs=0.08)
    if result == "stopped":
        assert glider.place_m.real < 2.1 if hold_stick_deg is not None else outcome.time_s < 6
    if hold_stick_deg:
        furthest = max(glider.track, key=lambda snapshot: snapshot.place.progress_m)
        assert furthest.place.offset_m * np.sign(hold_stick_deg) > 0.7


def test_a_follower_turns_to_face_the_way_first_and_asks_for_nothing_when_lost_or_there():
    follower = RouteFollower(Route.through([(0, 0), (0, 4)]), speed_m_s=0.5)
    assert follower.velocity((0, 1), 0.0) == (0, 0, 1)
    assert follower.velocity((0.1, 1), math.pi / 2) == pytest.approx((0.5, 0.1, 0))
    assert (follower.velocity((3, 1), math.pi / 2), follower.has_arrived) == ((0, 0, 0), False)
    assert (follower.velocity((0, 4.01), math.pi / 2), follower.has_arrived) == ((0, 0, 0), True)
    with pytest.raises(InputError, match="finite"):
        follower.velocity((0, math.nan), 0.0)
