"""A made-up robot glides at its commanded velocity, and its network is told where an obstruction lies."""

import cmath
import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from rpl_sim2sim import Command, Policy, RobotState
from rpl_sim2sim.control import Controller
from rpl_sim2sim.control.recorder import Recorder
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.errors import InputError, OutputError
from rpl_sim2sim.inputs import Input
from rpl_sim2sim.policy import load_recording, refusal
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.policy.obstruction import CAUSES, DIRECTIONS, DISTANCES, NEAREST_M, OUTPUT_SHAPE, SPACING_M, Envelope
from rpl_sim2sim.robot import Button, Remote

EDGE_X_M = 2.0


def arms_rad(shoulder_pitch_rad, elbow_rad):
    angles_rad = {"shoulder_pitch": shoulder_pitch_rad, "elbow": elbow_rad}
    return {f"{side}_{joint}_joint": angle for side in ("left", "right") for joint, angle in angles_rad.items()}


def logits(free_m, cause):
    blocked = (NEAREST_M + SPACING_M * np.arange(DISTANCES) - np.reshape(free_m, (-1, 1))) * 20
    return np.hstack([blocked.clip(-9, 9), np.tile(np.equal(CAUSES.index(cause), range(4)), (DIRECTIONS, 1))])


class Robot:
    """An obstruction runs across the world at EDGE_X_M. `misjudge` turns true distances into judged ones."""

    def __init__(self, policy):
        self.policy = policy
        self.cause = "drop"
        self.misjudge = lambda free_m: free_m
        self.place_m = 0j
        self.yaw_rad = 0.0
        self.joints_rad = policy.default_pose.target_rad
        self._steps = 0
        self._depth_m = np.full(policy.description.depth_shape, 0.8)

    @property
    def distance_m(self):
        return EDGE_X_M - self.place_m.real

    def outputs(self, inputs):
        if inputs["frame_step"] == [0]:
            towards_edge = np.cos(self.yaw_rad + np.arange(DIRECTIONS) * math.tau / DIRECTIONS).clip(min=1e-3)
            self._obstructions = logits(self.misjudge(self.distance_m / towards_edge), self.cause)
        return {"action": np.zeros(29), "obstructions": self._obstructions}

    def go(self, velocity, seconds, arms_rad=None):
        """Returns each step's velocity, or None where it stood."""
        velocities = []
        for _ in range(round(seconds / 0.02)):
            quat_wxyz = [math.cos(self.yaw_rad / 2), 0, 0, math.sin(self.yaw_rad / 2)]
            state = RobotState(quat_wxyz, np.zeros(3), self.joints_rad, np.zeros(29))
            depth_m = None if self._steps % 5 else self._depth_m
            self.joints_rad = self.policy.step(state, depth_m, Command(velocity, arms_rad=arms_rad or {})).target_rad
            intent = self.policy.intent
            self.place_m += 0.02 * complex(*intent.velocity[:2]) * cmath.exp(1j * self.yaw_rad)
            self.yaw_rad += 0.02 * intent.velocity[2]
            self._steps += 1
            velocities.append(tuple(intent.velocity) if intent.walking else None)
        return velocities


@pytest.fixture
def robot(recurrent_policy, monkeypatch):
    robot = Robot(Policy(recurrent_policy(envelope=Envelope(), obstructions=np.zeros(OUTPUT_SHAPE))))
    monkeypatch.setattr(Network, "run", lambda _, inputs: robot.outputs(inputs))
    return robot


@pytest.mark.parametrize("cause", CAUSES)
@pytest.mark.parametrize(("speed_m_s", "side"), [(1.0, "ahead"), (-0.4, "behind")])
def test_it_slows_and_then_stands_short_of_each_cause_and_says_why(robot, cause, speed_m_s, side):
    robot.cause = cause
    robot.yaw_rad = math.pi * (speed_m_s < 0)
    velocities = robot.go((speed_m_s, 0, 0), 6)
    speeds_m_s = [abs(velocity[0]) for velocity in velocities if velocity]
    assert speeds_m_s[0] == abs(speed_m_s) and np.abs(np.diff(speeds_m_s)).max() < 0.3 and velocities[-1] is None
    assert 0.35 < robot.distance_m < 0.7
    assert robot.policy.refusal == cause and robot.policy.caution == f"stopped: {refusal.NAMES[cause]} is {side}"


