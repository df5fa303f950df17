"""Depth frames as a picture, for the window, the browser and the video."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from rpl_sim2sim.policy.depth import DepthFormat

BORDER_PX = 2
NO_READING_RGB = (40, 70, 200)


def depth_picture(depth_m: np.ndarray, format: DepthFormat, largest_size: tuple[int, int]) -> np.ndarray:
    """The cameras' images one above the other, as RGB bytes of at most (rows, columns).

    Near is bright, and a pixel without a reading is blue.
    """
    picture = np.concatenate(_framed(format.scale(depth_m)))
    shrink = max(np.divide(picture.shape[:2], largest_size))
    rows, columns = ((np.arange(math.floor(size / shrink)) * shrink).astype(int) for size in picture.shape[:2])
    return picture[rows[:, None], columns]


def depth_strip(scaled: ArrayLike) -> np.ndarray:
    """Images [camera, row, column] that are scaled to -0.5..0.5, in the same colours and two abreast."""
    pictures = list(_framed(np.asarray(scaled, np.float32)))
    pictures += [np.full_like(pictures[0], 255)] * (len(pictures) % 2)
    return np.vstack([np.hstack(pair) for pair in zip(pictures[::2], pictures[1::2])])


def _framed(scaled: np.ndarray) -> np.ndarray:
    """[camera, row, column, channel]: each image with a white border."""
    border = ((0, 0), (BORDER_PX, BORDER_PX), (BORDER_PX, BORDER_PX))
    grey = np.pad(255 * (0.5 - scaled.clip(-0.5, 0.5)), border, constant_values=255)[..., None]
    return np.where(np.isnan(grey), NO_READING_RGB, grey).astype(np.uint8)
