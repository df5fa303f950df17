"""Enough of IsaacGym for Holosoma's adapter to run. Robots only sink, and known misuses raise."""

import sys
from collections import defaultdict
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
from holosoma.config_values.robot import g1_29dof as g1

assert "torch" not in sys.modules, "IsaacGym has to be imported before torch"
import torch  # noqa: E402

BODIES, JOINTS = len(g1.body_names), len(g1.dof_names)


def vector(*values):
    return SimpleNamespace(**dict(zip("xyz", values or (0.0, 0.0, 0.0))))


class Gym:
    def __init__(self):
        self.robots, self.prepared, self.writes, self.seen = 0, False, set(), set()
        self.bodies = defaultdict(
            lambda: [
                SimpleNamespace(mass=1.0, com=vector(), inertia=vector(*(vector() for _ in "xyz")))
                for _ in g1.body_names
            ]
        )

    def __getattr__(self, name):
        return MagicMock(name=name)

    def get_asset_dof_count(self, _):
        return JOINTS

    def get_asset_rigid_body_count(self, _):
        return BODIES

    def get_asset_dof_names(self, _):
        return g1.dof_names

    def get_asset_rigid_body_names(self, *_):
        return g1.body_names

    get_actor_rigid_body_names = get_asset_rigid_body_names

    def get_asset_dof_properties(self, _):
        columns = (
            g1.dof_pos_lower_limit_list,
            g1.dof_pos_upper_limit_list,
            g1.dof_vel_limit_list,
            g1.dof_effort_limit_list,
        )
        return np.rec.fromarrays([*columns, np.zeros(JOINTS)], names="lower,upper,velocity,effort,armature")

    def create_env(self, *_):
        self.robots += 1
        return self.robots - 1

    def get_actor_index(self, env, *_):
        return env

    def get_actor_rigid_body_properties(self, env, _):
        return self.bodies[env]

    def set_actor_rigid_body_properties(self, *_, **__):
        assert not self.prepared

    def get_actor_rigid_shape_properties(self, *_):
        return [SimpleNamespace(friction=1.0)]

    def set_actor_rigid_shape_properties(self, env, actor, shapes):
        assert shapes[0].friction >= 0, "PhysX accepts no negative friction"
        if 0.45 <= (shapes[0].friction + self.ground_friction) / 2 <= 1.25 and self.prepared:
            self.seen.add("friction")

    def add_triangle_mesh(self, sim, vertices, triangles, params):
        self.ground_friction = params.static_friction
        assert (vertices.dtype, triangles.dtype) == (np.float32, np.uint32) and triangles.max() == len(
            vertices
        ) // 3 - 1
        self.seen.add("mesh")

    def prepare_sim(self, _):
        self.prepared = True
        self.roots, self.joints = torch.zeros(self.robots, 13), torch.zeros(self.robots * JOINTS, 2)

    def acquire_actor_root_state_tensor(self, _):
        return self.roots

    def acquire_dof_state_tensor(self, _):
        return self.joints

    def acquire_net_contact_force_tensor(self, _):
        return torch.zeros(self.robots * BODIES, 3)

    def acquire_rigid_body_state_tensor(self, _):
        return torch.zeros(self.robots * BODIES, 13)

    def acquire_dof_force_tensor(self, _):
        return torch.zeros(self.robots * JOINTS)

    def _write(self, name, tensor, own, indices):
        assert name not in self.writes, "only the last write of a step counts"
        assert tensor is own and indices.dtype == torch.int32
        self.writes.add(name)
        self.seen.add(name)

    def set_actor_root_state_tensor_indexed(self, sim, tensor, indices, count):
        assert (tensor[indices, 3:7].norm(dim=1) - 1).abs().max() < 1e-4
        self._write("roots", tensor, self.roots, indices)

    def set_dof_state_tensor_indexed(self, sim, tensor, indices, count):
        self._write("joints", tensor, self.joints, indices)

    def set_dof_actuation_force_tensor(self, sim, torques):
        assert (torques.view(self.robots, JOINTS).abs() <= torch.tensor(g1.dof_effort_limit_list)).all()
        self.seen.add("torques")

    def apply_rigid_body_force_tensors(self, sim, forces, torques, space):
        pushed = {g1.body_names[body] for body in forces.any(dim=2).any(dim=0).nonzero()}
        if pushed == {"left_wrist_yaw_link", "right_wrist_yaw_link"}:
            self.seen.add("hand forces")

    def simulate(self, _):
        self.writes.clear()
        self.roots[:, 2] -= 0.003

    def destroy_sim(self, _):
        masses = {round(sum(body.mass for body in bodies), 4) for bodies in self.bodies.values()}
        order = ("mesh", "torques", "hand forces", "friction", "roots", "joints")
        print(f"stand-in: {len(masses)} masses,", ", ".join(name for name in order if name in self.seen))


def unwrap_tensor(tensor):
    assert tensor.is_contiguous()
    return tensor


gymapi = MagicMock(acquire_gym=Gym)
gymtorch = SimpleNamespace(wrap_tensor=lambda tensor: tensor, unwrap_tensor=unwrap_tensor)
gymutil = MagicMock(parse_device_str=lambda device: (device, 0))
