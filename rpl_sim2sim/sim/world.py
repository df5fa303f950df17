"""A G1 on a course in native MuJoCo: stock collision shapes, self-collision, and PD torques at every 2 ms step."""

from __future__ import annotations

import math
from typing import Sequence

import mujoco
import numpy as np

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.route import Place
from rpl_sim2sim.course.survey import MeshCourse
from rpl_sim2sim.policy.description import Joint
from rpl_sim2sim.robot.actuators import actuators_of
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.payload import add_payload_bodies
from rpl_sim2sim.robot.rotations import down_in_body, heading_yx
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.waist import locked_motors
from rpl_sim2sim.sim.conditions import NOMINAL, Conditions
from rpl_sim2sim.sim.mesh_terrain import MeshTerrain
from rpl_sim2sim.sim.motors import Motors
from rpl_sim2sim.sim.scene import TORSO_BODY, add_scenery
from rpl_sim2sim.sim.terrain import COURSE_BODY, BoxTerrain

TIMESTEP_S = 0.002
HANGING_HEIGHT_M = 0.765
"""The pelvis's height in the band, at which the default pose's soles are a centimetre off the ground."""
FALLEN_HEIGHT_M = 0.35
LEDGE_M = 0.3
LEDGE_REACH_M = 0.3
"""A pelvis can be low over a step of LEDGE_M or more while the robot stands below it. This near, that level counts."""
FALLEN_GRAVITY_Z = -0.6
SKY_RGB = (0.87, 0.91, 0.96)
BAND_HEIGHTS_M = (0.6, 1.3)
BAND_STIFFNESS = np.array([5000.0] * 3 + [300.0] * 3)
BAND_DAMPING = np.array([300.0] * 3 + [3.0] * 3)


def fit_variant(spec: mujoco.MjSpec, mode_machine: int) -> None:
    """Give the G1 in `spec` that variant's rotors, friction and locks. Masses stay, which differ by 0.4 kg at most."""
    actuators = actuators_of(mode_machine)
    for motor, name in enumerate(MOTOR_JOINTS):
        joint = spec.joint(name)
        joint.armature = actuators.armature_kg_m2[motor]
        joint.frictionloss = actuators.dry_friction_nm[motor]
        joint.damping[0] = actuators.viscous_friction_nm_s[motor]
        if locked_motors(mode_machine)[motor]:
            rigid = {"solref": [2 * TIMESTEP_S, 1], "solimp": [0.999, 0.999, 0.001, 0.5, 2]}
            spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, data=np.zeros(mujoco.mjNEQDATA), **rigid)


