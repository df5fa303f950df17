from dataclasses import replace

import numpy as np
import pytest

from rpl_sim2sim import Command, Policy
from rpl_sim2sim.control import Controller
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.policy.floor import level_ground_m
from rpl_sim2sim.robot import Button, Remote

FORWARD = (1.0, 0.0, 0.2)


@pytest.fixture(params=["with memory", "without"])
def policy(request, recurrent_policy, format_1_policy, network):
    return Policy(recurrent_policy() if request.param == "with memory" else format_1_policy)


@pytest.fixture
def walk(upright):
    """Commands a velocity on a floor, with the top of the front image hidden. Returns each step's velocity."""

    def run(policy, velocity, hidden_rows_share=0.0, steps=25, reading_m=0.12):
        description = policy.description
        depth_m = np.stack([level_ground_m(camera, description.depth, 0.75) for camera in policy.cameras])
        depth_m[0, : round(hidden_rows_share * depth_m.shape[1])] = reading_m
        velocities = []
        for _ in range(steps):
            policy.step(upright, depth_m, Command(velocity, base_height_m=0.6))
            velocities.append(tuple(policy.intent.velocity) if policy.intent.walking else None)
        return velocities

    return run


@pytest.mark.parametrize("velocity", [FORWARD, (-0.8, 0, 0), (0.9, 0.2, 0), (0, 0.25, 0.5), (0, 0, 0)])
def test_a_clear_way_or_a_slow_walk_is_not_limited(policy, walk, velocity):
    assert set(walk(policy, velocity)) == {velocity} and not policy.caution


def test_the_speed_falls_as_more_is_hidden_and_the_turn_stays(policy, walk):
    velocities = [walk(policy, FORWARD, share, steps=45)[-1] for share in np.linspace(0, 0.85, 18)]
    speeds_m_s = [velocity[0] for velocity in velocities if velocity]
    assert speeds_m_s == sorted(speeds_m_s, reverse=True) and speeds_m_s[3] == 1 and 0.4 <= speeds_m_s[-1] < 0.7
    assert velocities[-1] is None and {velocity[2] for velocity in velocities if velocity} == {0.2}


@pytest.mark.parametrize("reading_m", [0.12, np.nan])
def test_a_hidden_way_stops_the_walk_in_its_walking_stance_until_it_clears(policy, walk, reading_m):
    walk(policy, FORWARD)
    velocities = walk(policy, FORWARD, 0.85, steps=50, reading_m=reading_m)
    assert velocities[16][0] == pytest.approx(0.4) and velocities.index(None) == 41 and policy.is_stopped_by_sight
    assert policy.caution.startswith("standing: camera front does not show the way")
    assert policy.intent.base_height_m == 0.75
    assert walk(policy, FORWARD, steps=100)[-1] == FORWARD and not policy.caution and not policy.is_stopped_by_sight


def test_something_that_passes_through_the_view_changes_nothing(policy, walk):
    velocities = walk(policy, FORWARD) + walk(policy, FORWARD, 0.85, steps=5) + walk(policy, FORWARD)
    assert set(velocities) == {FORWARD}


def test_a_load_that_swings_aside_once_a_stride_only_slows_the_walk(policy, walk):
    velocities = walk(policy, FORWARD)
    for _ in range(3):
        velocities += walk(policy, FORWARD, 0.85, steps=35) + walk(policy, FORWARD, steps=5)
    assert None not in velocities and min(velocities)[0] == pytest.approx(0.4)


def test_a_walk_does_not_start_into_a_hidden_way_but_may_turn_or_go_back(policy, walk):
    walk(policy, None)
    assert set(walk(policy, FORWARD, 0.85)) == {None}
    assert set(walk(policy, (0.05, 0, 0.5), 0.85)) == {(0, 0, 0.5)} and not policy.caution
    assert set(walk(policy, (-0.8, 0, 0), 0.85)) == {(-0.8, 0, 0)}


def test_a_dark_camera_is_named_as_the_reason(policy, walk):
    assert walk(policy, FORWARD, 1.0, reading_m=0)[-1] is None
    assert policy.caution == "standing: camera front is dark: its images are empty"


@pytest.mark.parametrize("rig", [slice(1), slice(2)], ids=["one camera", "two"])
def test_a_blackout_of_the_leading_camera_gets_the_same_grace_on_every_rig(
    recurrent_policy, format_1_policy, walk, rig
):
    policy = Policy(recurrent_policy(cameras=Policy(format_1_policy).cameras[rig]))
    velocities = walk(policy, FORWARD) + walk(policy, FORWARD, 1.0, steps=55, reading_m=0)
    assert None not in velocities and velocities[-1][0] == pytest.approx(0.4) and not policy.depth_fault
    assert walk(policy, FORWARD)[-1] == FORWARD


def test_a_direction_without_a_camera_is_slow_unless_no_camera_is_on_the_trunk(recurrent_policy, format_1_policy, walk):
    front = Policy(format_1_policy).cameras[0]
    policy = Policy(recurrent_policy(cameras=(front,)))
    assert walk(policy, (-0.8, 0, 0.1))[0] == pytest.approx((-0.3, 0, 0.1))
    assert policy.caution == "slowed: no camera looks that way"
    policy = Policy(recurrent_policy(cameras=(replace(front, body="left_knee_link"),)))
    assert walk(policy, (-0.8, 0, 0.1), 1.0, reading_m=0.5)[-1] == (-0.8, 0, 0.1)


def test_the_reason_does_not_flicker_with_the_command(recurrent_policy, format_1_policy, walk):
    policy = Policy(recurrent_policy(cameras=Policy(format_1_policy).cameras[:1]))
    reasons = set()
    for speed_m_s in [0.31, 0.29] * 40:
        walk(policy, (-speed_m_s, 0, 0), steps=1)
        reasons.add(policy.caution)
    assert reasons == {"slowed: no camera looks that way"}


def test_the_operator_is_told_once_and_must_ask_again_when_the_way_clears(recurrent_policy, network, upright):
    said = []
    controller = Controller(Policy(recurrent_policy()), said.append)

    def hold(buttons, steps, front_m=0.8):
        depth_m = np.array([np.full((54, 96), front_m), np.full((54, 96), 0.8)])
        for _ in range(steps):
            controller.step(upright, depth_m, Input(Remote(buttons, left_y=0.3 * (buttons != Button.START))))
        return controller.policy.intent.walking

    for buttons, steps in ((Button.NONE, 1), (Button.START, 1), (Button.NONE, 60)):
        hold(buttons, steps)
    assert hold(Button.R2, 1) and not hold(Button.NONE, 75, front_m=0.0)
    assert sum("standing: camera front is dark" in line for line in said) == 1
    assert not hold(Button.NONE, 50) and hold(Button.R2, 1)
