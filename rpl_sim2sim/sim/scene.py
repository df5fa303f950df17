"""What the model has beyond the stock robot: the carried box, and the head as a housing."""

from __future__ import annotations

from typing import Sequence

import mujoco
import numpy as np

from rpl_sim2sim.robot.payload import PAYLOAD_SITES, TORSO_FRONT_M

BOX_BODY = "carried_box"
BOX_RGBA = (0.85, 0.33, 0.18, 1.0)
BUMPER_BODY = "carried_box_bumper"
BUMPER_CONTYPE = 2
"""The course's shapes collide with this type, and the robot's do not."""
COLLISION_GROUP = 3
TORSO_BODY = "torso_link"
OUT_OF_SIGHT_M = (0.0, 0.0, -1e4)
HEAD_MESH = "head_link"
CYLINDER_GROUP = 2
"""The shoulders' cylinders have a geom group to themselves, so that cameras need rays for them alone."""


def add_scenery(spec: mujoco.MjSpec, box_size_m: Sequence[float] | None) -> None:
    """Set the G1's cylinders apart, and add a box of this length, width and height. It has no mass.

    The box is there twice: for cameras, whose pose is older than that of the physics, and as a bumper on the torso.
    """
    for geom in spec.geoms:
        if geom.type == mujoco.mjtGeom.mjGEOM_CYLINDER and geom.group < COLLISION_GROUP:
            geom.group = CYLINDER_GROUP
    if box_size_m is not None:
        spec.worldbody.add_body(name=BOX_BODY, mocap=True).add_geom(
            name=BOX_BODY,
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=np.divide(box_size_m, 2),
            contype=0,
            conaffinity=0,
            density=0,
            rgba=BOX_RGBA,
        )
        spec.body(TORSO_BODY).add_body(name=BUMPER_BODY, pos=(TORSO_FRONT_M, 0.0, 0.0)).add_geom(
            name=BUMPER_BODY,
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=np.divide(box_size_m, 2),
            contype=BUMPER_CONTYPE,
            conaffinity=0,
            density=0,
            group=COLLISION_GROUP,
        )


def set_pose(model: mujoco.MjModel, data: mujoco.MjData, qpos: np.ndarray, is_carrying: bool) -> None:
    """Put all shapes in place for the pose `qpos`. A carried box is between the palms, and turned with the torso."""
    data.qpos[:] = qpos
    data.mocap_pos[:] = OUT_OF_SIGHT_M
    mujoco.mj_kinematics(model, data)
    if is_carrying:
        data.mocap_pos[:] = _box_centre_m(model, data)
        data.mocap_quat[:] = data.body(TORSO_BODY).xquat
        mujoco.mj_kinematics(model, data)


def place_bumper(model: mujoco.MjModel, data: mujoco.MjData, is_carrying: bool) -> None:
    """Let the carried box touch the course from where it now is, or not at all while it is not carried."""
    torso = data.body(TORSO_BODY)
    model.geom(BUMPER_BODY).contype = BUMPER_CONTYPE * is_carrying
    model.body(BUMPER_BODY).pos = (_box_centre_m(model, data) - torso.xpos) @ torso.xmat.reshape(3, 3)


def _box_centre_m(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    torso = data.body(TORSO_BODY)
    forward = torso.xmat[::3]
    centre_m = np.mean([data.site(palm).xpos for palm in PAYLOAD_SITES], axis=0)
    gap_m = (centre_m - torso.xpos) @ forward - model.geom(BOX_BODY).size[0] - TORSO_FRONT_M
    return centre_m - min(gap_m, 0.0) * forward


def head_geom(model: mujoco.MjModel) -> int:
    """The geom of the head's mesh."""
    return int(np.argmax(model.geom_dataid == model.mesh(HEAD_MESH).id))


def is_in_head(model: mujoco.MjModel, body: str, position_m: Sequence[float]) -> bool:
    """Whether a point in a body's frame is within the box that bounds the head. The stock camera is."""
    head = head_geom(model)
    to_head = np.empty(4)
    mujoco.mju_negQuat(to_head, model.geom_quat[head])
    in_head_m = np.empty(3)
    mujoco.mju_rotVecQuat(in_head_m, np.subtract(position_m, model.geom_pos[head]), to_head)
    centre_m, half_size_m = model.geom_aabb[head].reshape(2, 3)
    return body == TORSO_BODY and bool((np.abs(in_head_m - centre_m) <= half_size_m).all())
