"""Puts a course into a MuJoCo model, and tells its ground from its barriers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Sequence

import mujoco
import numpy as np

from rpl_sim2sim.course.boxes import Box
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.sections import Flat
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.scene import BUMPER_CONTYPE

COURSE_BODY = 0
"""The course's shapes belong to MuJoCo's world body."""
COURSE_DEPTH_M = 1.5
"""From the course's lowest surface down to where its boxes end."""
NEAREST_END_M = 0.8
RUN_OUT_M = 1.5
GROUND_RGBA = (0.76, 0.62, 0.44, 1.0)
BARRIER_RGBA = (0.80, 0.80, 0.77, 1.0)
WALL_NORMAL_Z = 0.5
"""A face whose normal rises less than this is steeper than 60 degrees."""


def surface(friction: float) -> dict[str, Any]:
    """The contact settings of a course's shapes, which override the robot's."""
    # The softness and the default friction are those of the stock model's foot-floor pairs.
    return {"priority": 1, "friction": [friction, 0.005, 1e-4], "solref": [0.01, 1], "conaffinity": 1 | BUMPER_CONTYPE}


def add_terrain(
    spec: mujoco.MjSpec, boxes: Sequence[Box], friction: float = Conditions.friction, rgba: Any = GROUND_RGBA
) -> None:
    """Add `boxes` to the world body of `spec`."""
    for box in boxes:
        shape = {"pos": box.centre_m, "size": box.half_size_m, "quat": box.quat_wxyz}
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, rgba=rgba, **shape, **surface(friction))


def _with_run_out(course: Course) -> Course:
    """A course's end is a drop, which a robot refuses. So level ground follows where the finish is too near to it."""
    if course.boundaries_m[-1] - course.goal_m > NEAREST_END_M - 1e-6:
        return course
    return replace(course, sections=(*course.sections, Flat(RUN_OUT_M)))


class BoxTerrain:
    """The boxes of a course of sections. Its geoms come first in the model."""

    def __init__(self, spec: mujoco.MjSpec, course: Course, friction: float) -> None:
        course = _with_run_out(course)
        base_z_m = min(course.boundaries_z_m) - COURSE_DEPTH_M
        ground, barriers = course.ground(base_z_m), course.barriers(base_z_m)
        add_terrain(spec, ground, friction)
        add_terrain(spec, barriers, friction, BARRIER_RGBA)
        self.is_barrier = np.repeat([False, True, False], [len(ground), len(barriers), 1])
        """Whether each geom is part of a wall, rail, door or table. The last entry is for all the robot's geoms."""

    def follow(self, model: mujoco.MjModel, data: mujoco.MjData, has_jumped: bool = False) -> None:
        """Take the robot's pose before a physics step. Boxes are always all there, so it changes nothing."""
