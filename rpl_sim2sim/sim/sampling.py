"""Reads contacts and loads out of MuJoCo."""

from __future__ import annotations

import mujoco
import numpy as np

from rpl_sim2sim.sim.snapshot import PhysicsSample
from rpl_sim2sim.sim.world import COURSE_BODY, World

WALL_NORMAL_Z = 0.5


class Sampler:
    """Takes samples of one world, without changing its physics."""

    def __init__(self, world: World) -> None:
        self._world = world
        model = world.model
        self._soles = [np.flatnonzero((model.geom_bodyid == foot) & (model.geom_contype > 0)) for foot in world.feet]

    def sample(self) -> PhysicsSample:
        """The physics step that has just been made."""
        world = self._world
        model, data = world.model, world.data
        bodies = model.geom_bodyid[data.contact.geom]
        on_course = (bodies == COURSE_BODY).any(axis=1)
        mujoco.mj_rnePostConstraint(model, data)
        undersides_m = data.geom_xpos[:, 2] - model.geom_size[:, 0]
        return PhysicsSample(
            time_s=data.time,
            feet_down=tuple(bool((bodies[on_course] == foot).any()) for foot in world.feet),
            foot_force_n=np.linalg.norm(data.cfrc_ext[world.feet, 3:], axis=1),
            feet_m=data.xpos[world.feet],
            soles_z_m=np.array([undersides_m[sole].min() for sole in self._soles]),
            torque_shares=world.torque_shares,
            joint_velocity_rad_s=world.state.joint_velocity_rad_s,
            stumbling=bool((np.abs(data.contact.frame[on_course, 2]) < WALL_NORMAL_Z).any()),
            self_colliding=not on_course.all(),
        )
