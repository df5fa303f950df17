"""The default simulator: MuJoCo Warp's dynamics with our own contacts."""

from __future__ import annotations

from typing import Any, Callable

import mujoco_warp as mjw
import numpy as np
import torch
import warp as wp
from holosoma.simulator.base_simulator.base_simulator import BaseSimulator

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.robot.actuators import Actuator
from rpl_training.ops.graphs import is_cuda
from rpl_training.ops.tensors import assign_where
from rpl_training.ops.warp_modules import compile_ahead
from rpl_training.simulator import drives, kernels
from rpl_training.simulator.dynamics import Dynamics
from rpl_training.simulator.interface import RobotSimulator
from rpl_training.simulator.model import (
    CAPSULES,
    CAPSULES_PER_LEG,
    CONTACT_SOLIMP,
    CONTACT_SOLREF,
    LEG_CAPSULES,
    SOLES,
    lean_spec,
)
from rpl_training.terrain.scene import make_scene

PER_ROBOT_FIELDS = (
    "body_mass",
    "body_inertia",
    "body_ipos",
    "body_subtreemass",
    "actuator_gainprm",
    "actuator_biasprm",
    "dof_armature",
    "jnt_actfrcrange",
)
LONGEST_CONSTRAINT_ROW = 18
"""That of a contact between the feet, which the base and both legs move."""
SUPPORT = int(kernels.SUPPORT)
BUMP = int(kernels.BUMP)
CONSTRAINT_CONTACT = 1
"""MuJoCo Warp's type for a contact that pushes, as opposed to one that only a sensor reads."""


def _replayed_on_cpu(launches: Callable[[], None], device: str) -> Callable[[], None]:
    """On a CPU, record a function's Warp launches at its first call, and replay them without Python.

    Launching a physics step's 200 kernels takes longer than running them for a few robots. On a GPU the function is
    returned unchanged, because the task captures the whole control step there.
    """
    if not wp.get_device(device).is_cpu:
        return launches
    graph = None

    def replay() -> None:
        nonlocal graph
        if graph is None:
            with wp.ScopedCapture(device, force_module_load=False) as capture:
                launches()
            graph = capture.graph
        wp.capture_launch(graph)

    return replay


