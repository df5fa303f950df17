import numpy as np
import pytest

from rpl_sim2sim import Command, DepthError, InputError, OutputError, Policy
from rpl_sim2sim.robot import MOTOR_JOINTS

SHAPE = (2, 135, 240)
DEPTH_M = np.ones(SHAPE, np.float32)
STAND = Command()
WALK = Command(velocity=(0.5, 0, 0))


@pytest.fixture
def policy(format_1_policy):
    return Policy(format_1_policy)


def test_joints_are_matched_by_name_in_any_order(edited_policy, format_1_policy, network, upright):
    description = Policy(format_1_policy).description
    order = np.random.default_rng(0).permutation(29).tolist()

    def shuffle(fields):
        fields["joints"] = [{**fields["joints"][motor], "kp": 100 + motor, "kd": 1 + motor} for motor in order]

    policy = Policy(edited_policy(shuffle, format_1_policy))
    network.action = np.array(order) / 10
    command = policy.step(upright, DEPTH_M, STAND)
    default_rad = np.array([joint.default_rad for joint in description.joints])
    assert [joint.name for joint in description.joints] == [joint.name for joint in policy.joints] == list(MOTOR_JOINTS)
    motors = np.arange(29)
    np.testing.assert_allclose(command, [default_rad + 0.25 * motors / 10, 100 + motors, 1 + motors])
    np.testing.assert_allclose(
        network.inputs[-1]["proprioception"][-87:-58], 2 * (upright.joint_position_rad - default_rad)[order]
    )


def test_a_command_is_limited_to_the_trained_ranges_and_rates(policy, network, upright):
    elbow = MOTOR_JOINTS.index("left_elbow_joint")
    command = Command(velocity=(5, -5, 0.3), base_height_m=0.5, arms_rad={"left_elbow_joint": 9.0})
    elbow_rad = [policy.step(upright, DEPTH_M, command).target_rad[elbow] for _ in range(40)]
    assert elbow_rad[:2] + elbow_rad[-1:] == pytest.approx([0.6 + 0.024, 0.6 + 0.048, 1.3])
    assert policy.intent.velocity.tolist() == [1.0, -0.5, 0.3]
    assert network.inputs[-1]["velocity_command"].tolist() == [1.0, -0.5]
    assert policy.intent.base_height_m == 0.75
    policy.step(upright, DEPTH_M, Command(base_height_m=0.5))
    assert (policy.intent.walking, policy.intent.base_height_m) == (False, pytest.approx(0.745))


def test_reset_forgets_everything_and_answers_are_the_callers_own(policy, upright):
    def episode(depth_m):
        policy.reset()
        return [policy.step(upright, depth_m, WALK) for _ in range(7)]

    first = episode(DEPTH_M)
    for command in episode(2 * DEPTH_M):
        assert not np.array_equal(command, first[-1])
        command.kp[:] = 0
    np.testing.assert_array_equal(episode(DEPTH_M), first)


def test_lists_serve_for_arrays(policy, upright):
    expected = policy.step(upright, DEPTH_M, WALK)
    policy.reset()
    as_lists = type(upright)([1, 0, 0, 0], *(values.tolist() for values in upright[1:]))
    np.testing.assert_array_equal(policy.step(as_lists, list(DEPTH_M.astype(float)), WALK), expected)


@pytest.mark.parametrize(("extra_s", "seen_steps"), [(0.0, [9, 3]), (-0.1, [15, 9]), (0.1, [3, 0])])
def test_the_newest_frame_is_taken_when_one_is_due_and_delayed_as_asked(format_1_policy, upright, extra_s, seen_steps):
    # A camera at a third of the control rate, which reuses its buffer. Frames are due at steps 0, 5, 10, 15 and 20.
    policy = Policy(format_1_policy, depth_delay_s=extra_s)
    buffer_m = DEPTH_M.copy()
    for step in range(21):
        buffer_m[:] = 0.5 + step / 100
        policy.step(upright, None if step % 3 else buffer_m, STAND)
    expected = policy.description.depth.scale(0.5 + np.array(seen_steps) / 100)
    np.testing.assert_allclose(policy.depth_input[0, :, 0, 0], expected, atol=1e-5)


def test_it_does_not_run_before_depth_nor_walk_without_it(policy, upright):
    with pytest.raises(DepthError, match="no depth frames are arriving from front, back"):
        policy.step(upright, None, STAND)
    for depth_m in [DEPTH_M, *[None] * 15]:
        policy.step(upright, depth_m, WALK)
    with pytest.raises(DepthError, match="can only stand"):
        policy.step(upright, None, WALK)
    assert policy.act(upright, STAND).is_stiff
    policy.step(upright, DEPTH_M, WALK)
    assert policy.intent.walking and not policy.depth_fault


def test_a_slow_cameras_own_period_is_no_fault(edited_policy, format_1_policy, upright):
    policy = Policy(edited_policy(lambda fields: fields["depth"].update(period_steps=20), format_1_policy))
    for step in range(41):
        policy.step(upright, None if step % 20 else DEPTH_M, WALK)
        assert not policy.depth_fault


@pytest.mark.parametrize(
    ("state", "depth_m", "command", "cause"),
    [
        ({"joint_position_rad": np.zeros(23)}, DEPTH_M, STAND, "joint_position_rad needs 29 numbers"),
        ({"joint_velocity_rad_s": None}, DEPTH_M, STAND, "joint_velocity_rad_s needs 29 numbers"),
        ({"angular_velocity_b": [0, np.nan, 0]}, DEPTH_M, STAND, "angular_velocity_b is not finite"),
        ({"quat_wxyz": np.zeros(4)}, DEPTH_M, STAND, "not a unit quaternion"),
        ({}, DEPTH_M[0], STAND, r"must be \(2, 135, 240\).* for front, back; got \(135, 240\)"),
        ({}, [DEPTH_M[0], DEPTH_M[1, :9]], STAND, r"got \[\(135, 240\), \(9, 240\)\]"),
        ({}, 1.0, STAND, "depth must be"),
        ({}, DEPTH_M.astype(np.uint16), STAND, "floating-point metres"),
        ({}, 0 * DEPTH_M, STAND, "depth frames are empty"),
        ({}, DEPTH_M, Command(velocity=(0.5, 0)), "three values"),
        ({}, DEPTH_M, Command(velocity=(np.nan, 0, 0)), "forward_m_s is nan"),
        ({}, DEPTH_M, Command(base_height_m=np.inf), "base_height_m is inf"),
        ({}, DEPTH_M, Command(arms_rad={"left_knee_joint": 0.0}), "not an arm joint"),
    ],
)
def test_bad_input_is_refused_by_cause_and_never_reaches_the_network(
    policy, network, upright, state, depth_m, command, cause
):
    with pytest.raises(InputError, match=cause):
        policy.step(upright._replace(**state), depth_m, command)
    assert network.inputs == []


def test_an_output_that_is_not_finite_never_becomes_a_target(policy, network, upright):
    network.action = np.full(29, np.inf)
    with pytest.raises(OutputError):
        policy.step(upright, DEPTH_M, STAND)
