"""The lean MuJoCo model that training steps: Holosoma's G1 with position servos and a few collision capsules."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import mujoco
from holosoma.config_types.robot import RobotConfig
from holosoma.utils.path import resolve_asset_path

from rpl_sim2sim.course.boxes import Vector
from rpl_sim2sim.robot.payload import add_payload_bodies
from rpl_training.ops.joints import describe_joints

CONTACT_SOLREF = (0.02, 1.0)
CONTACT_SOLIMP = (0.9, 0.95, 0.001, 0.5, 2.0)


class Capsule(NamedTuple):
    """A collision shape, with its ends in its body's frame."""

    name: str
    body: str
    radius_m: float
    ends_m: tuple[Vector, Vector]
    bears_weight: bool = False
    """Then its ends have contacts too, and not only its point that is nearest to a box."""


def _leg_capsules(side: str) -> list[Capsule]:
    foot = f"{side}_ankle_roll_link"
    return [
        Capsule(f"{side}_sole_a", foot, 0.012, ((-0.047, -0.02, -0.023), (0.125, -0.02, -0.023)), True),
        Capsule(f"{side}_sole_b", foot, 0.012, ((-0.047, 0.02, -0.023), (0.125, 0.02, -0.023)), True),
        Capsule(f"{side}_shin", f"{side}_knee_link", 0.04, ((0.02, 0.0, 0.0), (0.02, 0.0, -0.25)), True),
        Capsule(f"{side}_thigh", f"{side}_hip_roll_link", 0.05, ((0.02, 0.0, 0.0), (0.02, 0.0, -0.2))),
    ]


def _upper_capsules(side: str) -> list[Capsule]:
    return [
        Capsule(f"{side}_upper_arm", f"{side}_shoulder_yaw_link", 0.04, ((0.0, 0.0, -0.08), (0.0, 0.0, 0.1))),
        Capsule(f"{side}_forearm", f"{side}_elbow_link", 0.045, ((0.0, 0.0, -0.01), (0.28, 0.0, -0.01))),
    ]


LEG_CAPSULES = _leg_capsules("left") + _leg_capsules("right")
"""Per leg: two rails under the sole, the shin and the thigh. Each of one leg's collides with each of the other's."""
CAPSULES_PER_LEG = len(LEG_CAPSULES) // 2
SOLES = slice(0, 2)
"""Among one leg's capsules."""
TRUNK = Capsule("trunk", "torso_link", 0.075, ((0.005, 0.0, -0.1), (0.005, 0.0, 0.41)))
CAPSULES = [*LEG_CAPSULES, TRUNK, *_upper_capsules("left"), *_upper_capsules("right")]


@lru_cache(maxsize=1)
def _bare_spec(path: str) -> mujoco.MjSpec:
    """An MJCF file's bodies and joints, with payload bodies. It is cached because MuJoCo deletes slowly."""
    spec = mujoco.MjSpec.from_file(path)
    add_payload_bodies(spec)
    markers = [body for body in spec.bodies if body.name.endswith("contact_point")]
    for group in ("pairs", "sensors", "actuators", "tendons", "geoms", "sites", "meshes"):
        for element in list(getattr(spec, group)):
            spec.delete(element)
    for body in markers:
        spec.delete(body)
    return spec


def lean_spec(robot: RobotConfig, timestep_s: float) -> mujoco.MjSpec:
    """The robot's MJCF file without its meshes and sensors, with payload bodies, `CAPSULES` and position servos."""
    spec = _bare_spec(resolve_asset_path(robot.asset.xml_file, robot.asset.asset_root)).copy()
    # Geom 0 stands for the terrain in every contact. MuJoCo's own collision detection never runs.
    spec.worldbody.add_geom(name="terrain", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=2, conaffinity=1)
    for capsule in CAPSULES:
        spec.body(capsule.body).add_geom(
            name=capsule.name,
            type=mujoco.mjtGeom.mjGEOM_CAPSULE,
            size=[capsule.radius_m, 0, 0],
            fromto=[*capsule.ends_m[0], *capsule.ends_m[1]],
            contype=1,
            conaffinity=2,
            density=0,
        )
    for joint in describe_joints(robot):
        # Friction loss would add a constraint row per joint, and a third to the step's time.
        spec.joint(joint.name).frictionloss = 0
        servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=joint.kp, kv=joint.kd)

    spec.option.timestep = timestep_s
    # This integrator takes the servos' stiffness implicitly, which is what allows a step of 10 ms.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    spec.option.iterations = 6
    spec.option.ls_iterations = 10
    return spec
