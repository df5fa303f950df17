"""Where the limbs and the trunk are, from the IMU and the encoders. It needs no MuJoCo, so it runs on the robot."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Iterator, NamedTuple, Sequence
from xml.etree import ElementTree

import numpy as np

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.rotations import heading_yx
from rpl_sim2sim.robot.state import RobotState

LEG_AND_WAIST_JOINTS = MOTOR_JOINTS[:15]
WAIST_AND_ARM_JOINTS = MOTOR_JOINTS[12:]
HANDS = ("left_wrist_yaw_link", "right_wrist_yaw_link")
PALM_M = 0.08
"""From a hand's origin forward to its palm."""
FEET = ("left_ankle_roll_link", "right_ankle_roll_link")
SOLE_M = 0.035
"""From a foot's origin down to its sole."""
_AXES = {"roll": 0, "pitch": 1, "knee": 1, "elbow": 1, "yaw": 2}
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
    motor: int
    terms: np.ndarray
    """[term, 4, 4]: the body's frame in its parent's is their sum, weighted by 1 and its angle's cosine and sine."""


class _Limbs:
    """Some of the robot's bodies, each of which hangs from the pelvis or from one that comes before it."""

    def __init__(self, joints: Sequence[str]) -> None:
        pelvis = ElementTree.parse(G1_MODEL).findall("worldbody/body")[0]
        self._bodies = list(_below(pelvis, joints))
        self._motors = np.array([body.motor for body in self._bodies])
        self._terms = np.stack([body.terms for body in self._bodies], axis=1)

    def frames(self, state: RobotState) -> dict[str, np.ndarray]:
        """Each body's homogeneous 4 x 4 frame, in a level one at the pelvis whose x is the robot's heading."""
        quat_wxyz = np.asarray(state.quat_wxyz, float).tolist()
        frames = {"pelvis": _turn(2, -math.atan2(*heading_yx(*quat_wxyz))) @ _rotation(quat_wxyz)}
        angles_rad = np.asarray(state.joint_position_rad)[self._motors, None, None]
        fixed, with_cosine, with_sine = self._terms
        for body, local in zip(self._bodies, fixed + with_cosine * np.cos(angles_rad) + with_sine * np.sin(angles_rad)):
            frames[body.name] = frames[body.parent].dot(local)
        return frames


_limbs = lru_cache(maxsize=None)(_Limbs)


def body_poses(state: RobotState) -> dict[str, Pose]:
    """The bodies of the legs and the trunk by name, in a level frame at the pelvis whose x is the robot's heading."""
    frames = _limbs(LEG_AND_WAIST_JOINTS).frames(state)
    return {name: Pose(frame[:3, 3], frame[:3, :3]) for name, frame in frames.items()}


def palms_m(state: RobotState) -> np.ndarray:
    """[left and right, xyz]: where the palms are, in the frame of `body_poses`."""
    frames = _limbs(WAIST_AND_ARM_JOINTS).frames(state)
    return np.array([frames[hand][:3].dot((PALM_M, 0, 0, 1)) for hand in HANDS])


def sole_level_m(poses: dict[str, Pose]) -> float:
    """The height of the lower sole, which is negative."""
    return float(min(poses[foot].position_m[2] for foot in FEET)) - SOLE_M


def _below(parent: ElementTree.Element, joints: Sequence[str]) -> Iterator[_Body]:
    for child in parent.iterfind("body[joint]"):
        joint = child.findall("joint")[0].attrib["name"]
        if joint in joints:
            rest = _rotation([float(part) for part in child.get("quat", "1 0 0 0").split()])
            rest[:3, 3] = child.get("pos", "0 0 0").split()
            axis = _AXES[joint.split("_")[-2]]
            unturned, quarter, half = (rest @ _turn(axis, angle_rad) for angle_rad in (0, math.pi / 2, math.pi))
            fixed = (unturned + half) / 2
            terms = np.array([fixed, unturned - fixed, quarter - fixed])
            yield _Body(child.attrib["name"], parent.attrib["name"], MOTOR_JOINTS.index(joint), terms)
            yield from _below(child, joints)


def _turn(axis: int, angle_rad: float) -> np.ndarray:
    quat_wxyz = [math.cos(angle_rad / 2), 0.0, 0.0, 0.0]
    quat_wxyz[1 + axis] = math.sin(angle_rad / 2)
    return _rotation(quat_wxyz)


def _rotation(quat_wxyz: Sequence[float]) -> np.ndarray:
    """As a homogeneous 4 x 4 frame."""
    norm = math.hypot(*quat_wxyz)
    w, x, y, z = (part / norm for part in quat_wxyz)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y), 0.0],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x), 0.0],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y), 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )
