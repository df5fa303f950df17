"""A level floor in a camera's image, and what the floor that a real camera sees says about its mount."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.sight import TRUNK_HEIGHTS_M
from rpl_sim2sim.robot.kinematics import body_poses, sole_level_m
from rpl_sim2sim.robot.state import RobotState

SAMPLES = 1500
GUESSES = 100
REFINEMENTS = 3
ON_PLANE_SHARE = 0.03
"""A reading lies on a plane if it is within this share of that plane's distance from the camera."""
LEAST_FLOOR_SHARE = 0.1
"""Of all the pixels. A limp robot's legs can hide most of the floor."""
STEEPEST_FLOOR_DEG = 40.0
"""A plane that is further than this from where the floor is expected is a wall."""
MEASURING_ERROR_DEG = 1.5
"""What the IMU, the floor and the fit add to a mount's own error."""
CLEARANCE_M = (-0.08, 0.5)
"""How far above the floor the soles may seem to be. The robot may hang in a gantry."""


class Mount(NamedTuple):
    """A camera's pose, as measured on the floor that it sees."""

    pitch_down_deg: float
    roll_deg: float
    """How far the camera leans to its right, about the level line along which it looks."""
    height_m: float
    clearance_m: float
    """Of the lower sole above that floor. It is zero for a robot that stands, if the camera is at its place."""


def mount_report(
    description: PolicyDescription, camera: Camera, images_m: np.ndarray, state: RobotState
) -> tuple[bool, str]:
    """Whether a camera is mounted as the policy tolerates, and a line that says how it is. See `measure_mount`."""
    if camera.body not in body_poses(state):
        return True, f"camera {camera.name}: its mount on {camera.body} cannot be measured"
    mount = measure_mount(camera, description.depth.for_camera(camera), images_m, state)
    if mount is None:
        return False, f"camera {camera.name}: it sees no floor where one should be"
    roll_deg, pitch_deg, _ = description.mount_turn_deg
    is_ok = (
        abs(mount.pitch_down_deg - camera.pitch_down_deg) <= pitch_deg + MEASURING_ERROR_DEG
        and abs(mount.roll_deg) <= roll_deg + MEASURING_ERROR_DEG
        and CLEARANCE_M[0] <= mount.clearance_m <= CLEARANCE_M[1]
    )
    return is_ok, (
        f"camera {camera.name}: pitch {mount.pitch_down_deg:.1f} deg (trained for {camera.pitch_down_deg:g} +- "
        f"{pitch_deg:g}), roll {mount.roll_deg:.1f} deg (0 +- {roll_deg:g}), height {mount.height_m:.2f} m "
        f"({mount.height_m - mount.clearance_m:.2f} if the feet are on the floor)"
    )


def measure_mount(camera: Camera, format: DepthFormat, images_m: np.ndarray, state: RobotState) -> Mount | None:
    """Fit the floor in a camera's images [..., row, column] of a robot at rest. None if they show too little of one.

    The IMU and the encoders give the pose of the camera's body. The images lag behind them, so a robot that sways
    gives a wrong pitch. A camera's yaw does not show on a floor.
    """
    poses = body_poses(state)
    body = poses[camera.body]
    down_in_body = -body.rotation[2]
    expected_down = down_in_body @ camera.rotation
    plane = _fit_plane(images_m, format, expected_down)
    if plane is None:
        return None
    height_m = float(1 / np.linalg.norm(plane))
    # The smallest turn of the camera, in its body's frame, that explains where the floor is.
    axis = np.cross(camera.rotation @ plane * height_m, down_in_body)
    turn_deg = np.degrees(axis / np.sinc(math.asin(min(float(np.linalg.norm(axis)), 1)) / math.pi))
    x, y = camera.ground_direction
    above_soles_m = body.at(camera.position_m)[2] - sole_level_m(poses)
    return Mount(
        pitch_down_deg=camera.pitch_down_deg + float(turn_deg @ (-y, x, 0)),
        roll_deg=float(turn_deg @ (x, y, 0)),
        height_m=height_m,
        clearance_m=float(height_m - above_soles_m),
    )


def level_ground_m(camera: Camera, format: DepthFormat, pelvis_height_m: float) -> np.ndarray:
    """The camera's image of a level floor under an upright robot. A camera on a limb sees nothing in range."""
    if camera.body not in TRUNK_HEIGHTS_M:
        return np.full(format.camera_size, np.inf, np.float32)
    height_m = pelvis_height_m + TRUNK_HEIGHTS_M[camera.body] + camera.position_m[2]
    descent = -pixel_rays(format) @ camera.rotation[2]
    return (height_m / descent.clip(min=1e-6)).astype(np.float32)


def _fit_plane(images_m: np.ndarray, format: DepthFormat, expected_down: np.ndarray) -> np.ndarray | None:
    """The `plane` with most points at `point @ plane == 1`, by random sample consensus. It points down."""
    rng = np.random.default_rng(0)
    picked = rng.integers(np.size(images_m), size=SAMPLES)
    depth_m = np.take(images_m, picked)
    rays = pixel_rays(format).reshape(-1, 3)
    has_reading = (depth_m >= format.near_m) & (depth_m < format.far_m)
    points_m = rays[picked[has_reading] % len(rays)] * depth_m[has_reading, None]
    least_points = LEAST_FLOOR_SHARE * SAMPLES
    if len(points_m) < least_points:
        return None
    planes = np.linalg.pinv(rng.choice(points_m, (GUESSES, 3))).sum(axis=2)
    is_level = planes @ expected_down > np.linalg.norm(planes, axis=1) * math.cos(math.radians(STEEPEST_FLOOR_DEG))
    is_on_plane = (np.abs(planes @ points_m.T - 1) < ON_PLANE_SHARE) & is_level[:, None]
    is_floor = is_on_plane[is_on_plane.sum(axis=1).argmax()]
    for _ in range(REFINEMENTS):
        if is_floor.sum() < least_points:
            return None
        plane = np.linalg.lstsq(points_m[is_floor], np.ones(is_floor.sum()), rcond=None)[0]
        is_floor = np.abs(points_m @ plane - 1) < ON_PLANE_SHARE
    return plane


def pixel_rays(format: DepthFormat) -> np.ndarray:
    """[row, column, xyz]: where each pixel looks at a depth of one, in the optical frame."""
    down, right = ((np.arange(size) - (size - 1) / 2) / format.focal_length_px() for size in format.camera_size)
    return np.stack(np.broadcast_arrays(right, down[:, None], 1.0), axis=2)
