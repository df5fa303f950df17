"""Makes the image of the camera that a policy was trained with from that of a wider, real one."""

from __future__ import annotations

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.hardware.sources import Intrinsics
from rpl_sim2sim.policy.depth import DepthFormat

FOV_SHORTFALL_DEG = 2.0
"""A camera may see this much less than the trained one; its edge pixels then repeat."""
SIDE_SHORTFALL_DEG = 5.0
"""The same for any one side, of a lens that is off centre."""


class Crop:
    """Picks, for each pixel of the trained camera, the real camera's pixel that looks the same way."""

    def __init__(self, name: str, lens: Intrinsics, format: DepthFormat) -> None:
        """`format` is that camera's own: see `for_camera`. Raises InputError if the real camera does not fit it."""
        if not (np.isfinite(lens).all() and min(lens.fx, lens.fy) > 0):
            raise InputError(f"camera '{name}' has impossible intrinsics: {lens}")
        trained_px = format.focal_length_px()
        indices = []
        sides_deg = []
        axes = ((lens.rows, lens.fy, lens.cy), (lens.columns, lens.fx, lens.cx))
        for size, (real_size, focal_px, centre_px) in zip(format.camera_size, axes):
            slopes = (np.arange(size) - (size - 1) / 2) / trained_px
            # The nearest pixel, because averaging across an edge would invent a surface.
            indices.append(np.round(centre_px + focal_px * slopes).clip(0, real_size - 1).astype(int))
            sides_deg.append(np.degrees(np.arctan2([centre_px + 0.5, real_size - 0.5 - centre_px], focal_px)))
        seen_deg = np.sum(sides_deg, axis=1)
        needed_deg = 2 * np.degrees(np.arctan(np.divide(format.camera_size, 2 * trained_px)))
        if (seen_deg < needed_deg - FOV_SHORTFALL_DEG).any():
            raise InputError(
                f"camera '{name}' sees {seen_deg[1]:.0f} x {seen_deg[0]:.0f} degrees, and the policy was trained with "
                f"{needed_deg[1]:.0f} x {needed_deg[0]:.0f}; choose or train a policy for this camera's field of view"
            )
        if (np.min(sides_deg, axis=1) < needed_deg / 2 - SIDE_SHORTFALL_DEG).any():
            raise InputError(f"camera '{name}' has its optical centre too far from its image's: {lens}")
        self._pixels = np.ix_(*indices)

    def __call__(self, image_m: np.ndarray) -> np.ndarray:
        """The image as the trained camera would have taken it."""
        return image_m[self._pixels]
