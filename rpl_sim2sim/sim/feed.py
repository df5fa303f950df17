"""The depth frames that reach the policy: when each arrives, which pose it shows, and what is wrong with it."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import mujoco
import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.stereo import StereoFaults
from rpl_sim2sim.sim.cameras import MountError, RayCameras
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.stereo import StereoCamera, disc, draw_up_to, patch_radius_px

BLIND_DEPTH_M = 1.0


class Exposure(NamedTuple):
    """A frame that has been taken, and whose images are yet to be worked out."""

    qpos: np.ndarray
    is_carrying: bool
    is_missing: np.ndarray
    """For each camera, whether it gives no image."""
    arrival_step: int


def require_fitting_cameras(description: PolicyDescription, conditions: Conditions) -> None:
    """Raise InputError unless the policy has the camera that is to be dark, and the patch fits into its images."""
    names = [camera.name for camera in description.cameras]
    if conditions.dark is not None and conditions.dark not in names:
        raise InputError(f"the policy has no camera {conditions.dark!r} to darken; it has {', '.join(names)}")
    size = description.depth.camera_size
    if 2 * patch_radius_px(size, conditions.patch_share) > min(size):
        raise InputError(f"a round patch of {conditions.patch_share:g} does not fit into {size[0]} x {size[1]} pixels")


class Delivery:
    """When each camera's frames come late or not at all, as drawn for one trial."""

    def __init__(self, cameras: int, period_s: float, faults: StereoFaults, rng: np.random.Generator) -> None:
        self.latency_s = rng.uniform(*faults.latency_s)
        self._faults = faults
        self._rng = rng
        self._period_s = period_s
        self._late_chance = np.array([draw_up_to(faults.late_chance, rng) for _ in range(cameras)])
        self._drop_chance = np.array([draw_up_to(faults.drop_chance, rng) for _ in range(cameras)])
        self._dark_for_s = np.where(rng.random(cameras) < faults.dead_chance, np.inf, 0.0)

    def next_frame(self) -> tuple[np.ndarray, np.ndarray, float]:
        """For each camera, whether its frame is dropped and whether it is dark; then how late the last one comes."""
        faults = self._faults
        count = len(self._dark_for_s)
        late_draw, drop_draw, blackout_draw = self._rng.random((3, count))
        goes_dark = blackout_draw < self._period_s / faults.blackout_interval_s
        blackout_s = goes_dark * self._rng.uniform(*faults.blackout_s, count)
        self._dark_for_s = np.maximum(self._dark_for_s - self._period_s, blackout_s)
        lateness_s = (late_draw < self._late_chance) * self._rng.uniform(0, faults.longest_lateness_s, count)
        return drop_draw < self._drop_chance, self._dark_for_s > 0, float(lateness_s.max())


class DepthFeed:
    """The cameras of one simulation. They run at the policy's frame period, and their images travel together."""

    def __init__(self, model: mujoco.MjModel, description: PolicyDescription, conditions: Conditions) -> None:
        require_fitting_cameras(description, conditions)
        self._description = description
        self._conditions = conditions
        self._timestep_s = model.opt.timestep
        error_deg = conditions.camera_error_deg
        mounted = [replace(camera, pitch_down_deg=camera.pitch_down_deg + error_deg) for camera in description.cameras]
        self._rays = None if conditions.blind else RayCameras(model, mounted, description.depth)
        self._poses: deque[np.ndarray] = deque(maxlen=1)

    def restart(self, rng: np.random.Generator) -> None:
        """Draw the faults of a new trial. Its first frame is taken in the next control step."""
        description, conditions = self._description, self._conditions
        self._step = 0
        self._on_the_way: deque[Exposure] = deque()
        self._delivery: Delivery | None = None
        self._stereo: list[StereoCamera] = []
        if self._rays is not None and conditions.sensors == "stereo":
            faults = StereoFaults(lens_patch_chance=0.0) if conditions.patch_share else StereoFaults()
            period_s = description.depth.period_steps * description.control_period_s
            self._delivery = Delivery(len(description.cameras), period_s, faults, _branch(rng))
            self._poses = deque(self._poses, maxlen=round(self._delivery.latency_s / self._timestep_s) + 1)
            for camera in self._rays.cameras:
                camera.mount(MountError.draw(rng))
                self._stereo.append(StereoCamera(camera.lens, faults, _branch(rng)))

        size = description.depth.camera_size
        radius_px = patch_radius_px(size, conditions.patch_share)
        centres_px = rng.uniform(radius_px, np.subtract(size, radius_px), (len(description.cameras), 2))
        self._is_covered = np.stack([disc(size, centre_px, radius_px) for centre_px in centres_px])
        self._is_covered[[camera.name == conditions.dark for camera in description.cameras]] = True

    def follow(self, qpos: np.ndarray, has_jumped: bool = False) -> None:
        """Take the pose after each physics step. After a jump, no frame shows a pose from before it."""
        if has_jumped:
            self._poses.clear()
        self._poses.append(qpos.copy())

    def step(self, is_carrying: bool) -> Exposure | None:
        """Let one control period begin. Returns the frame that arrives now, if one does."""
        if self._step % self._description.depth.period_steps == 0:
            self._expose(is_carrying)
        arrived = None
        while self._on_the_way and self._on_the_way[0].arrival_step <= self._step:
            arrived = self._on_the_way.popleft()
        self._step += 1
        return arrived

    def develop(self, exposure: Exposure) -> np.ndarray:
        """The frame as [camera, row, column] in metres. NaN is no reading, and infinity is out of range."""
        if self._rays is None:
            return np.full(self._description.depth_shape, BLIND_DEPTH_M, np.float32)
        if self._stereo:
            views = self._rays.look(exposure.qpos, exposure.is_carrying)
            depth_m = np.stack([camera.read(view) for camera, view in zip(self._stereo, views)])
        else:
            depth_m = self._rays.render(exposure.qpos, exposure.is_carrying)
        depth_m[self._is_covered | exposure.is_missing[:, None, None]] = np.nan
        return depth_m

    def _expose(self, is_carrying: bool) -> None:
        is_dropped = is_dark = np.zeros(len(self._description.cameras), bool)
        lateness_s = 0.0
        if self._delivery is not None:
            is_dropped, is_dark, lateness_s = self._delivery.next_frame()
        if not is_dropped.all():
            arrival_step = self._step + math.ceil(lateness_s / self._description.control_period_s)
            self._on_the_way.append(Exposure(self._poses[0], is_carrying, is_dropped | is_dark, arrival_step))


def _branch(rng: np.random.Generator) -> np.random.Generator:
    """A generator whose later draws do not disturb those of `rng`."""
    return np.random.default_rng(rng.integers(2**63))
