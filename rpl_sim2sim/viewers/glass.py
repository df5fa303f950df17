"""Which shapes the window and the browser draw as glass, since they would hide the robot."""

from __future__ import annotations

import mujoco
import numpy as np

from rpl_sim2sim.sim.terrain import BARRIER_RGBA, COURSE_BODY

GLASS_OPACITY = 0.2


def is_barrier(model: mujoco.MjModel) -> np.ndarray:
    """For each geom, whether it is part of a course's wall, rail, door or table."""
    return (model.geom_bodyid == COURSE_BODY) & np.isclose(model.geom_rgba, BARRIER_RGBA).all(axis=1)


def is_building(model: mujoco.MjModel) -> np.ndarray:
    """For each geom, whether it is a mesh of the world, in which floors and walls are one."""
    return (model.geom_bodyid == COURSE_BODY) & (model.geom_type == mujoco.mjtGeom.mjGEOM_MESH)
