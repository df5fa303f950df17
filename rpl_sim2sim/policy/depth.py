"""Cameras, and the way from a depth image to the network's input. Defined once, for training and deployment."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Any, Optional, Sequence, Tuple

import numpy as np

LENS_FIELDS = ("horizontal_fov_deg", "near_m", "far_m", "baseline_m")
"""What a camera may have of its own, in place of the depth format's."""
POOLED_CHANNELS = 2
BLANK_SHARE = 0.1
"""An image in which fewer pixels than this have a reading counts as no image."""
OLDEST_IMAGE_S = 0.3
"""Without a new image, a camera's last one serves for this long. After that the camera counts as dark."""


@dataclass(frozen=True)
class Camera:
    """Where a camera is mounted: its optical centre and direction, in the frame of one of the robot's bodies."""

    name: str
    body: str
    position_m: Tuple[float, float, float]
    yaw_deg: float
    pitch_down_deg: float
    roll_deg: float = 0.0
    """About the optical axis, clockwise as seen from behind the camera."""
    horizontal_fov_deg: Optional[float] = None
    """This and the next three are the camera's own. None leaves it to the depth format: see `for_camera`."""
    near_m: Optional[float] = None
    far_m: Optional[float] = None
    baseline_m: Optional[float] = None

    @property
    def ground_direction(self) -> Tuple[float, float]:
        """The unit vector in the robot's ground plane that the camera looks along."""
        return math.cos(math.radians(self.yaw_deg)), math.sin(math.radians(self.yaw_deg))

    @property
    def rotation(self) -> np.ndarray:
        """The optical axes (right, down, forward) as columns, in the body's frame."""
        x, y = self.ground_direction
        pitch_rad = math.radians(self.pitch_down_deg)
        forward = np.array([x * math.cos(pitch_rad), y * math.cos(pitch_rad), -math.sin(pitch_rad)])
        level_right = np.array([y, -x, 0.0])
        roll_rad = math.radians(self.roll_deg)
        right = math.cos(roll_rad) * level_right + math.sin(roll_rad) * np.cross(forward, level_right)
        return np.stack([right, np.cross(forward, right), forward], axis=1)


