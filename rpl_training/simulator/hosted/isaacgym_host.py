"""Holosoma's IsaacGym, with the two things that its interface lacks: per-robot masses and friction."""

from __future__ import annotations

import itertools
from typing import Sequence

import torch
from holosoma.simulator.isaacgym.isaacgym import IsaacGym

from rpl_training.simulator.hosted.ground import Ground

FRICTION_DIGITS = 2
"""PhysX has room for 64k materials, so nearly equal ones are made equal."""


class Host(IsaacGym):
    """IsaacGym as `HostedSimulator` needs it."""

    def set_links(
        self, names: Sequence[str], mass_kg: torch.Tensor, centre_m: torch.Tensor, inertia_scale: torch.Tensor
    ) -> None:
        """Set the named links' masses and centres of mass, and scale their inertias. Tensors are [robot, link].

        It takes effect only before `prepare_sim`.
        """
        links = [self.body_names.index(name) for name in names]
        for env, actor, *values in zip(
            self.envs, self.robot_handles, mass_kg.tolist(), centre_m.tolist(), inertia_scale.tolist()
        ):
            bodies = self.gym.get_actor_rigid_body_properties(env, actor)
            for link, mass, centre, scale in zip(links, *values):
                body = bodies[link]
                body.mass = mass
                body.com.x, body.com.y, body.com.z = centre
                for row, column in itertools.product((body.inertia.x, body.inertia.y, body.inertia.z), "xyz"):
                    setattr(row, column, scale * getattr(row, column))
            self.gym.set_actor_rigid_body_properties(env, actor, bodies, recomputeInertia=False)

    def set_friction(self, robots: torch.Tensor, friction: torch.Tensor) -> None:
        """Set the coefficient between each of `robots` and the ground."""
        for robot, wanted in zip(robots.tolist(), friction.tolist()):
            shapes = self.gym.get_actor_rigid_shape_properties(self.envs[robot], self.robot_handles[robot])
            for shape in shapes:
                # PhysX takes the mean of the two surfaces, and neither may be negative.
                shape.friction = round(2 * wanted - Ground.static_friction, FRICTION_DIGITS)
            self.gym.set_actor_rigid_shape_properties(self.envs[robot], self.robot_handles[robot], shapes)
