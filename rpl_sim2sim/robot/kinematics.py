"""Where the legs and the trunk are, from the IMU and the encoders. It needs no MuJoCo, so it runs on the robot."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Iterator, NamedTuple
from xml.etree import ElementTree

import numpy as np

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.rotations import heading_yx
from rpl_sim2sim.robot.state import RobotState

LEG_AND_WAIST_JOINTS = MOTOR_JOINTS[:15]
FEET = ("left_ankle_roll_link", "right_ankle_roll_link")
SOLE_M = 0.035
"""From a foot's origin down to its sole."""
_AXES = {"roll": 0, "pitch": 1, "knee": 1, "yaw": 2}
"""Each joint turns about the axis of its body that its name says."""


class Pose(NamedTuple):
    """A frame within another."""

    position_m: np.ndarray
    rotation: np.ndarray
    """The frame's axes, as columns."""

    def at(self, point_m: np.ndarray | tuple[float, float, float]) -> np.ndarray:
        """Where points [..., xyz] of this frame lie in the other."""
        return self.position_m + np.asarray(point_m) @ self.rotation.T


class _Body(NamedTuple):
    name: str
    parent: str
    rest: Pose
    motor: int
    axis: int


def body_poses(state: RobotState) -> dict[str, Pose]:
    """The bodies of the legs and the trunk by name, in a level frame at the pelvis whose x is the robot's heading."""
    heading_rad = math.atan2(*heading_yx(*state.quat_wxyz))
    poses = {"pelvis": Pose(np.zeros(3), _turn(2, -heading_rad) @ _rotation(np.asarray(state.quat_wxyz, float)))}
    for body in _bodies():
        parent = poses[body.parent]
        turn = _turn(body.axis, state.joint_position_rad[body.motor])
        poses[body.name] = Pose(parent.at(body.rest.position_m), parent.rotation @ body.rest.rotation @ turn)
    return poses


def sole_level_m(poses: dict[str, Pose]) -> float:
    """The height of the lower sole, which is negative."""
    return float(min(poses[foot].position_m[2] for foot in FEET)) - SOLE_M


@lru_cache(maxsize=None)
def _bodies() -> tuple[_Body, ...]:
    """Each after its parent."""
    return tuple(body for pelvis in ElementTree.parse(G1_MODEL).iterfind("worldbody/body") for body in _below(pelvis))


def _below(parent: ElementTree.Element) -> Iterator[_Body]:
    for child in parent.iterfind("body[joint]"):
        joint = child.findall("joint")[0].attrib["name"]
        if joint in LEG_AND_WAIST_JOINTS:
            position_m = np.array(child.get("pos", "0 0 0").split(), float)
            rotation = _rotation(np.array(child.get("quat", "1 0 0 0").split(), float))
            axis = _AXES[joint.split("_")[-2]]
            rest = Pose(position_m, rotation)
            yield _Body(child.attrib["name"], parent.attrib["name"], rest, MOTOR_JOINTS.index(joint), axis)
            yield from _below(child)


def _turn(axis: int, angle_rad: float) -> np.ndarray:
    first, second = (axis + 1) % 3, (axis + 2) % 3
    rotation = np.eye(3)
    rotation[first, first] = rotation[second, second] = math.cos(angle_rad)
    rotation[second, first] = math.sin(angle_rad)
    rotation[first, second] = -math.sin(angle_rad)
    return rotation


def _rotation(quat_wxyz: np.ndarray) -> np.ndarray:
    w, x, y, z = quat_wxyz / np.linalg.norm(quat_wxyz)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross)
