"""From the frames that come, at any rate, to the depth that the network is given at its own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace

import numpy as np

from rpl_sim2sim.policy.depth import OLDEST_IMAGE_S, Pooler
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.floor import level_ground_m
from rpl_sim2sim.policy.health import CameraWatch

OLDEST_IMAGE_PERIODS = 3
"""A slow camera's image serves for this many of the policy's frame periods, if that is longer than OLDEST_IMAGE_S."""
SAMPLES_PER_CELL = 2
"""Along each side. This many pixels are enough to tell whether the way is hidden."""


class Vision(ABC):
    """Watches each camera. Subclasses decide when the network gets new images, and in what form."""

    def __init__(self, description: PolicyDescription) -> None:
        self._description = description
        self._formats = [description.depth.for_camera(camera) for camera in description.cameras]
        self._period_steps = description.depth.period_steps
        self._oldest_steps = max(
            round(OLDEST_IMAGE_S / description.control_period_s), OLDEST_IMAGE_PERIODS * self._period_steps
        )
        self.watches = [CameraWatch(format.near_m) for format in self._formats]
        self.depth: np.ndarray | None = None
        """The network's input of that name. It is None until a usable image has come."""
        self.faults = [watch.cause for watch in self.watches]
        """For each camera, why it is dark, or an empty string."""

    def step(self, depth_m: np.ndarray | None) -> np.ndarray | None:
        """Let one control period pass. If the network gets new images in it, they are returned, pooled."""
        for index, watch in enumerate(self.watches):
            watch.step(None if depth_m is None else depth_m[index])
        pooled = self._update()
        self.faults = [watch.cause if self._is_dark(watch) else "" for watch in self.watches]
        return pooled

    def _is_dark(self, watch: CameraWatch) -> bool:
        return watch.image_m is None or watch.age_steps > self._oldest_steps

    def _usable_images_m(self) -> list[np.ndarray | None]:
        return [None if self._is_dark(watch) else watch.image_m for watch in self.watches]

    @abstractmethod
    def _update(self) -> np.ndarray | None:
        """Renew `depth` if that is due, and then return the pooled images."""


class HeldImages(Vision):
    """For a network with memory: at each tick it gets each camera's newest image and that image's age."""

    def __init__(self, description: PolicyDescription, delay_s: float) -> None:
        """Images reach the network `delay_s` later than they come, to the nearest control step."""
        super().__init__(description)
        self.age_s = np.zeros(len(self.watches), np.float32)
        self.frame_step = 0
        """Control steps since the last tick. Ticks come at a fixed rate, from the first usable image on."""
        delay_steps = max(round(delay_s / description.control_period_s), 0)
        self._delayed: deque[tuple[list[np.ndarray | None], list[int]]] = deque(maxlen=delay_steps + 1)
        self._pooler = Pooler(self._formats)
        self._no_image_m = np.full(description.depth.camera_size, np.nan, np.float32)

    def _is_dark(self, watch: CameraWatch) -> bool:
        """A camera goes dark only at a tick."""
        return watch.image_m is None or watch.age_steps - self.frame_step > self._oldest_steps

    def _update(self) -> np.ndarray | None:
        if self.depth is not None:
            self.frame_step = (self.frame_step + 1) % self._period_steps
        elif not any(watch.has_new_image for watch in self.watches):
            return None
        self._delayed.append((self._usable_images_m(), [watch.age_steps for watch in self.watches]))
        if self.frame_step:
            return None
        images_m, ages_steps = self._delayed[0]
        dark_steps = self._oldest_steps + self._period_steps
        ages_steps = [dark_steps if image_m is None else steps for image_m, steps in zip(images_m, ages_steps)]
        self.age_s = (np.array(ages_steps) * self._description.control_period_s).astype(np.float32)
        self.depth = self._pooler.pool(np.array([self._no_image_m if image is None else image for image in images_m]))
        return self.depth


class DelayedFrames(Vision):
    """For a network without memory: takes a frame each period, or as soon after as one comes, and delays it.

    While other cameras work, a dark one shows level ground.
    """

    def __init__(self, description: PolicyDescription) -> None:
        super().__init__(description)
        depth = description.depth
        self._ring: deque[np.ndarray] = deque(maxlen=depth.ring_frames)
        self._waited_steps = 0
        self._level_ground = [
            format.prepare(level_ground_m(camera, format, description.walking_height_m))
            for camera, format in zip(description.cameras, self._formats)
        ]
        # Pooling needs whole blocks of pixels, which not every camera's size gives.
        rows, columns = (SAMPLES_PER_CELL * cells for cells in depth.input_size)
        self._pooler = Pooler([replace(format, camera_size=(rows, columns)) for format in self._formats])
        picked_rows = (np.arange(rows) + 0.5) * depth.camera_size[0] // rows
        picked_columns = (np.arange(columns) + 0.5) * depth.camera_size[1] // columns
        self._samples = (picked_rows[:, None] * depth.camera_size[1] + picked_columns).astype(int)
        self._has_new_image = False

    def _update(self) -> np.ndarray | None:
        self._waited_steps += 1
        self._has_new_image |= any(watch.has_new_image for watch in self.watches)
        if not self._has_new_image or (self._ring and self._waited_steps < self._period_steps):
            return None
        self._waited_steps = 0
        self._has_new_image = False
        images_m = self._usable_images_m()
        prepared = [
            ground if image_m is None else format.prepare(image_m)
            for image_m, format, ground in zip(images_m, self._formats, self._level_ground)
        ]
        depth = self._description.depth
        self._ring.extendleft([np.stack(prepared)] * (1 if self._ring else depth.ring_frames))
        self.depth = np.stack(list(self._ring)[depth.delay_frames :], axis=1)
        unread_m = np.full(self._samples.shape, np.nan)
        return self._pooler.pool(
            np.array([unread_m if image is None else image.take(self._samples) for image in images_m])
        )