@pytest.mark.parametrize(
    ("cause", "arms", "box_front_m", "is_over_it"),
    [
        ("wall", arms_rad(-0.2, 0.1), 0.47, False),
        ("wall", arms_rad(-1.2, 0.3), 0.51, False),
        ("step", arms_rad(-0.2, 0.1), 0.47, False),
        ("step", arms_rad(-1.2, 0.3), 0.51, True),
    ],
)
def test_a_box_stays_off_a_wall_and_a_tables_edge_but_is_lifted_over_a_table(
    robot, cause, arms, box_front_m, is_over_it
):
    robot.cause = cause
    robot.go((0.7, 0, 0), 5, arms)
    gap_m = robot.distance_m - box_front_m
    assert -0.25 < gap_m < -0.05 if is_over_it else 0.1 < gap_m < 0.4


def test_a_judgement_that_wavers_about_the_stop_ends_in_a_stand(robot):
    robot.go((0.4, 0, 0), 0.5)
    errors_m = itertools.cycle([-0.04] * 2 + [0.04] * 2)
    arrived_m = refusal.STOP_M["drop"] + refusal.ARRIVED_M + 0.07
    robot.misjudge = lambda free_m: np.full_like(free_m, arrived_m + next(errors_m))
    assert None not in robot.go((0.4, 0, 0), 1.5)
    assert robot.go((0.4, 0, 0), 1)[-1] is None and robot.policy.refusal == "drop"


def test_hands_that_may_hold_a_box_limit_the_speed_forwards(robot):
    robot.place_m = -10
    assert robot.go((1, 0, 0), 1)[-1] == (1, 0, 0)
    assert robot.go((1, 0, 0), 2, arms_rad(-0.2, 0.1))[-1] == (0.7, 0, 0) and "may hold a box" in robot.policy.caution


def test_a_stopped_robot_stays_when_let_go_and_turns_or_backs_away_at_once(robot):
    robot.go((1, 0, 0), 4)
    assert set(robot.go((0, 0, 0), 1) + robot.go((0.05, 0, 0.02), 1)) == {None}
    assert set(robot.go((1, 0, 0.5), 0.4)) == {(0, 0, 0.5)}
    assert set(robot.go((-0.5, 0, 0), 0.2)) == {(-0.5, 0, 0)} and not robot.policy.refusal and not robot.policy.caution


def test_with_the_stick_held_it_walks_on_once_it_has_turned_away(robot):
    robot.go((1, 0, 0), 4)
    robot.go((1, 0, 1), 1.6)
    assert robot.go((1, 0, 0), 0.5)[-1] == (1, 0, 0) and robot.distance_m > 0.3


@pytest.mark.parametrize("seed", range(2))
def test_a_held_stick_does_not_creep_under_noise_or_a_fading_memory(robot, seed):
    rng = np.random.default_rng(seed)
    robot.misjudge = lambda free_m: free_m + rng.normal(0, 0.06) + 5 * (rng.random() < 0.05)
    robot.go((1, 0, 0), 8)
    assert set(robot.go((1, 0, 0), 10)) == {None}
    robot.misjudge = lambda free_m: free_m + 5
    assert set(robot.go((1, 0, 0), 5)) == {None} and robot.distance_m > refusal.STOP_M["drop"] - 0.1
    robot.go((0, 0, 0), 0.02)
    assert robot.go((1, 0, 0), 0.02) == [(1, 0, 0)]


