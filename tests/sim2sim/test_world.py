import mujoco
import numpy as np
import pytest
from holosoma.utils.path import resolve_path
from scipy.spatial.transform import Rotation
from support import quat_wxyz

from rpl_sim2sim.assets import G1_MODEL, STUDENT
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.world import World

JOINTS = Network(STUDENT).description.joints


@pytest.fixture
def world():
    world = World(load_course("gentle"))
    world.hang(1.0, 0.0, 0.0, JOINTS)
    return world


def test_the_light_model_has_the_stock_dynamics_and_collision_shapes():
    spec = mujoco.MjSpec.from_file(resolve_path("@holosoma/data/robots/g1/g1_29dof.xml"))
    for pair in list(spec.pairs):
        spec.delete(pair)
    stock, light = spec.compile(), mujoco.MjModel.from_xml_path(str(G1_MODEL))
    for field in (
        "body_mass",
        "body_inertia",
        "body_pos",
        "jnt_range",
        "dof_armature",
        "dof_frictionloss",
        "tendon_range",
    ):
        np.testing.assert_array_equal(getattr(light, field), getattr(stock, field))
    for field in ("geom_size", "geom_pos", "geom_type", "geom_bodyid", "geom_conaffinity"):
        np.testing.assert_array_equal(*(getattr(model, field)[model.geom_contype > 0] for model in (light, stock)))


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
        turn = Rotation.from_euler("ZYX", (yaw_deg, 20, -10), degrees=True)
        world.data.qpos[3:7], world.data.qvel[3:6] = quat_wxyz(turn), (0.1, 0.2, 0.3)
        mujoco.mj_forward(world.model, world.data)
        spin_w = np.zeros(6)
        mujoco.mj_objectVelocity(world.model, world.data, mujoco.mjtObj.mjOBJ_XBODY, 1, spin_w, 0)
        np.testing.assert_allclose(world.state.angular_velocity_b, turn.inv().apply(spin_w[:3]), atol=1e-9)
        np.testing.assert_allclose(world.state.gravity_b, turn.inv().apply([0, 0, -1]), atol=1e-9)


def test_the_band_holds_a_limp_robot_until_it_is_released(world):
    for released in (False, True):
        for _ in range(1000):
            world.step(MotorCommand.damping())
        assert world.has_fallen == released
        world.release()
