"""The controller's graded reactions, on a made-up robot whose cameras see made-up ground."""

from dataclasses import replace

import numpy as np
import pytest

from rpl_sim2sim import Policy, RobotState
from rpl_sim2sim.control import Arming, Controller, Mode
from rpl_sim2sim.inputs import Input
from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.policy.floor import pixel_rays
from rpl_sim2sim.policy.obstruction import OUTPUT_SHAPE, Envelope
from rpl_sim2sim.robot import Button, Remote, Telemetry
from rpl_sim2sim.robot.kinematics import body_poses, sole_level_m

KNEE = 3
FORWARD = Remote(left_y=0.5)
HEAD = Camera("head", "torso_link", (0.06, 0.02, 0.43), 0.0, 47.6, horizontal_fov_deg=87.0, far_m=3.0)
DEPTHS_M = np.arange(0.3, 3.0, 0.03)[:, None, None]


def level(x_m, y_m):
    return np.zeros_like(x_m)


def stones(x_m, y_m):
    """From 1 m to 2.5 m, in a lane whose middle is 0.15 m to the left."""
    is_stone = ((x_m - 1) % 0.6 > 0.35) & (np.abs(y_m - 0.15) < 0.27)
    return np.where((x_m > 1) & (x_m < 2.5) & ~is_stone, -1.5, 0.0)


def edge(x_m, y_m):
    return np.where(x_m > 1, -1.5, 0.0)


def with_knee(value, others=0.0):
    return np.where(np.arange(29) == KNEE, value, others)


class Robot:
    """It glides along x at the commanded speed, in the default pose, and its sensors are a little noisy."""

    def __init__(self, policy, arming=None):
        self.said = []
        self.controller = Controller(policy, self.said.append, arming)
        self.policy = policy
        self.ground = level
        self.x_m = 0.0
        self.telemetry = Telemetry()
        self.sense = lambda state: state
        self._rng = np.random.default_rng(0)
        self._steps = 0
        self._poses = body_poses(self.state())
        self.hold()

    def state(self):
        noise = self._rng.normal(0, 1e-3, 32)
        return RobotState(np.eye(4)[0], noise[:3], self.policy.default_pose.target_rad + noise[3:], np.zeros(29))

    def image_m(self, camera):
        body = self._poses[camera.body]
        rays = pixel_rays(self.policy.description.depth.for_camera(camera)) @ (body.rotation @ camera.rotation).T
        lens_m = body.at(camera.position_m) + np.array([self.x_m, 0, -sole_level_m(self._poses)])
        if self.ground is level:
            return lens_m[2] / (-rays[..., 2]).clip(min=0.1)
        x_m, y_m, z_m = (lens_m[axis] + DEPTHS_M * rays[..., axis] for axis in range(3))
        return np.where(z_m < self.ground(x_m, y_m), DEPTHS_M, np.inf).min(axis=0)

    def hold(self, remote=None, steps=1, lost=""):
        for _ in range(steps):
            depth_m = None if self._steps % 5 else np.array([self.image_m(camera) for camera in self.policy.cameras])
            controls = Input(remote or Remote(), lost=lost)
            command = self.controller.step(self.sense(self.state()), depth_m, controls, telemetry=self.telemetry)
            self.x_m += 0.02 * self.policy.intent.velocity[0]
            self._steps += 1
        return command

    def press(self, buttons, then_steps=1):
        self.hold(Remote(buttons))
        return self.hold(steps=then_steps)

    def walk(self):
        self.press(Button.START, then_steps=50)
        self.press(Button.R2)
        self.hold(FORWARD, 5)
        self.said.clear()
        return self

    def steps_until_damping(self, limit=400, remote=FORWARD):
        return next((step + 1 for step in range(limit) if not self.hold(remote).is_stiff), None)


@pytest.fixture
def new_robot(recurrent_policy, network):
    def make(arming=None, **changes):
        depth = replace(DepthFormat(), camera_size=(27, 48), near_m=0.3)
        return Robot(Policy(recurrent_policy(depth=depth, **changes)), arming)

    return make


