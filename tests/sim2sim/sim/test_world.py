import mujoco
import numpy as np
import pytest

from rpl_sim2sim.assets import STUDENT
from rpl_sim2sim.course import Course, Flat, Stairs, Step, Wall, load_course
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.sim.conditions import CARTON_M, Conditions
from rpl_sim2sim.sim.scene import place_bumper
from rpl_sim2sim.sim.world import World

JOINTS = Network(STUDENT).description.joints


@pytest.fixture
def world():
    world = World(load_course("gentle"))
    world.hang(1.0, 0.0, 0.0, JOINTS)
    return world


def test_the_payload_is_mass_split_between_the_hands(world):
    loaded = World(world.course, Conditions(payload_kg=2.0)).model
    added_kg = loaded.body_subtreemass - world.model.body_subtreemass
    assert [added_kg[loaded.body(f"{side}_wrist_yaw_link").id] for side in ("left", "right")] == pytest.approx([1, 1])


@pytest.mark.parametrize("motor", [0, 9, 13, 20, 28])
def test_a_motor_drives_the_joint_of_its_name(world, motor):
    kp = np.zeros(29)
    kp[motor] = 10.0
    world.step(MotorCommand(world.state.joint_position_rad + 0.1, kp, np.zeros(29)))
    (driven,) = np.flatnonzero(world.data.qfrc_applied[6:])
    assert world.model.joint(driven + 1).name == MOTOR_JOINTS[motor]


def test_gravity_and_gyro_are_in_the_pelvis_frame_at_any_yaw(world):
    for yaw_deg in range(-180, 180, 30):
        mujoco.mju_euler2Quat(world.data.qpos[3:7], np.radians([yaw_deg, 20, -10]), "zyx")
        world.data.qvel[3:6] = (0.1, 0.2, 0.3)
        mujoco.mj_forward(world.model, world.data)
        world_to_pelvis = world.data.body("pelvis").xmat.reshape(3, 3).T
        spin_w = np.zeros(6)
        mujoco.mj_objectVelocity(world.model, world.data, mujoco.mjtObj.mjOBJ_XBODY, 1, spin_w, 0)
        np.testing.assert_allclose(world.state.angular_velocity_b, world_to_pelvis @ spin_w[:3], atol=1e-9)
        np.testing.assert_allclose(world.state.gravity_b, world_to_pelvis @ [0, 0, -1], atol=1e-9)


def test_the_band_holds_a_limp_robot_until_it_is_released(world):
    for released in (False, True):
        for _ in range(1000):
            world.step(MotorCommand.damping())
        assert world.has_fallen == released
        world.release()


def test_friction_is_that_of_the_contacts_with_the_course(world):
    slippery = World(world.course, Conditions(friction=0.2))
    slippery.hang(1.0, 0.0, 0.0, JOINTS)
    slippery.data.qpos[2] -= 0.02
    mujoco.mj_forward(slippery.model, slippery.data)
    assert slippery.data.ncon > 0 and (slippery.data.contact.friction[:, :2] == 0.2).all()


def test_a_push_changes_the_velocity_by_what_was_asked(world):
    pushed = World(world.course, Conditions(push_m_s=0.3))
    pushed.push(np.pi / 2)
    np.testing.assert_allclose(pushed.data.qvel[:3], [0, 0.3, 0], atol=1e-12)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"payload_kg": -1}, "payload_kg must be from 0 to 20"),
        ({"action_delay_s": np.nan}, "action_delay_s must be"),
        ({"blind": True, "camera_error_deg": 2}, "would do nothing"),
    ],
)
def test_impossible_conditions_are_refused_by_cause(fields, cause):
    with pytest.raises(InputError, match=cause):
        Conditions(**fields)


def test_the_legs_collide_with_each_other(world):
    world.data.joint("left_hip_roll_joint").qpos = -0.35
    mujoco.mj_forward(world.model, world.data)
    touching = {frozenset(world.model.geom(geom).name for geom in pair) for pair in world.data.contact.geom}
    assert {"left_shin", "right_shin"} in touching


@pytest.mark.parametrize(("section", "has_fallen"), [(Wall(), False), (Step(2.0), True)])
def test_an_arm_may_touch_a_barrier_but_not_the_ground(section, has_fallen):
    world = World(Course(2.0, (Flat(1.0), section)))
    world.hang(0.76, 0.0, np.pi / 2, JOINTS)
    assert (world.touches_barrier, world.has_fallen) == (not has_fallen, has_fallen)


@pytest.mark.parametrize("is_carrying", [True, False])
def test_a_carried_box_meets_a_wall_before_the_robot_does(is_carrying):
    world = World(Course(2.0, (Flat(1.0), Wall())), Conditions(carry_m=CARTON_M))
    world.hang(0.6, 0.0, 0.0, JOINTS)
    place_bumper(world.model, world.data, is_carrying)
    world.step(MotorCommand.damping())
    assert (world.touches_barrier, world.has_fallen) == (is_carrying, False)


@pytest.mark.parametrize(("rise_m", "x_m", "has_fallen"), [(0.5, 1.05, False), (0.5, 1.35, True), (0.25, 1.05, True)])
def test_a_pelvis_just_over_a_high_step_is_held_against_the_ground_below(rise_m, x_m, has_fallen):
    world = World(Course(1.0, (Flat(1.0), Stairs(1, rise_m, 1.0))))
    world.hang(0.5, 0.0, 0.0, JOINTS)
    world.data.qpos[:3] = (x_m, 0, rise_m + 0.3)
    assert world.has_fallen == has_fallen