class World:
    """The physics alone. `model` and `data` are MuJoCo's."""

    def __init__(self, course: Course, conditions: Conditions = NOMINAL, timestep_s: float = TIMESTEP_S) -> None:
        self.course = course
        self.conditions = conditions
        spec = mujoco.MjSpec.from_file(str(G1_MODEL))
        add_payload_bodies(spec, conditions.payload_kg / 2)
        add_scenery(spec, conditions.carry_m)
        fit_variant(spec, conditions.variant)
        self.terrain = (
            MeshTerrain(spec, course, conditions.friction)
            if isinstance(course, MeshCourse)
            else BoxTerrain(spec, course, conditions.friction)
        )
        spec.worldbody.add_light(dir=[0.3, 0.4, -1], type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, castshadow=False)
        sky = {"type": mujoco.mjtTexture.mjTEXTURE_SKYBOX, "builtin": mujoco.mjtBuiltin.mjBUILTIN_FLAT}
        spec.add_texture(name="sky", rgb1=SKY_RGB, rgb2=SKY_RGB, width=8, height=48, **sky)
        spec.option.timestep = timestep_s
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        self.model = model = spec.compile()
        self.data = mujoco.MjData(model)

        # After the pelvis's free joint, the model has the joints in the motors' order.
        assert [model.joint(joint).name for joint in range(1, model.njnt)] == list(MOTOR_JOINTS)
        self._joint_position_rad = self.data.qpos[7:]
        self._joint_velocity_rad_s = self.data.qvel[6:]
        self._torque_nm = self.data.qfrc_applied[6:]
        inertia_kg_m2 = 1 / model.dof_invweight0[6:]
        self._motors = Motors(conditions, timestep_s, inertia_kg_m2)
        self.feet = [model.body(f"{side}_ankle_roll_link").id for side in ("left", "right")]
        """The bodies of the left and the right foot."""
        self._weight_n = -model.opt.gravity[2] * model.body_subtreemass[1]
        names = [model.body(body).name for body in model.geom_bodyid]
        self._may_touch_ground = [any(part in name for part in ("ankle", "knee")) for name in names]
        self._course_geoms = int(model.body_geomnum[COURSE_BODY])
        self._has_barriers = isinstance(course, MeshCourse) or bool(self.terrain.is_barrier.any())
        self._torso_rotation = self.data.body(TORSO_BODY).xmat
        self._progress_m = course.start_m
        self._start_z_m = course.height_at_m(course.start_m)
        self._band_pose: np.ndarray | None = None
        self.encoder_offset_rad = np.zeros(len(MOTOR_JOINTS))
        """Each motor takes its angle for this much larger than it is, and steers by that."""

    def hang(self, x_m: float, y_m: float, yaw_rad: float, joints: Sequence[Joint]) -> None:
        """Start afresh in the default pose, held by an elastic band until `release`."""
        mujoco.mj_resetData(self.model, self.data)
        self._motors.reset()
        self._progress_m = self.course.start_m
        z_m = self._start_z_m + HANGING_HEIGHT_M
        self._band_pose = np.array([x_m, y_m, z_m, math.cos(yaw_rad / 2), 0, 0, math.sin(yaw_rad / 2)])
        self.data.qpos[:7] = self._band_pose
        for joint in joints:
            self.data.joint(joint.name).qpos = joint.default_rad
        self.terrain.follow(self.model, self.data, has_jumped=True)
        mujoco.mj_forward(self.model, self.data)

    @property
    def is_hanging(self) -> bool:
        """Whether the band holds the robot."""
        return self._band_pose is not None

    def lift(self, change_m: float) -> float:
        """Shorten the band. Returns the height that it then pulls the pelvis to."""
        assert self._band_pose is not None
        height_m = float(np.clip(self._band_pose[2] - self._start_z_m + change_m, *BAND_HEIGHTS_M))
        self._band_pose[2] = self._start_z_m + height_m
        return height_m

    def release(self) -> None:
        """Take the band away."""
        self._band_pose = None
        self.data.qfrc_applied[:6] = 0

    def step(self, command: MotorCommand) -> None:
        """Send `command` to the motors, and make one physics step."""
        data = self.data
        position_rad = self._joint_position_rad + self.encoder_offset_rad
        self._torque_nm[:] = self._motors.step(command, position_rad, self._joint_velocity_rad_s)
        if self._band_pose is not None:
            stretch = np.concatenate([self._band_pose[:3] - data.qpos[:3], np.zeros(3)])
            mujoco.mju_subQuat(stretch[3:], self._band_pose[3:], data.qpos[3:7])
            data.qfrc_applied[:6] = BAND_STIFFNESS * stretch - BAND_DAMPING * data.qvel[:6]
            data.qfrc_applied[2] += self._weight_n
        self.terrain.follow(self.model, data)
        mujoco.mj_step(self.model, data)

    def push(self, direction_rad: float) -> None:
        """Change the pelvis's velocity by the conditions' `push_m_s`, in a horizontal direction of the world."""
        self.data.qvel[:2] += self.conditions.push_m_s * np.array([math.cos(direction_rad), math.sin(direction_rad)])

    @property
    def torque_nm(self) -> np.ndarray:
        """Each motor's torque in the last step."""
        return self._torque_nm.copy()

    @property
    def torque_shares(self) -> np.ndarray:
        """Each motor's torque in the last step, as a share of its limit."""
        return np.abs(self.torque_nm) / self._motors.limit_nm

    @property
    def state(self) -> RobotState:
        """What ideal sensors read, as a copy."""
        qpos, qvel = self.data.qpos.copy(), self.data.qvel.copy()
        # A free joint's angular velocity is in the body's frame, as a gyro's is.
        return RobotState(qpos[3:7], qvel[3:6], qpos[7:], qvel[6:])

    @property
    def position_m(self) -> np.ndarray:
        """The pelvis's position, as a view that later steps change."""
        return self.data.qpos[:3]

    @property
    def yaw_rad(self) -> float:
        """Where the pelvis faces, from +x towards +y."""
        return math.atan2(*heading_yx(*self.data.qpos[3:7]))

    @property
    def torso_roll_rad(self) -> float:
        """How far the torso leans to the right."""
        return math.asin(min(max(self._torso_rotation[7], -1.0), 1.0))

    @property
    def place(self) -> Place:
        """Where the pelvis is on the route. Ask often, since it is sought near the last answer."""
        place = self.course.route.locate(self.position_m, self._progress_m)
        self._progress_m = place.progress_m
        return place

    @property
    def has_fallen(self) -> bool:
        """The pelvis is low or tilted past 53 degrees, or something other than a foot or shin touches the ground."""
        _, _, z_m, *quat_wxyz = self.data.qpos[:7].tolist()
        progress_m = self.place.progress_m
        is_high = z_m - self.course.height_at_m(progress_m) > FALLEN_HEIGHT_M
        if not is_high:
            surfaces_m = self.course.height_m(progress_m + np.linspace(-LEDGE_REACH_M, LEDGE_REACH_M, 31))
            is_high = np.abs(np.diff(surfaces_m)).max() > LEDGE_M - 1e-6 and z_m - surfaces_m.min() > FALLEN_HEIGHT_M
        if not (is_high and down_in_body(*quat_wxyz)[2] < FALLEN_GRAVITY_Z):
            return True
        is_barrier = self.terrain.is_barrier
        return any(
            geom < self._course_geoms and not is_barrier[geom] and not self._may_touch_ground[part]
            for geom, part in map(sorted, self.data.contact.geom.tolist())
        )

    @property
    def touches_barrier(self) -> bool:
        """Whether the robot or its box touches a wall, a rail, a door's frame or a table."""
        if not self._has_barriers:
            return False
        return True in self.terrain.is_barrier.take(self.data.contact.geom.ravel(), mode="clip").tolist()
