"""MuJoCo's window, following the robot and showing what its cameras see."""

from __future__ import annotations

import time
from typing import Callable

import mujoco
import mujoco.viewer
import numpy as np

from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.sim.cameras import depth_picture
from rpl_sim2sim.sim.world import World

CLOSING_S = 0.5
MARGIN_PX = 8


class Viewer:
    def __init__(self, world: World, depth_format: DepthFormat, on_key: Callable[[str], None]) -> None:
        """`on_key` is called from the window's thread."""
        self._format = depth_format
        # The window gets a copy, so that nothing done in it can change the physics.
        self._world, self._data = world, mujoco.MjData(world.model)
        self._window = mujoco.viewer.launch_passive(
            world.model,
            self._data,
            key_callback=lambda code: on_key(chr(code)),
            show_left_ui=False,
            show_right_ui=False,
        )
        camera = self._window.cam
        camera.type, camera.trackbodyid = mujoco.mjtCamera.mjCAMERA_TRACKING, world.model.body("pelvis").id
        camera.distance, camera.azimuth, camera.elevation = 3.2, 110.0, -18.0
        # Any text also turns the depth test off, without which the course would be drawn over the pictures.
        self._window.set_texts((None, mujoco.mjtGridPos.mjGRID_TOPLEFT, "Below: what the depth cameras see", None))
        self._shown_m: np.ndarray | None = None

    def show(self, depth_m: np.ndarray) -> None:
        """To be called at every control step. Closing the window stops the run."""
        if not self._window.is_running():
            raise KeyboardInterrupt
        self._data.qpos[:] = self._world.data.qpos
        mujoco.mj_kinematics(self._world.model, self._data)
        mujoco.mj_comPos(self._world.model, self._data)
        self._draw_band()
        if depth_m is not self._shown_m:
            self._shown_m, picture = depth_m, depth_picture(depth_m, self._format)
            self._window.set_images((mujoco.MjrRect(MARGIN_PX, MARGIN_PX, *picture.shape[1::-1]), picture))
        self._window.sync()

    def _draw_band(self) -> None:
        scene, top_m = self._window.user_scn, self._data.body("torso_link").xpos + np.array([0, 0, 0.45])
        scene.ngeom = int(self._world.is_hanging)
        capsule, red = mujoco.mjtGeom.mjGEOM_CAPSULE, np.array([0.8, 0.2, 0.2, 1], np.float32)
        mujoco.mjv_initGeom(scene.geoms[0], capsule, np.zeros(3), np.zeros(3), np.eye(3).ravel(), red)
        mujoco.mjv_connector(scene.geoms[0], capsule, 0.008, top_m, top_m + np.array([0, 0, 2.0]))

    def close(self) -> None:
        self._window.close()
        # The window's thread crashes if the interpreter exits while it is still shutting down.
        time.sleep(CLOSING_S)
