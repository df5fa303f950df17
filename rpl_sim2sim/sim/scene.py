"""What cameras and viewers need of the model, and physics does not: the carried box, and the head as a housing."""

from __future__ import annotations

from typing import Sequence

import mujoco
import numpy as np

from rpl_sim2sim.robot.payload import PAYLOAD_SITES, TORSO_FRONT_M

BOX_BODY = "carried_box"
BOX_RGBA = (0.85, 0.33, 0.18, 1.0)
TORSO_BODY = "torso_link"
OUT_OF_SIGHT_M = (0.0, 0.0, -1e4)
HEAD_MESH = "head_link"
HEAD_GROUP = 2
"""The head's mesh has a geom group to itself, so that rays can leave it out."""


def add_scenery(spec: mujoco.MjSpec, box_size_m: Sequence[float] | None) -> None:
    """Set the G1's head apart, and add a box of this length, width and height. It has no mass and touches nothing."""
    next(geom for geom in spec.geoms if geom.meshname == HEAD_MESH).group = HEAD_GROUP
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


def set_pose(model: mujoco.MjModel, data: mujoco.MjData, qpos: np.ndarray, is_carrying: bool) -> None:
    """Put all shapes in place for the pose `qpos`. A carried box is between the palms, and turned with the torso."""
    data.qpos[:] = qpos
    data.mocap_pos[:] = OUT_OF_SIGHT_M
    mujoco.mj_kinematics(model, data)
    if is_carrying:
        torso = data.body(TORSO_BODY)
        forward = torso.xmat[::3]
        centre_m = np.mean([data.site(palm).xpos for palm in PAYLOAD_SITES], axis=0)
        gap_m = (centre_m - torso.xpos) @ forward - model.geom(BOX_BODY).size[0] - TORSO_FRONT_M
        data.mocap_pos[:] = centre_m - min(gap_m, 0.0) * forward
        data.mocap_quat[:] = torso.xquat
        mujoco.mj_kinematics(model, data)


def is_in_head(model: mujoco.MjModel, body: str, position_m: Sequence[float]) -> bool:
    """Whether a point in a body's frame is within the box that bounds the head. The stock camera is."""
    (head,) = np.flatnonzero(model.geom_group == HEAD_GROUP)
    to_head = np.empty(4)
    mujoco.mju_negQuat(to_head, model.geom_quat[head])
    in_head_m = np.empty(3)
    mujoco.mju_rotVecQuat(in_head_m, np.subtract(position_m, model.geom_pos[head]), to_head)
    centre_m, half_size_m = model.geom_aabb[head].reshape(2, 3)
    return body == TORSO_BODY and bool((np.abs(in_head_m - centre_m) <= half_size_m).all())