@pytest.mark.parametrize(("wrong_s", "stands"), [(0.1, False), (0.2, False), (0.6, True)])
def test_wrong_frames_do_not_end_a_walk(robot, wrong_s, stands):
    robot.place_m = -10
    velocities = robot.go((0.7, 0, 0), 0.5)
    robot.misjudge = np.zeros_like
    velocities += robot.go((0.7, 0, 0), wrong_s)
    robot.misjudge = lambda free_m: free_m
    velocities += robot.go((0.7, 0, 0), 2)
    assert (None in velocities) == stands and velocities[-1] == (0.7, 0, 0) and not robot.policy.caution
    assert wrong_s > 0.1 or set(velocities) == {(0.7, 0, 0)}


def test_obstructions_that_are_not_finite_are_an_output_error(robot):
    robot.misjudge = lambda free_m: free_m * np.nan
    with pytest.raises(OutputError):
        robot.go((1, 0, 0), 0.1)


def test_a_damaged_envelope_is_refused_by_name(recurrent_policy):
    with pytest.raises(InputError, match=r"envelope\.gap_m"):
        Policy(recurrent_policy(envelope=replace(Envelope(), gap_m=(-1, 1, 1)), obstructions=np.zeros(OUTPUT_SHAPE)))


def test_a_file_with_the_output_tells_the_operator_the_status_and_the_recording(recurrent_policy, upright, tmp_path):
    wall_ahead = logits(np.where(np.arange(DIRECTIONS) == 0, 0.3, 9), "wall")
    policy = Policy(recurrent_policy(envelope=Envelope(), obstructions=wall_ahead))
    said = []
    controller = Controller(policy, said.append)
    depth_m = np.full(policy.description.depth_shape, 0.8)
    for remote in [Remote(), Remote(Button.START), *[Remote()] * 55, *[Remote(Button.R2, left_y=1.0)] * 5]:
        command = controller.step(upright, depth_m, Input(remote))
    reason = "stopped: a wall is ahead"
    assert said[-1] == reason and Status.of(controller) == (True, False, 0, reason, "wall", "running", "")
    recorder = Recorder(tmp_path / "run", policy.description)
    recorder.add(0, upright, command, controller)
    recorder.close()
    assert load_recording(tmp_path / "run")[1]["caution"].tolist() == [reason.encode()]
    controller.step(upright, depth_m, Input(Remote(left_y=-0.5)))
    assert policy.intent.velocity[0] == -0.5 and said[-1] == "walking as commanded"


@pytest.mark.parametrize(("cause", "is_stopped"), [("wall", False), ("drop", True)])
def test_a_bend_is_taken_although_its_outer_wall_is_always_near_ahead(robot, cause, is_stopped):
    robot.cause = cause
    # The robot circles 0.6 m from the middle of a round room, whose radius is 0.82 m.
    inward_m = 0.6 * np.sin(np.arange(DIRECTIONS) * math.tau / DIRECTIONS)
    robot.misjudge = lambda _: inward_m + np.sqrt(inward_m**2 + 0.82**2 - 0.6**2)
    velocities = robot.go((0.36, 0, 0.6), 4)
    assert (velocities[-1][0] == 0) == bool(robot.policy.refusal) == is_stopped


@pytest.mark.parametrize("yaw_rate_rad_s", [-0.3, 0.15, 1.0])
@pytest.mark.parametrize("yaw_rad", [-0.8, 0.0])
def test_turning_on_the_way_to_a_wall_does_not_reach_it(robot, yaw_rad, yaw_rate_rad_s):
    robot.cause = "wall"
    robot.place_m = EDGE_X_M - 0.9 + 0j
    robot.yaw_rad = yaw_rad
    # A judged way has a width, so its edge meets a slanting wall first.
    robot.misjudge = lambda free_m: (
        free_m - refusal.WAY_HALF_WIDTH_M * np.sqrt(((free_m / robot.distance_m) ** 2 - 1).clip(min=0))
    )
    for _ in range(15):
        robot.go((1.0, 0, yaw_rate_rad_s), 0.2)
        assert robot.distance_m > 0.3
