"""Where a level floor lies in a camera's image."""

from __future__ import annotations

import numpy as np

from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.policy.sight import TRUNK_HEIGHTS_M


def level_ground_m(camera: Camera, format: DepthFormat, pelvis_height_m: float) -> np.ndarray:
    """The camera's image of a level floor under an upright robot. A camera on a limb sees nothing in range."""
    if camera.body not in TRUNK_HEIGHTS_M:
        return np.full(format.camera_size, np.inf, np.float32)
    height_m = pelvis_height_m + TRUNK_HEIGHTS_M[camera.body] + camera.position_m[2]
    descent = -pixel_rays(format) @ camera.rotation[2]
    return (height_m / descent.clip(min=1e-6)).astype(np.float32)


def pixel_rays(format: DepthFormat) -> np.ndarray:
    """[row, column, xyz]: where each pixel looks at a depth of one, in the optical frame."""
    down, right = ((np.arange(size) - (size - 1) / 2) / format.focal_length_px() for size in format.camera_size)
    return np.stack(np.broadcast_arrays(right, down[:, None], 1.0), axis=2)
