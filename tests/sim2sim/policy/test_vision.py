from dataclasses import replace

import numpy as np
import pytest

from rpl_sim2sim import Command, DepthError, Policy

STAND = Command()
WALK = Command(velocity=(0.5, 0, 0))


def frame_m(policy, depth_m=1.0):
    return np.full(policy.description.depth_shape, depth_m, np.float32)


def shown_m(inputs):
    """The depth in each camera's first cell."""
    return ((inputs["depth"][:, 0, 0, 0] + 0.5) * 1.7 + 0.3).tolist()


@pytest.fixture(params=["with memory", "without"])
def policy(request, recurrent_policy, format_1_policy):
    return Policy(recurrent_policy() if request.param == "with memory" else format_1_policy)


def test_memory_is_handed_on_and_a_reset_clears_it(recurrent_policy, upright):
    policy = Policy(recurrent_policy())

    def actions(steps):
        targets_rad = [policy.step(upright, frame_m(policy), STAND).target_rad[0] for _ in range(steps)]
        return 4 * (np.array(targets_rad) - policy.default_pose.target_rad[0])

    assert actions(6) == pytest.approx(np.cumsum([0, 1, 2, 3, 4, 0]))
    policy.see(None)
    policy.reset(keep_depth=True)
    assert actions(5) == pytest.approx(np.cumsum([0, 3, 4, 0, 1]))
    policy.reset()
    assert actions(3) == pytest.approx(np.cumsum([0, 1, 2]))


@pytest.mark.parametrize(
    ("delay_s", "seen_steps", "ages_steps"),
    [
        (0.0, [0, 3, 9, 15], [0, 2, 1, 0]),
        (-0.1, [0, 3, 9, 15], [0, 2, 1, 0]),
        (0.06, [0, 0, 6, 12], [0, 2, 1, 0]),
        (0.1, [0, 0, 3, 9], [0, 0, 2, 1]),
    ],
)
def test_each_tick_holds_the_newest_image_and_its_age(
    recurrent_policy, network, upright, delay_s, seen_steps, ages_steps
):
    policy = Policy(recurrent_policy(), delay_s)
    for _ in range(2):
        policy.see(None)
    for step in range(20):
        policy.step(upright, None if step % 3 else frame_m(policy, 1 + step / 100), STAND)
    assert [inputs["frame_step"].item() for inputs in network.inputs] == [0, 1, 2, 3, 4] * 4
    assert [shown_m(inputs)[0] for inputs in network.inputs] == pytest.approx(1 + np.repeat(seen_steps, 5) / 100)
    assert [inputs["depth_age_s"][0] for inputs in network.inputs] == pytest.approx(0.02 * np.repeat(ages_steps, 5))


def test_a_blank_cameras_last_image_ages_and_then_goes_dark(recurrent_policy, network, upright):
    policy = Policy(recurrent_policy())
    for step in range(26):
        depth_m = frame_m(policy, 1 + step / 100)
        depth_m[1, 5:] *= step == 0
        policy.step(upright, None if step % 5 else depth_m, WALK)
        assert policy.camera_faults == ({"back": "its images are empty"} if step >= 20 else {})
    ticks = network.inputs[::5]
    np.testing.assert_allclose([tick["depth_age_s"] for tick in ticks], [(0, s) for s in (0, 0.1, 0.2, 0.3, 0.4, 0.4)])
    assert shown_m(ticks[3]) == pytest.approx([1.15, 1.0])
    assert not ticks[4]["depth"][1].any() and ticks[4]["depth"][0, 1].all()


def test_each_camera_has_its_own_range(recurrent_policy, format_1_policy):
    front, back = Policy(format_1_policy).cameras
    policy = Policy(recurrent_policy(cameras=(front, replace(back, near_m=0.5, far_m=3.0))))
    policy.see(frame_m(policy, 1.15))
    assert policy.depth_input[:, 0, 0, 0] == pytest.approx([0, -0.24], abs=1e-6)


@pytest.mark.parametrize(
    ("reading", "cause"),
    [(0, "empty"), (np.nan, "empty"), (np.inf, "out of its range"), (65.535, "out of its range"), (850, "millimetres")],
)
def test_a_dark_camera_is_named_and_the_other_goes_on(policy, upright, reading, cause):
    for step in range(41):
        depth_m = frame_m(policy, 1.0 if step < 25 else 1.5)
        depth_m[1] = reading
        policy.step(upright, depth_m, WALK)
    assert list(policy.camera_faults) == ["back"] and cause in policy.camera_faults["back"]
    assert policy.intent.velocity[0] == 0.5 and not policy.depth_fault and not policy.caution
    np.testing.assert_allclose(policy.depth_input[0, 0], policy.description.depth.scale(1.5), atol=1e-5)
    assert policy.depth_input[1, 0].min() > -0.3
    for _ in range(60 if policy.description.memory_size else 20):
        policy.see(frame_m(policy, reading))
    with pytest.raises(DepthError, match=cause):
        policy.act(upright, WALK)
    policy.step(upright, frame_m(policy), WALK)
    assert not policy.camera_faults


@pytest.mark.parametrize(
    ("is_uniform", "stride_rad", "is_frozen"), [(False, 0.3, True), (False, 0.01, False), (True, 0.3, False)]
)
def test_an_image_is_frozen_if_it_stays_while_the_legs_move(policy, upright, is_uniform, stride_rad, is_frozen):
    for step in range(21):
        depth_m = frame_m(policy)
        depth_m[0, 0] += step / 100
        depth_m[1, 0] += not is_uniform
        state = upright._replace(joint_position_rad=np.full(29, stride_rad * np.sin(step / 5)))
        policy.step(state, None if step % 5 else depth_m, WALK)
    assert policy.camera_faults == ({"back": "its image is frozen"} if is_frozen else {})
