"""Depth frames as a picture, for the window and the video."""

from __future__ import annotations

import math

import numpy as np

from rpl_sim2sim.policy.depth import DepthFormat

BORDER_PX = 2
NO_READING_RGB = (40, 70, 200)


def depth_picture(depth_m: np.ndarray, format: DepthFormat, largest_size: tuple[int, int]) -> np.ndarray:
    """The cameras' images one above the other, as RGB bytes of at most (rows, columns).

    Near is bright, and a pixel without a reading is blue.
    """
    nearness = 0.5 - format.scale(depth_m.clip(format.near_m, format.far_m))
    border = ((0, 0), (BORDER_PX, BORDER_PX), (BORDER_PX, BORDER_PX))
    grey = np.concatenate(np.pad(255 * nearness, border, constant_values=255))
    shrink = max(np.divide(grey.shape, largest_size))
    rows, columns = ((np.arange(math.floor(size / shrink)) * shrink).astype(int) for size in grey.shape)
    grey = grey[rows[:, None], columns, None]
    return np.where(np.isnan(grey), NO_READING_RGB, grey).astype(np.uint8)
