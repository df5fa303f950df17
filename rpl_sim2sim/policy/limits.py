"""Refuses a description whose values no working policy has. The limits are wide: they catch damage and slips."""

from __future__ import annotations

import math
from typing import Any

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.command import HEIGHT, VELOCITY, WAIST
from rpl_sim2sim.policy.depth import LENS_FIELDS, Camera, DepthFormat
from rpl_sim2sim.policy.description import Joint, PolicyDescription
from rpl_sim2sim.policy.observation import term_sizes
from rpl_sim2sim.policy.obstruction import Envelope
from rpl_sim2sim.robot.motors import MOTOR_JOINTS

ANGLE_RAD = (-math.tau, math.tau)
ANGLE_DEG = (-360.0, 360.0)
SPEED = (-10.0, 10.0)
"""In m/s or rad/s."""
HEIGHT_M = (0.1, 1.0)
ENVELOPE_FIELDS = tuple(vars(Envelope()))
LIMITS: dict[str, tuple[float, float]] = {
    "control_period_s": (0.001, 0.1),
    "action_scale_rad": (0.001, 3.0),
    "action_limit": (0.01, 1e6),
    "history_frames": (1, 1000),
    "observation_limit": (0.01, 1e9),
    "walking_height_m": HEIGHT_M,
    "memory_size": (0, 1 << 20),
    "mount_turn_deg": (0.0, 90.0),
    "default_rad": ANGLE_RAD,
    "kp": (0.1, 1000.0),
    "kd": (0.0, 50.0),
    "range_rad": ANGLE_RAD,
    "torque_limit_nm": (0.1, 1000.0),
    "speed_limit_rad_s": (0.1, 1000.0),
    "scale": (-1000.0, 1000.0),
    "position_m": (-2.0, 2.0),
    "yaw_deg": ANGLE_DEG,
    "pitch_down_deg": ANGLE_DEG,
    "roll_deg": ANGLE_DEG,
    "camera_size": (1, 4096),
    "input_size": (1, 1024),
    "horizontal_fov_deg": (1.0, 179.0),
    "near_m": (0.0, 10.0),
    "far_m": (0.1, 50.0),
    "period_steps": (1, 1000),
    "delay_frames": (0, 100),
    "baseline_m": (0.0, 1.0),
    **dict.fromkeys(ENVELOPE_FIELDS, (0.0, 5.0)),
}
"""By the name of the field, wherever it is. Fields with whole limits take whole numbers."""
LENGTHS = {
    "mount_turn_deg": 3,
    "range_rad": 2,
    "position_m": 3,
    "camera_size": 2,
    "input_size": 2,
    **dict.fromkeys(ENVELOPE_FIELDS, 3),
}


def check_description(description: PolicyDescription) -> None:
    """Raise InputError, naming the cause, unless a G1 can be run by this description."""
    _check_numbers("", description)
    if sorted(str(joint.name) for joint in description.joints) != sorted(MOTOR_JOINTS):
        raise InputError("the policy's joints are not the 29 of a G1")
    for joint in description.joints:
        _check_joint(joint)
    _check_commands(description)
    _check_frame(description)
    if description.envelope is not None:
        _check_numbers("envelope.", description.envelope)
    _check_numbers("depth.", description.depth)
    names = [camera.name for camera in description.cameras]
    if not names or any(names.count(name) > 1 for name in names):
        raise InputError(f"the policy needs cameras, each with a name of its own; it has {names}")
    for camera in description.cameras:
        _check_camera(camera, description.depth)
    depth = description.depth
    if description.memory_size and any(pixels % cells for pixels, cells in zip(depth.camera_size, depth.input_size)):
        raise InputError(f"the policy's depth.camera_size must be a multiple of its input_size, {depth.input_size}")


def _check_joint(joint: Joint) -> None:
    _check_numbers(f"{joint.name}'s ", joint)
    _check_value(f"{joint.name}'s default_rad", joint.default_rad, *map(float, joint.range_rad))


def _check_commands(description: PolicyDescription) -> None:
    waist = description.waist_joints
    arms = description.arm_joints
    commanded = waist + arms if isinstance(waist, tuple) and isinstance(arms, tuple) else (None,)
    if any(name not in MOTOR_JOINTS or commanded.count(name) > 1 for name in commanded) or len(waist) != len(WAIST):
        raise InputError("the policy's waist_joints and arm_joints are not a G1's")
    limits = {**dict.fromkeys(VELOCITY, SPEED), HEIGHT: HEIGHT_M, **dict.fromkeys((*WAIST, *arms), ANGLE_RAD)}
    for name, (low, high) in limits.items():
        if not isinstance(description.command_ranges, dict) or name not in description.command_ranges:
            raise InputError(f"the policy does not say what range of {name} it was trained for")
        ends = description.command_ranges[name]
        _check_values(f"range of {name}", ends, 2, low, high)
        if ends[0] > ends[1]:
            raise InputError(f"the policy's range of {name} ends before it begins: {ends}")


def _check_frame(description: PolicyDescription) -> None:
    sizes = term_sizes(description)
    if not description.frame:
        raise InputError("the policy observes nothing")
    for term in description.frame:
        if str(term.name) not in sizes:
            raise InputError(f"the policy observes {term.name!r}, which the robot cannot provide without --import-file")
        _check_numbers(f"{term.name}'s ", term)
        _check_value(f"size of {term.name}", term.size, sizes[term.name], sizes[term.name])


def _check_camera(camera: Camera, depth: DepthFormat) -> None:
    if not isinstance(camera.name, str) or not isinstance(camera.body, str):
        raise InputError(f"the name and body of the policy's camera {camera.name!r} must be text")
    _check_numbers(f"camera {camera.name}'s ", camera)
    format = depth.for_camera(camera)
    if format.near_m >= format.far_m:
        raise InputError(f"the policy's camera {camera.name} has a near_m that is not below its far_m")


def _check_numbers(prefix: str, part: Any) -> None:
    """Each field of a dataclass that LIMITS has."""
    for name, value in vars(part).items():
        if name in LENGTHS:
            _check_values(prefix + name, value, LENGTHS[name], *LIMITS[name])
        elif name in LIMITS and not (value is None and name in LENS_FIELDS and isinstance(part, Camera)):
            _check_value(prefix + name, value, *LIMITS[name])


def _check_values(name: str, values: Any, length: int, low: float, high: float) -> None:
    if not isinstance(values, tuple) or len(values) != length:
        raise InputError(f"the policy's {name} must be {length} numbers, got {values!r}")
    for value in values:
        _check_value(name, value, low, high)


def _check_value(name: str, value: Any, low: float, high: float) -> None:
    is_whole = isinstance(low, int)
    if type(value) not in ((int,) if is_whole else (int, float)) or not low <= value <= high:
        kind = "whole number" if is_whole else "number"
        raise InputError(f"the policy's {name} must be a {kind} from {low:g} to {high:g}, got {value!r}")
