"""The robot's depth cameras."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Sequence

import mujoco
import numpy as np

from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.sim.rays import cast, pixel_rays


class RayCameras:
    """Each camera has a thread and a copy of the pose of its own, so physics can go on meanwhile."""

    def __init__(self, model: mujoco.MjModel, cameras: Sequence[Camera], format: DepthFormat) -> None:
        self._model, self._format = model, format
        self._views = [(camera, mujoco.MjData(model)) for camera in cameras]
        self._rays = pixel_rays(*format.camera_size, format.focal_length_px())
        self._cutoff_m = format.far_m * float(np.linalg.norm(self._rays[0]))
        self._threads = ThreadPoolExecutor(len(cameras))

    def render(self, qpos: np.ndarray) -> np.ndarray:
        """[camera, row, column] in metres; infinite where nothing is in range."""
        return np.stack(list(self._threads.map(lambda view: self._render_one(view[0], view[1], qpos), self._views)))

    def _render_one(self, camera: Camera, data: mujoco.MjData, qpos: np.ndarray) -> np.ndarray:
        data.qpos[:] = qpos
        mujoco.mj_kinematics(self._model, data)
        body, rotation = data.body(camera.body), np.empty((3, 3))
        mujoco.mju_quat2Mat(rotation.ravel(), body.xquat)
        # Not @, which would wake BLAS's threads for so small a product.
        directions = np.einsum("ij,rj->ri", rotation @ camera.rotation, self._rays)
        hits = cast(self._model, data, body.xpos + rotation @ camera.position_m, directions, self._cutoff_m)
        return np.where(hits.distance < 0, np.inf, hits.distance).astype(np.float32).reshape(self._format.camera_size)


def depth_picture(depth_m: np.ndarray, format: DepthFormat) -> np.ndarray:
    """The cameras' images one above the other, as RGB bytes. Near is bright."""
    nearness = 0.5 - format.scale(depth_m.clip(format.near_m, format.far_m))
    grey = np.concatenate(np.pad(255 * nearness, ((0, 0), (2, 2), (2, 2)), constant_values=255))
    return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)
