"""Whether each camera is the one that the policy takes it for."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.kinematics import Pose, body_poses
from rpl_sim2sim.robot.state import RobotState

SHIN_M = np.linspace((0.01, 0, 0), (0.01, 0, -0.27), 14)
"""Points along the middle of a shin, in the knee's frame."""
BEHIND_M = 0.08
"""A reading this far behind a shin has missed it."""
NEAREST_M = 0.05
"""A point nearer to the lens than this is left out."""
LEAST_POINTS = 4
CLEAR_LEAD_SHARE = 0.3
"""Two cameras are swapped if exchanging their images leaves this much less of the shins missed."""


def swapped_cameras(description: PolicyDescription, state: RobotState, depth_m: np.ndarray) -> tuple[str, ...]:
    """The names of two cameras whose images are each other's, or none.

    Mirrored cameras see the same floor. But the knees bend forwards, so each sees the shins in another place.
    """
    poses = body_poses(state)
    shins_m = np.concatenate([poses[f"{side}_knee_link"].at(SHIN_M) for side in ("left", "right")])
    cameras = description.cameras

    def missed_share(*pairs: tuple[int, int]) -> float:
        """Each pair is the index of a camera, and that of the image which is taken for its."""
        misses = np.concatenate(
            [
                _misses(cameras[camera], description.depth, poses[cameras[camera].body], shins_m, depth_m[image])
                for camera, image in pairs
            ]
        )
        return float(misses.mean()) if len(misses) >= LEAST_POINTS else np.nan

    for a, b in combinations([index for index, camera in enumerate(cameras) if camera.body in poses], 2):
        if missed_share((a, a), (b, b)) - missed_share((a, b), (b, a)) > CLEAR_LEAD_SHARE:
            return cameras[a].name, cameras[b].name
    return ()


def _misses(camera: Camera, format: DepthFormat, body: Pose, points_m: np.ndarray, image_m: np.ndarray) -> np.ndarray:
    """For each point in the camera's view, whether the image has a reading well behind it."""
    optical_m = (points_m - body.at(camera.position_m)) @ body.rotation @ camera.rotation
    pixels, in_image = format.for_camera(camera).project(optical_m, format.camera_size)
    depth_m = optical_m[:, 2]
    return (image_m.take(pixels) > depth_m + BEHIND_M)[in_image & (depth_m > NEAREST_M)]