@pytest.fixture
def robot(new_robot):
    return new_robot().walk()


BAD_STATES = {
    "no state is arriving": lambda state: None,
    "state is not valid": lambda state: state._replace(angular_velocity_b=np.full(3, np.nan)),
    "left_knee_joint reads 4.00 rad": lambda state: state._replace(joint_position_rad=with_knee(4.0)),
}


@pytest.mark.parametrize("reason", BAD_STATES)
def test_a_gap_of_80_ms_is_ridden_through_and_a_lasting_one_damps_within_200(robot, network, reason):
    last = robot.hold(FORWARD)
    runs = len(network.inputs)
    robot.sense = BAD_STATES[reason]
    np.testing.assert_array_equal(robot.hold(FORWARD, 4), last)
    assert len(network.inputs) == runs
    robot.sense = lambda state: state
    assert robot.hold(FORWARD, 10).is_stiff and robot.policy.intent.walking and not robot.said
    robot.sense = BAD_STATES[reason]
    assert robot.steps_until_damping() == 8 and reason in robot.said[-1]


def test_gaps_that_keep_coming_add_up(robot):
    steps = iter(range(1, 100))
    robot.sense = lambda state: None if next(steps) % 5 else state
    assert robot.steps_until_damping() < 15


@pytest.mark.parametrize(
    ("fields", "reason"),
    [(RobotState._fields[:2], "the IMU is frozen"), (RobotState._fields[2:], "the encoders are frozen")],
)
def test_a_frozen_sensor_damps_and_forbids_starting(robot, fields, reason):
    frozen = robot.state()
    robot.sense = lambda state: state._replace(**{field: getattr(frozen, field) for field in fields})
    assert robot.steps_until_damping() == 8
    assert not robot.press(Button.START).is_stiff
    assert robot.said == [f"damping: {reason}", f"not starting: {reason}"]


@pytest.mark.parametrize("stop", [Button.SELECT, Button.L2 | Button.B, Button.L1 | Button.R1])
def test_each_stop_damps_at_once_even_without_state(robot, stop):
    robot.sense = lambda state: None
    assert not robot.hold(Remote(stop)).is_stiff
    assert robot.said == ["damping: the operator asked for it"]


def test_unitrees_other_combinations_do_nothing(robot):
    robot.press(Button.R2)
    before = robot.policy.intent
    for button in (Button.R2, Button.Y, Button.DOWN):
        robot.press(Button.L2 | button, then_steps=3)
    np.testing.assert_equal(robot.policy.intent, before)


@pytest.mark.parametrize("rig", [{}, {"cameras": (HEAD,)}], ids=["front and back", "head"])
def test_without_its_operator_the_robot_crosses_the_stones_and_then_stands(new_robot, rig):
    robot = new_robot(**rig).walk()
    robot.ground = stones
    robot.hold(FORWARD, 85)
    robot.hold(lost="the pad is gone")
    robot.hold(steps=45)
    assert robot.policy.intent.velocity == pytest.approx([0.5, 0.15, 0], abs=0.06)
    robot.hold(steps=185)
    assert 2.65 < robot.x_m < 3.0 and not robot.policy.intent.walking
    assert robot.said == ["walking on to footing: the pad is gone", "standing: the pad is gone"]


@pytest.mark.parametrize(("ground", "steps"), [(level, 5), (stones, 15), (edge, 70)])
def test_it_stands_at_once_on_a_floor_well_before_stones_and_at_an_edge(robot, ground, steps):
    robot.ground = ground
    robot.hold(FORWARD, steps)
    robot.hold(lost="the pad is gone")
    robot.hold(FORWARD, 5)
    assert robot.said == ["standing: the pad is gone"] and not robot.policy.intent.walking


