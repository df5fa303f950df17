"""Reads contacts and loads out of MuJoCo."""

from __future__ import annotations

import mujoco
import numpy as np

from rpl_sim2sim.sim.snapshot import PhysicsSample
from rpl_sim2sim.sim.terrain import COURSE_BODY, WALL_NORMAL_Z
from rpl_sim2sim.sim.world import World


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
        is_steep = np.abs(data.contact.frame[on_course, 2]) < WALL_NORMAL_Z
        by_foot = [(bodies[on_course] == foot).any(axis=1) for foot in world.feet]
        return PhysicsSample(
            time_s=data.time,
            feet_down=tuple(bool(contacts.any()) for contacts in by_foot),
            foot_force_n=np.linalg.norm(data.cfrc_ext[world.feet, 3:], axis=1),
            feet_m=data.xpos[world.feet],
            soles_z_m=np.array([undersides_m[sole].min() for sole in self._soles]),
            torque_shares=world.torque_shares,
            joint_velocity_rad_s=world.state.joint_velocity_rad_s,
            stumbling=bool(is_steep.any()),
            self_colliding=not on_course.all(),
            feet_striking=tuple(bool(contacts.any() and is_steep[contacts].all()) for contacts in by_foot),
            is_on_a_stop=data.nl > 0,
        )


class ForceLog:
    """The forces that a trial's safety is judged by, over one control period. It is cheap enough to be always on."""

    def __init__(self, world: World, physics_steps: int) -> None:
        self._world = world
        self._body_forces_n = world.data.cfrc_ext[:, 3:]
        self._forces_n = np.zeros((physics_steps, *self._body_forces_n.shape))
        self._is_foot = np.isin(np.arange(world.model.nbody), world.feet)
        self._other_bodies = np.setdiff1d(np.arange(world.model.nbody), [COURSE_BODY, *world.feet])
        self._wall_pushes_n = [0.0] * physics_steps
        self.touches_barrier = False
        """Whether the robot touched a wall or the like, in any physics step."""

    def note(self, step: int) -> None:
        """Take the physics step that has just been made, which has this index within the control period."""
        mujoco.mj_rnePostConstraint(self._world.model, self._world.data)
        self._forces_n[step] = self._body_forces_n
        more_than_feet_touch = np.count_nonzero(self._forces_n[step].take(self._other_bodies, axis=0))
        self._wall_pushes_n[step] = self._push_on_walls_n() if more_than_feet_touch else 0.0
        self.touches_barrier = (step > 0 and self.touches_barrier) or self._world.touches_barrier

    @property
    def foot_forces_n(self) -> np.ndarray:
        """The size of the contact force, as [physics step, foot]."""
        return np.linalg.norm(self._forces_n[:, self._world.feet], axis=2)

    @property
    def wall_push_n(self) -> float:
        """The largest force, in any physics step, with which all but the feet pressed on the course's steep faces."""
        return max(self._wall_pushes_n)

    def _push_on_walls_n(self) -> float:
        model, data = self._world.model, self._world.data
        bodies = model.geom_bodyid[data.contact.geom]
        is_push = (bodies.min(axis=1) == COURSE_BODY) & ~self._is_foot[bodies.max(axis=1)]
        total_n = 0.0
        wrench = np.empty(6)
        for contact in np.flatnonzero(is_push & (np.abs(data.contact.frame[:, 2]) < WALL_NORMAL_Z)):
            mujoco.mj_contactForce(model, data, contact, wrench)
            total_n += float(np.linalg.norm(wrench[:3]))
        return total_n
