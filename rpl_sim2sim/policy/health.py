"""Which of a camera's images can be used, and why a camera has none."""

from __future__ import annotations

import numpy as np

from rpl_sim2sim.policy.depth import BLANK_SHARE

LONGEST_RANGE_M = 60.0
"""No depth camera reads further, nor nearer than this many millimetres."""
LARGEST_RAW_M = 65.535
"""What a RealSense gives for a pixel that is out of range."""
LEAST_IN_RANGE_SHARE = 0.01
MOVED_RAD = 0.1
"""Once a leg's joint has turned by this much, a working camera cannot give the same image again."""

SILENT = "no images are arriving"
EMPTY = "its images are empty"
OUT_OF_RANGE = "everything is out of its range"
MILLIMETRES = "its depth is in millimetres, not metres"
FROZEN = "its image is frozen"


def image_fault(image_m: np.ndarray, near_m: float) -> str:
    """Why an image counts as not having come, or an empty string if it can be used."""
    readings = np.count_nonzero(image_m >= near_m)
    if readings < BLANK_SHARE * image_m.size:
        return EMPTY
    if readings - np.count_nonzero(image_m > LONGEST_RANGE_M) >= LEAST_IN_RANGE_SHARE * image_m.size:
        return ""
    is_in_millimetres = np.isfinite(image_m) & (image_m > np.float32(LARGEST_RAW_M + 1))
    return MILLIMETRES if np.count_nonzero(is_in_millimetres) > readings / 2 else OUT_OF_RANGE


class CameraWatch:
    """Keeps one camera's newest usable image, and its age."""

    def __init__(self, near_m: float) -> None:
        self.image_m: np.ndarray | None = None
        self.age_steps = 0
        """Control steps since `image_m` came."""
        self.has_new_image = False
        """Whether it came in this step."""
        self.cause = SILENT
        """Why there is no newer image."""
        self._near_m = near_m
        self._content = b""
        self._unchanged_steps = 0
        self._legs_rad: np.ndarray | None = None
        self._has_moved = False

    def step(self, image_m: np.ndarray | None) -> None:
        """Let one control period pass, in which `image_m` came, or nothing. The image is kept, not copied."""
        self.age_steps += 1
        self._unchanged_steps += 1
        self.has_new_image = False
        if image_m is None:
            return
        if fault := image_fault(image_m, self._near_m):
            self.cause = fault
            return
        content = image_m.tobytes()
        if content != self._content:
            self._content = content
            self._unchanged_steps = 0
            self._legs_rad = None
            self._has_moved = False
        # A uniform image is made up on purpose, as for a blind robot.
        elif self._has_moved and not (image_m == image_m.flat[0]).all():
            self.cause = FROZEN
            self.age_steps = self._unchanged_steps
            return
        self.image_m = image_m
        self.age_steps = 0
        self.has_new_image = True
        self.cause = SILENT

    def feel(self, legs_rad: np.ndarray) -> None:
        """Take note of the legs' angles, which tell a frozen image from a robot that stands still."""
        if self._legs_rad is None:
            self._legs_rad = legs_rad.copy()
        elif not self._has_moved:
            self._has_moved = bool(np.abs(legs_rad - self._legs_rad).max() > MOVED_RAD)
