"""The robot's depth cameras."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Sequence

import mujoco
import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.sim.rays import cast, pixel_rays


class RayCameras:
    """Depth from MuJoCo's rays. Each camera has a thread and a copy of the pose of its own, so physics can go on."""

    def __init__(self, model: mujoco.MjModel, cameras: Sequence[Camera], format: DepthFormat) -> None:
        for camera in cameras:
            if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, camera.body) < 0:
                raise InputError(f"camera {camera.name!r} is mounted on {camera.body!r}, which the robot does not have")
        self._model = model
        self._format = format
        self._views = [(camera, mujoco.MjData(model)) for camera in cameras]
        self._rays = pixel_rays(*format.camera_size, format.focal_length_px())
        # The ray through a corner is the longest for its depth.
        self._cutoff_m = format.far_m * float(np.linalg.norm(self._rays[0]))
        self._threads = ThreadPoolExecutor(len(cameras))

    def render(self, qpos: np.ndarray) -> np.ndarray:
        """Depth in the pose `qpos`, as [camera, row, column] in metres. It is infinite where nothing is in range."""
        return np.stack(list(self._threads.map(lambda view: self._render_one(view[0], view[1], qpos), self._views)))

    def _render_one(self, camera: Camera, data: mujoco.MjData, qpos: np.ndarray) -> np.ndarray:
        data.qpos[:] = qpos
        mujoco.mj_kinematics(self._model, data)
        body = data.body(camera.body)
        rotation = np.empty((3, 3))
        mujoco.mju_quat2Mat(rotation.ravel(), body.xquat)
        # Not @, which would wake BLAS's threads for so small a product.
        directions = np.einsum("ij,rj->ri", rotation @ camera.rotation, self._rays)
        hits = cast(self._model, data, body.xpos + rotation @ camera.position_m, directions, self._cutoff_m)
        return np.where(hits.distance < 0, np.inf, hits.distance).astype(np.float32).reshape(self._format.camera_size)