@pytest.mark.parametrize(("ground", "stride_step", "steps"), [(level, 99, 0), (stones, 20, 22), (stones, 99, 50)])
def test_over_gaps_a_stand_waits_for_the_next_step_and_a_second_at_most(robot, ground, stride_step, steps):
    robot.ground = ground
    robot.hold(FORWARD, 85)
    is_left_hip = np.arange(29) == 0
    walking = []
    for step in range(60):
        swing_rad = -0.1 * np.clip(step - stride_step + 1, 0, 5) * is_left_hip
        robot.sense = lambda state, by=swing_rad: state._replace(joint_position_rad=state.joint_position_rad + by)
        robot.hold(Remote(Button.R2) if step == 0 else Remote())
        walking.append(robot.policy.intent.walking)
    assert walking == [True] * steps + [False] * (60 - steps)
    assert robot.said == ["standing"]


IN_BUILDINGS = {"envelope": Envelope(), "obstructions": np.zeros(OUTPUT_SHAPE)}


@pytest.mark.parametrize(
    ("trained", "ground", "stands"), [(IN_BUILDINGS, stones, True), (IN_BUILDINGS, level, False), ({}, stones, False)]
)
def test_over_gaps_letting_go_of_the_stick_is_a_stand(new_robot, trained, ground, stands):
    robot = new_robot(**trained).walk()
    robot.ground = ground
    robot.hold(FORWARD, 85)
    for left_y in (0.4, 0.25, 0.15, 0.12):
        robot.hold(Remote(left_y=left_y))
    intents = []
    for _ in range(60):
        robot.hold()
        intents.append(robot.policy.intent)
    assert {round(intent.velocity[0], 2) for intent in intents if intent.walking} == {0.42 if stands else 0.0}
    assert intents[-1].walking != stands
    robot.hold(steps=5, lost="the pad is unplugged")
    assert not robot.policy.intent.walking


def test_a_robot_that_stands_over_gaps_follows_the_stick_without_a_button(new_robot):
    robot = new_robot(**IN_BUILDINGS).walk()
    robot.ground = stones
    robot.hold(FORWARD, 85)
    robot.hold(steps=55)
    robot.hold(FORWARD)
    assert robot.policy.intent.velocity.tolist() == [0.5, 0, 0]


LIMITS = {
    "left_knee_joint's casing is at 86 C": Telemetry(casing_c=with_knee(86, 40)),
    "left_knee_joint's winding is at 121 C": Telemetry(winding_c=with_knee(121, 40)),
    "left_knee_joint reports fault 0x200": Telemetry(fault_bits=with_knee(0x200)),
    "the battery is at 19%": Telemetry(battery_percent=19),
}


@pytest.mark.parametrize("reason", LIMITS)
def test_past_a_limit_it_stands_crouches_damps_and_does_not_start(robot, reason):
    robot.telemetry = LIMITS[reason]
    robot.hold(FORWARD, 20)
    assert robot.press(Button.R2, then_steps=130).is_stiff
    assert not robot.policy.intent.walking and robot.policy.intent.base_height_m == pytest.approx(0.45)
    assert robot.steps_until_damping() < 25 and not robot.press(Button.START).is_stiff
    assert all(reason in line for line in robot.said)
    steps = ["warning", "standing", "standing", "crouching", "damping", "not starting"]
    assert [line.split(":")[0] for line in robot.said] == steps


def test_nearing_a_limit_only_warns_and_one_bad_reading_does_nothing_more(robot):
    robot.telemetry = Telemetry(casing_c=with_knee(76, 40))
    robot.hold(FORWARD, 20)
    robot.telemetry = Telemetry(casing_c=with_knee(130, 40))
    robot.hold(FORWARD)
    robot.telemetry = Telemetry()
    robot.hold(FORWARD, 20)
    assert robot.said == ["warning: left_knee_joint's casing is at 76 C, and its limit is 85"]