@dataclass(frozen=True)
class DepthFormat:
    """Depth is measured along the optical axis. Sizes are (rows, columns)."""

    camera_size: Tuple[int, int] = (135, 240)
    input_size: Tuple[int, int] = (27, 48)
    horizontal_fov_deg: float = 101.41
    near_m: float = 0.1
    """The camera reads nothing nearer."""
    far_m: float = 2.0
    """Whatever is further is cut to this."""
    period_steps: int = 5
    """Control steps from one frame to the next."""
    delay_frames: int = 2
    """How many newer frames exist than the newest that the network sees."""
    history_frames: int = 2
    baseline_m: float = 0.12
    """From the left lens, whose view the depth has, to the right one."""

    def for_camera(self, camera: Camera) -> DepthFormat:
        """This format with the field of view, range and baseline that the camera has of its own."""
        own = {name: getattr(camera, name) for name in LENS_FIELDS}
        return replace(self, **{name: value for name, value in own.items() if value is not None})

    @property
    def ring_frames(self) -> int:
        """How many frames have to be kept, for the delay and the history."""
        return self.delay_frames + self.history_frames

    def focal_length_px(self, fov_error_deg: Any = 0.0) -> Any:
        """The focal length of the square pixels, if the field of view is `fov_error_deg` wider than nominal."""
        return self.camera_size[1] / 2 / np.tan(np.radians(self.horizontal_fov_deg + fov_error_deg) / 2)

    def project(self, optical_m: np.ndarray, size: Tuple[int, int]) -> Tuple[np.ndarray, np.ndarray]:
        """Where points [..., xyz] of the optical frame lie in an image that is resized to `size`.

        Returns each point's index into the flattened image, or 0 if it has none, and whether it has one.
        """
        right_m, down_m, depth_m = np.moveaxis(optical_m, -1, 0)
        rows, columns = size
        pixels_per_m = self.focal_length_px() * columns / self.camera_size[1] / np.maximum(depth_m, 1e-6)
        row = np.floor(rows / 2 + down_m * pixels_per_m)
        column = np.floor(columns / 2 + right_m * pixels_per_m)
        in_view = (depth_m > 0) & (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        return np.where(in_view, row * columns + column, 0).astype(int), in_view

    def resize_weights(self) -> Tuple[np.ndarray, np.ndarray]:
        """`rows` and `columns`, such that `rows @ image @ columns.T` is the resized image."""
        rows, columns = map(_bicubic_weights, self.camera_size, self.input_size)
        return rows, columns

    def scale(self, depth_m: Any) -> Any:
        """Map the clipping range to -0.5..0.5."""
        return (depth_m - self.near_m) / (self.far_m - self.near_m) - 0.5

    def prepare(self, depth_m: np.ndarray) -> np.ndarray:
        """Clip, resize and scale images [..., rows, columns]. A pixel without a reading takes those nearest to it."""
        rows, columns = self.resize_weights()
        clipped_m = np.fmin(np.fmax(depth_m, np.float32(self.near_m)), np.float32(self.far_m))
        has_reading = depth_m > 0
        if has_reading.all():
            return self.scale(rows @ clipped_m @ columns.T)
        is_read = has_reading.astype(np.float32)
        read_m = rows @ (clipped_m * is_read) @ columns.T
        read_share = rows @ is_read @ columns.T
        return self.scale(read_m + (1 - read_share) * self._nearest_readings_m(read_m, read_share))

    def _nearest_readings_m(self, read_m: np.ndarray, read_share: np.ndarray) -> np.ndarray:
        """For each resized pixel, a mean of the readings in which the nearest outweigh all others. Far, if none."""
        rows, columns = map(_nearness_weights, self.input_size)
        # The cubic kernel's negative lobes would extrapolate from a pixel that has few readings.
        is_sound = read_share > 0.5 * read_share.max(axis=(-2, -1), keepdims=True)
        total_m = rows @ (read_m * is_sound) @ columns
        weight = rows @ (read_share * is_sound) @ columns
        mean_m = np.divide(total_m, weight, out=np.full_like(weight, self.far_m), where=weight > 0)
        return mean_m.clip(self.near_m, self.far_m).astype(np.float32)

    def pool(self, depth_m: np.ndarray) -> np.ndarray:
        """One camera's image as a policy with memory reads it. See `Pooler`."""
        return Pooler([self]).pool(depth_m[None])[0]


class Pooler:
    """Shrinks a frame for a policy with memory. It takes all cameras at once, which is several times faster."""

    def __init__(self, formats: Sequence[DepthFormat]) -> None:
        """There is a format for each camera. They have the same sizes."""
        self._cells = formats[0].input_size
        self._block = tuple(pixels // cells for pixels, cells in zip(formats[0].camera_size, self._cells))
        # NumPy is quicker with whole arrays than with numbers that it has to spread.
        self._near_m = np.array([np.full(format.camera_size, format.near_m) for format in formats], np.float32)
        self._far_m = np.array([np.full(format.camera_size, format.far_m) for format in formats], np.float32)
        self._middle_m = (self._near_m + self._far_m) / 2
        self._scale_per_m = 1 / (self._far_m - self._near_m)

    def pool(self, depth_m: np.ndarray) -> np.ndarray:
        """From [camera, row, column] of `camera_size` to [camera, channel, row, column] of `input_size`.

        Each cell covers a block of pixels. Channel 0 is the mean of their readings, clipped and scaled, or 0 if there
        is none. Channel 1 is the share of them that have a reading.
        """
        has_reading = (depth_m >= self._near_m).astype(np.float32)
        scaled = np.fmax(depth_m, self._near_m, dtype=np.float32)
        np.fmin(scaled, self._far_m, out=scaled)
        scaled -= self._middle_m
        scaled *= self._scale_per_m
        scaled *= has_reading
        count = self._block_sums(has_reading)
        return np.stack([self._block_sums(scaled) / np.maximum(count, 1), count / math.prod(self._block)], axis=1)

    def _block_sums(self, images: np.ndarray) -> np.ndarray:
        """Adding slices is several times faster than summing over so short an axis."""
        block_rows, block_columns = self._block
        row_sums = reduce(np.add, images.reshape(-1, block_rows, images.shape[-1]).transpose(1, 0, 2))
        return reduce(np.add, row_sums.reshape(-1, block_columns).T).reshape(-1, *self._cells)


@lru_cache(maxsize=None)
def _nearness_weights(size_px: int) -> np.ndarray:
    """[pixel, pixel]: weights that fall steeply with the distance, but whose products never reach zero."""
    distance_px = np.abs(np.arange(size_px) - np.arange(size_px)[:, None])
    return np.exp(-(2.0 * distance_px).clip(max=300))


@lru_cache(maxsize=None)
def _bicubic_weights(source_px: int, target_px: int) -> np.ndarray:
    """Keys' cubic kernel (a = -0.5), widened by the shrink factor so that it also anti-aliases."""
    shrink = source_px / target_px
    distance = np.abs((np.arange(source_px) + 0.5) / shrink - (np.arange(target_px)[:, None] + 0.5))
    inner = (1.5 * distance - 2.5) * distance**2 + 1
    outer = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    weights = np.where(distance < 1, inner, np.where(distance < 2, outer, 0.0))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
