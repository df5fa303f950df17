"""Runs the task's terms on one of Holosoma's simulators, the host.

The terms read and change a copy of the robots' state. Before each physics step, whatever they changed goes to the
host in one write, because IsaacGym honours only the last write of a step.
"""

from __future__ import annotations

from typing import Any

import torch
import warp as wp
from holosoma.utils.helpers import get_class

from rpl_sim2sim.errors import InputError
from rpl_training.ops.joints import describe_joints
from rpl_training.ops.tensors import assign_where, rotate, rotate_inverse
from rpl_training.simulator import drives
from rpl_training.simulator.hosted import kernels
from rpl_training.simulator.hosted.ground import Ground
from rpl_training.simulator.hosted.skeleton import Skeleton
from rpl_training.simulator.interface import RobotSimulator
from rpl_training.terrain.scene import make_scene

HOSTS = ("isaacgym", "mujoco")
TOUCH_N = 1.0
WALL_FORCE_RATIO = 1.73
"""Sideways over upward force, where the touched face is steeper than 60 degrees."""


class HostedSimulator(RobotSimulator):
    """`RobotSimulator` on top of the host that the configuration names, which is one of `HOSTS`."""

    def __init__(self, tyro_config: Any, terrain_manager: Any, device: str) -> None:
        self.simulator_config = tyro_config.simulator
        self._robot = tyro_config.robot
        self._device = device
        if self.simulator_config.name not in HOSTS:
            raise InputError(
                f"the RPL task does not run on {self.simulator_config.name}; it does on {', '.join(HOSTS)}"
            )
        self._terrain = terrain_manager.get_state("locomotion_terrain")
        ground = Ground(self._terrain)
        self._tile_origins_m = self._tensor(ground.tile_origins_m)
        host_class = get_class(f"{__package__}.{self.simulator_config.name}_host.Host")
        self.host = host_class(tyro_config=tyro_config, terrain_manager=ground, device=device)
        self._started = False

    # Holosoma's task calls these as it starts, and the last as it ends.

    def set_headless(self, headless: bool) -> None:
        """Turn the host's viewer off or on."""
        self.host.set_headless(headless)

    def setup(self) -> None:
        """Start the host."""
        self.host.setup()
        self.sim_dt = 1.0 / self.simulator_config.sim.fps

    def setup_terrain(self) -> None:
        """Give the host all tiles as one mesh."""
        self.host.setup_terrain()

    def load_assets(self) -> None:
        """Load the robot into the host, and match its links and joints with ours."""
        self.host.load_assets()
        self._skeleton = Skeleton(self._device)
        self.host_model = self._skeleton.model
        self.body_names = self._skeleton.names
        self.num_bodies = len(self.body_names)
        self.dof_names = self.host.dof_names
        self.num_dof = self.host.num_dof
        if self.dof_names != [self.host_model.joint(joint).name for joint in range(1, self.host_model.njnt)]:
            raise InputError("the simulator's joints are not those of the G1, in the G1's order")
        self._host_feet = self._host_pair(self._robot.foot_body_name)
        self._host_shins = self._host_pair("knee_link")
        self._host_upper_body = [self.host.body_names.index(self._robot.torso_name), *self._host_pair("elbow_link")]

    def create_envs(self, num_envs: int, _: torch.Tensor, base_init_state: torch.Tensor) -> None:
        """Create the host's robots, and the copy of their state that terms use."""
        # Robots that start in one heap would overflow PhysX's list of nearby pairs.
        spread_m = self._tile_origins_m[torch.arange(num_envs, device=self._device) % len(self._tile_origins_m)]
        self.host.create_envs(num_envs, spread_m, base_init_state)

        def zeros(*shape: int) -> torch.Tensor:
            return torch.zeros(num_envs, *shape, device=self._device)

        def for_all(values: Any) -> torch.Tensor:
            return self._tensor(values) + zeros(*self._tensor(values).shape)

        joints = describe_joints(self._robot)
        self._qpos = for_all(self.host_model.qpos0)
        self._qvel = zeros(self.host_model.nv)
        self.joint_target_rad = zeros(self.num_dof)
        self.joint_torque_nm = zeros(self.num_dof)
        self._kp = for_all([joint.kp for joint in joints])
        self._kd = for_all([joint.kd for joint in joints])
        self.friction = for_all(1.0)
        self.body_mass_kg = for_all(self._skeleton.mass_kg)
        self._centre_m = for_all(self._skeleton.centre_of_mass_m)
        self.body_position_m = zeros(self.num_bodies, 3)
        self.body_quat_wxyz = zeros(self.num_bodies, 4)
        self.foot_force_w = zeros(2, 3)
        self._shin_force_w = zeros(2, 3)
        self._upper_body_force_w = zeros(len(self._host_upper_body), 3)
        self._wrenches_w = zeros(self.num_bodies, 6)
        self.scene = make_scene(self._terrain.boxes, self._terrain.tile, self.body_position_m, self.body_quat_wxyz)
        # As the host last had them. NaN differs from everything, so the first step writes all.
        self._host_motion = self._motion() * torch.nan
        self._host_friction = self.friction * torch.nan

    def get_dof_limits_properties(self) -> tuple[torch.Tensor, ...]:
        """Each joint's range, top speed and torque limit. The ranges are the hard ones; the host narrows its own."""
        _, speed_rad_s, self._torque_limit_nm = self.host.get_dof_limits_properties()
        ranges_rad = self._tensor([joint.range_rad for joint in describe_joints(self._robot)])
        return ranges_rad, speed_rad_s, self._torque_limit_nm

    def prepare_sim(self) -> None:
        """Pose the bodies. The host is prepared at the first step, since IsaacGym takes no masses after that."""
        self.forward_kinematics()

    def install_plugins(self) -> None:
        """Nothing yet: the host's plugins are installed at the first step, once it is prepared."""

    def prepare_manager_fields(self, **_: Any) -> None:
        """Nothing: no term asks the host for a per-robot field."""

    def close(self) -> None:
        """Shut the host down."""
        self.host.close()

    # What terms use.

    @property
    def foot_supported(self) -> torch.Tensor:
        return self.foot_force_w[..., 2] > TOUCH_N

    @property
    def leg_bumped(self) -> torch.Tensor:
        sideways_n = self.foot_force_w[..., :2].norm(dim=2)
        upward_n = self.foot_force_w[..., 2].abs()
        at_wall = sideways_n > TOUCH_N + WALL_FORCE_RATIO * upward_n
        return at_wall | (self._shin_force_w.norm(dim=2) > TOUCH_N)

    @property
    def body_bumped(self) -> torch.Tensor:
        return (self._upper_body_force_w.norm(dim=2) > TOUCH_N).any(dim=1)

    def state_tensors(self) -> dict[str, torch.Tensor]:
        drawn = {"body_mass": self.body_mass_kg, "centre_of_mass": self._centre_m, "kp": self._kp, "kd": self._kd}
        return {**super().state_tensors(), **drawn}

    def forward_kinematics(self) -> None:
        poses = (self.scene.body_position, self.scene.body_quat_wxyz)
        inputs = [self._skeleton.tree, wp.from_torch(self._qpos), *poses]
        wp.launch(kernels.pose_bodies, len(self._qpos), inputs, device=self._device)

    def place(self, mask: torch.Tensor, base_pose: torch.Tensor, joint_pos_rad: torch.Tensor) -> None:
        super().place(mask, base_pose, joint_pos_rad)
        for force in (self.foot_force_w, self._shin_force_w):
            assign_where(force, mask, 0)

    def set_body_masses(self, mass_kg: torch.Tensor) -> None:
        self.body_mass_kg.copy_(mass_kg)

    def shift_centre_of_mass(self, body: int, shift_m: torch.Tensor) -> None:
        self._centre_m[:, body] += shift_m

    def scale_gains(self, kp_scale: torch.Tensor, kd_scale: torch.Tensor) -> None:
        self._kp *= kp_scale
        self._kd *= kd_scale

    def simulate_at_each_physics_step(self) -> None:
        """Send the host what terms changed and the servos' torques, step it, and read its state back."""
        if not self._started:
            self._start()
        self._write_changes()
        torque_nm = self._kp * (self.joint_target_rad - self.dof_pos) - self._kd * self.dof_vel
        friction_nm: torch.Tensor | float = 0.0
        if self.drives is not None:
            torque_nm = torque_nm.clamp(*drives.torque_range_nm(self.drives, self.dof_vel).unbind(2))
            friction_nm = drives.friction_nm(self.drives, self.dof_vel)
        # The host's own limits hold as well.
        torch.clamp(torque_nm + friction_nm, -self._torque_limit_nm, self._torque_limit_nm, out=self.joint_torque_nm)
        self.host.apply_torques_at_dof(self.joint_torque_nm)
        self._apply_wrenches()
        self.host.simulate_at_each_physics_step()
        self._read_state()

    # The host has no payload bodies: each is a part of its hand's link.

    def _start(self) -> None:
        """Give the host the masses that the terms drew, and prepare it."""
        skeleton = self._skeleton
        hands = skeleton.hand_links
        mass_kg = self.body_mass_kg.clone()
        centre_m = self._centre_m.clone()
        payload_kg = self.body_mass_kg[:, -len(hands) :]
        mass_kg[:, hands] += payload_kg
        pull = (payload_kg / mass_kg[:, hands])[..., None]
        palms_m = self._tensor(skeleton.palms_m)
        centre_m[:, hands] = self._centre_m[:, hands].lerp(palms_m, pull)
        self._to_palms_m = palms_m - centre_m[:, hands]
        self._links = links = self.host_model.jnt_bodyid.tolist()
        inertia_scale = self.body_mass_kg[:, links] / self._tensor(skeleton.mass_kg[links])
        self._link_names = [self.body_names[link] for link in links]
        self.host.set_links(self._link_names, mass_kg[:, links], centre_m[:, links], inertia_scale)
        self.host.prepare_sim()
        self.host.install_plugins()
        self._started = True

    def _apply_wrenches(self) -> None:
        hands = self._skeleton.hand_links
        wrenches_w = self._wrenches_w.clone()
        force_w, torque_w = wrenches_w[:, -len(hands) :].split(3, dim=2)
        lever_w = rotate(self.body_quat_wxyz[:, hands], self._to_palms_m)
        wrenches_w[:, hands] += torch.cat([force_w, torque_w + torch.linalg.cross(lever_w, force_w)], dim=2)
        forces, torques = wrenches_w[:, self._links].split(3, dim=2)
        self.host.apply_external_force("robot", forces=forces, torques=torques, body_names=self._link_names)

    def _write_changes(self) -> None:
        host = self.host
        (robots,) = (self.friction != self._host_friction).nonzero(as_tuple=True)
        host.set_friction(robots, self.friction[robots])
        self._host_friction.copy_(self.friction)
        (robots,) = (self._motion() != self._host_motion).any(dim=1).nonzero(as_tuple=True)
        if len(robots):
            spin_w = rotate(self.base_quat_wxyz, self.base_angular_velocity_b)
            position_m = self.base_position_m + self._origin_m
            quat_xyzw = self.base_quat_wxyz.roll(-1, dims=1)
            roots = torch.cat([position_m, quat_xyzw, self.base_velocity_w, spin_w], dim=1)[robots]
            # IsaacGym sends its own tensor, whatever it is given.
            host.robot_root_states[robots] = roots
            host.set_actor_root_state_tensor_robots(robots, roots)
            host.set_dof_state_tensor_robots(robots, torch.stack([self.dof_pos, self.dof_vel], dim=2).view(-1, 2))

    def _read_state(self) -> None:
        host = self.host
        host.refresh_sim_tensors()
        position_m, quat_xyzw, velocity_w, spin_w = host.robot_root_states[:].split([3, 4, 3, 3], dim=1)
        quat_wxyz = quat_xyzw.roll(1, dims=1)
        self._qpos.copy_(torch.cat([position_m - self._origin_m, quat_wxyz, host.dof_pos[:]], dim=1))
        self._qvel.copy_(torch.cat([velocity_w, rotate_inverse(quat_wxyz, spin_w), host.dof_vel[:]], dim=1))
        self.foot_force_w.copy_(host.contact_forces[:, self._host_feet])
        self._shin_force_w.copy_(host.contact_forces[:, self._host_shins])
        self._upper_body_force_w.copy_(host.contact_forces[:, self._host_upper_body])
        self._host_motion = self._motion()
        self.forward_kinematics()

    def _host_pair(self, link: str) -> list[int]:
        """The host's indices of a left and a right link."""
        return [self.host.body_names.index(f"{side}_{link}") for side in ("left", "right")]

    def _motion(self) -> torch.Tensor:
        return torch.cat([self._qpos, self._qvel], dim=1)

    @property
    def _origin_m(self) -> torch.Tensor:
        return self._tile_origins_m[self._terrain.tile.long()]

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float, device=self._device)