class MuJoCo(RobotSimulator, BaseSimulator):
    """MuJoCo Warp, where every robot has a world of its own, whose frame is that of the robot's tile.

    Holosoma tells simulators apart by class name, hence this one's. Its task calls the methods from `setup` to
    `prepare_sim` in that order.
    """

    overflow_advice = "raise --physics.contacts-per-robot and --physics.constraints-per-robot"

    def setup(self) -> None:
        """Read the length of a physics step."""
        self.sim_dt = 1.0 / self.simulator_config.sim.fps

    def setup_terrain(self) -> None:
        """Find the terrain term, which holds the boxes and each robot's tile."""
        self._terrain = self.terrain_manager.get_state("locomotion_terrain")

    def load_assets(self) -> None:
        """Compile the robot's model."""
        self.host_model = model = lean_spec(self.robot_config, self.sim_dt).compile()
        self.dof_names = [model.joint(joint).name for joint in range(1, model.njnt)]
        if self.dof_names != self.robot_config.dof_names:
            raise InputError("the robot's dof_names must list the joints in the order of its MJCF file")
        self.body_names = [model.body(body).name for body in range(model.nbody)]
        self.num_dof = len(self.dof_names)
        self.num_bodies = model.nbody

    def create_envs(self, num_envs: int, *_: Any) -> None:
        """Allocate a world for each robot, and expose its state as tensors that share its memory."""
        self.num_envs = num_envs
        sizes = self.simulator_config.mujoco_warp
        with wp.ScopedDevice(self.sim_device):
            self.model = mjw.put_model(self.host_model, batch_sizes=dict.fromkeys(PER_ROBOT_FIELDS, num_envs))
            self.data = data = mjw.make_data(
                self.host_model,
                nworld=num_envs,
                nconmax=sizes.nconmax_per_env,
                njmax=sizes.njmax_per_env,
                njmax_nnz=sizes.njmax_per_env * LONGEST_CONSTRAINT_ROW,
            )
            self.model.opt.warn_overflow = False
            # Conditional nodes restart the stream's capture, which torch's graph allocator cannot follow.
            self.model.opt.graph_conditional = False
            self._dynamics = Dynamics(self.model, data)
            self._qpos = wp.to_torch(data.qpos)
            self._qvel = wp.to_torch(data.qvel)
            self._warm_start = wp.to_torch(data.qacc_warmstart)
            self._wrenches_w = wp.to_torch(data.xfrc_applied)
            self._constraint_count = wp.to_torch(data.nefc)
            self._contact_count = wp.to_torch(data.nacon)
            self.joint_torque_nm = wp.to_torch(data.qfrc_actuator)[:, 6:]
            self._joint_friction_nm = wp.to_torch(data.qfrc_applied)[:, 6:]
            self.joint_target_rad = wp.to_torch(data.ctrl)
            self.body_position_m = wp.to_torch(data.xpos)
            self.body_quat_wxyz = wp.to_torch(data.xquat)
            self.scene = make_scene(self._terrain.boxes, self._terrain.tile, self.body_position_m, self.body_quat_wxyz)
            self.parameters = {name: wp.to_torch(getattr(self.model, name)) for name in PER_ROBOT_FIELDS}
            self.body_mass_kg = self.parameters["body_mass"]
            self._prepare_contacts()
        if is_cuda(self.sim_device):
            compile_ahead(self._launch_step, self.sim_device)
        self._integrate = _replayed_on_cpu(self._launch_step, self.sim_device)

    def _prepare_contacts(self) -> None:
        contact = self.data.contact
        fixed = {"solref": CONTACT_SOLREF, "solimp": CONTACT_SOLIMP, "dim": 3, "type": CONSTRAINT_CONTACT}
        for name, value in {**fixed, "flex": -1, "elem": -1, "vert": -1}.items():
            getattr(contact, name).fill_(value)
        contacts = kernels.ContactList()
        contacts.count = self.data.nacon
        for name in ("dist", "pos", "frame", "friction", "geom", "worldid", "efc_address"):
            setattr(contacts, name, getattr(contact, name))

        capsules = kernels.Capsules()
        capsules.body = wp.array([self.body_names.index(capsule.body) for capsule in CAPSULES], dtype=int)
        capsules.geom = wp.array([self.host_model.geom(capsule.name).id for capsule in CAPSULES], dtype=int)
        capsules.radius = wp.array([capsule.radius_m for capsule in CAPSULES], dtype=float)
        capsules.bears_weight = wp.array([capsule.bears_weight for capsule in CAPSULES], dtype=wp.bool)
        capsules.ends = wp.array(np.array([capsule.ends_m for capsule in CAPSULES]), dtype=wp.vec3)

        friction = wp.ones(self.num_envs, dtype=float)
        touch = wp.zeros((self.num_envs, len(CAPSULES)), dtype=int)
        self.friction = wp.to_torch(friction)
        self._touch = wp.to_torch(touch)
        self._collide_inputs = [self.scene, capsules, friction, contacts, touch]
        legs_touch = wp.zeros((self.num_envs, CAPSULES_PER_LEG, CAPSULES_PER_LEG), dtype=wp.bool)
        self._legs_touch = wp.to_torch(legs_touch)
        self._leg_inputs = [self.scene, capsules, contacts, legs_touch]

        foot_of_geom = np.full(self.host_model.ngeom, -1)
        sole_geoms = capsules.geom.numpy()[: len(LEG_CAPSULES)].reshape(2, -1)[:, SOLES]
        foot_of_geom[sole_geoms] = [[0], [1]]
        force = wp.zeros((self.num_envs, 2), dtype=wp.vec3)
        self.foot_force_w = wp.to_torch(force)
        self._force_inputs = [contacts, self.data.efc.force, wp.array(foot_of_geom, dtype=int), force]

    def get_dof_limits_properties(self) -> tuple[torch.Tensor, ...]:
        """Each joint's range in radians, top speed in rad/s and torque limit in Nm."""
        model = self.host_model
        limits = (model.jnt_range[1:], self.robot_config.dof_vel_limit_list, model.jnt_actfrcrange[1:, 1])
        return tuple(torch.tensor(limit, dtype=torch.float, device=self.sim_device) for limit in limits)

    def prepare_sim(self) -> None:
        """Pose the bodies for the first time."""
        self.forward_kinematics()

    def forward_kinematics(self) -> None:
        with wp.ScopedDevice(self.sim_device):
            mjw.kinematics(self.model, self.data)

    def find_contacts(self) -> None:
        """Replace MuJoCo Warp's contacts by those of the robots' capsules."""
        self.data.nacon.zero_()
        wp.launch(kernels.collide, (self.num_envs, len(CAPSULES)), self._collide_inputs, device=self.sim_device)
        wp.launch(kernels.collide_legs, self._legs_touch.shape, self._leg_inputs, device=self.sim_device)

    def _step_dynamics(self) -> None:
        if self.drives is not None:
            self.parameters["jnt_actfrcrange"][:, 1:] = drives.torque_range_nm(self.drives, self.dof_vel)
            self._joint_friction_nm.copy_(drives.friction_nm(self.drives, self.dof_vel))
        self.find_contacts()
        self.foot_force_w.zero_()
        self._integrate()

    def _launch_step(self) -> None:
        with wp.ScopedDevice(self.sim_device):
            self._dynamics.step()
            wp.launch(kernels.sum_foot_forces, self.data.naconmax, self._force_inputs)
        self.forward_kinematics()

    def state_tensors(self) -> dict[str, torch.Tensor]:
        return {**super().state_tensors(), "warm_start": self._warm_start, **self.parameters}

    @property
    def foot_supported(self) -> torch.Tensor:
        return (self._touch_by_leg[..., SOLES] & SUPPORT).any(dim=2)

    @property
    def leg_bumped(self) -> torch.Tensor:
        touch = self._touch_by_leg
        at_terrain = (touch & BUMP).any(dim=2) | (touch[..., SOLES.stop :] != 0).any(dim=2)
        return at_terrain | self._legs_touch.flatten(1).any(dim=1, keepdim=True)

    @property
    def body_bumped(self) -> torch.Tensor:
        return (self._touch[:, len(LEG_CAPSULES) :] != 0).any(dim=1)

    @property
    def _touch_by_leg(self) -> torch.Tensor:
        return self._touch[:, : len(LEG_CAPSULES)].unflatten(1, (2, CAPSULES_PER_LEG))

    @property
    def overflowed(self) -> torch.Tensor:
        return (self._constraint_count > self.data.njmax) | (self._contact_count > self.data.naconmax)

    def place(self, mask: torch.Tensor, base_pose: torch.Tensor, joint_pos_rad: torch.Tensor) -> None:
        super().place(mask, base_pose, joint_pos_rad)
        for tensor in (self._warm_start, self._touch):
            assign_where(tensor, mask, 0)

    def set_drives(self, drives: Actuator) -> None:
        super().set_drives(drives)
        self.parameters["dof_armature"][:, 6:] = drives.armature_kg_m2

    def set_body_masses(self, mass_kg: torch.Tensor) -> None:
        self.parameters["body_inertia"][:, 1:] *= (mass_kg / self.body_mass_kg)[:, 1:, None]
        self.body_mass_kg.copy_(mass_kg)
        subtree_kg = self.parameters["body_subtreemass"].copy_(mass_kg)
        for body in range(self.num_bodies - 1, 0, -1):
            subtree_kg[:, int(self.host_model.body_parentid[body])] += subtree_kg[:, body]

    def shift_centre_of_mass(self, body: int, shift_m: torch.Tensor) -> None:
        self.parameters["body_ipos"][:, body] += shift_m
        self.forward_kinematics()

    def scale_gains(self, kp_scale: torch.Tensor, kd_scale: torch.Tensor) -> None:
        self.parameters["actuator_gainprm"][..., 0] *= kp_scale
        self.parameters["actuator_biasprm"][..., 1] *= kp_scale
        self.parameters["actuator_biasprm"][..., 2] *= kd_scale