def test_past_a_limit_the_operator_may_first_walk_off_the_obstacle(robot):
    robot.ground = stones
    robot.hold(FORWARD, 85)
    robot.telemetry = Telemetry(battery_percent=19)
    assert robot.steps_until_damping(limit=500) and 2.7 < robot.x_m < 3.4
    assert robot.said[1].startswith("crouching within 10 s")


def test_a_motor_that_gives_no_torque_is_named(robot, network):
    network.action = with_knee(1.0)
    robot.telemetry = Telemetry(torque_nm=with_knee(20.0, 1.0))
    robot.hold(FORWARD, 40)
    assert not robot.said
    robot.telemetry = Telemetry(torque_nm=with_knee(0.0, 1.0))
    robot.hold(FORWARD, 30)
    assert robot.said == ["standing: left_knee_joint does not follow its commands: it gives no torque"]


def test_a_joint_that_does_not_move_is_named(robot, network):
    robot.sense = lambda state: state._replace(joint_position_rad=with_knee(0.6, state.joint_position_rad))
    for action in (1.0, -1.0) * 8:
        network.action = with_knee(action)
        robot.hold(FORWARD, 5)
    assert robot.said == ["standing: left_knee_joint does not follow its commands: it does not move"]


@pytest.mark.parametrize("resting_steps", range(30, 35))
def test_a_joint_that_sets_off_a_little_late_is_not_stuck(robot, network, resting_steps):
    for action, knee_rad, steps in ((0.0, 0.6, resting_steps), (2.0, 0.6, 3), (2.0, 0.9, 4)):
        network.action = with_knee(action)
        robot.sense = lambda state, rad=knee_rad: state._replace(
            joint_position_rad=with_knee(rad, state.joint_position_rad)
        )
        robot.hold(FORWARD, steps)
    assert not any("left_knee_joint" in line for line in robot.said)


def test_a_real_robot_needs_its_stop_tried_and_two_presses_of_start(new_robot, network):
    objections = ["", "", "the cameras are swapped", ""]
    robot = new_robot(Arming(preflight=lambda: objections.pop(0), real_robot=True))
    assert robot.press(Button.START) is None and "press the stop button" in robot.said[-1]
    assert robot.press(Button.L2 | Button.B) is None
    np.testing.assert_array_equal(robot.press(Button.START, then_steps=100), robot.policy.default_pose)
    robot.press(Button.START)
    assert robot.controller.mode is Mode.HOLDING and not network.inputs
    robot.press(Button.START)
    assert robot.controller.mode is Mode.RUNNING and not network.inputs[0]["memory"].any()


def test_start_with_a_deflected_stick_is_refused(new_robot):
    robot = new_robot()
    assert robot.hold(Remote(Button.START, left_y=0.3)) is None and robot.hold(Remote(Button.START)) is None
    assert robot.said == ["not starting: a stick is not centred"]


@pytest.mark.parametrize("mode_machine", [5, 6, 11, 12, 13, 14, 15, 16])
def test_locked_joints_get_no_commands_and_their_readings_do_not_count(new_robot, mode_machine):
    is_locked = np.isin(np.arange(29), (13, 14)) & (mode_machine % 2 == 0)
    robot = new_robot()
    robot.telemetry = Telemetry(mode_machine=mode_machine, fault_bits=is_locked * 1.0)
    robot.sense = lambda state: state._replace(joint_position_rad=state.joint_position_rad + 9 * is_locked)
    running = robot.walk().hold(FORWARD)
    damping = robot.press(Button.SELECT)
    for gains in (running.kp, running.kd, damping.kd):
        np.testing.assert_array_equal(gains == 0, is_locked)


@pytest.mark.parametrize(("mode_machine", "name"), [(4, "23 joints"), (2, "early"), (9, "arms only"), (0, "unknown")])
def test_other_robots_are_refused_by_name(new_robot, mode_machine, name):
    robot = new_robot()
    robot.telemetry = Telemetry(mode_machine=mode_machine)
    assert robot.press(Button.START) is None and name in robot.said[-1]
