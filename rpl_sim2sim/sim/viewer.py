"""MuJoCo's window, following the robot."""

from __future__ import annotations

import time

import mujoco
import mujoco.viewer
import numpy as np

from rpl_sim2sim.sim.world import World

CLOSING_S = 0.5


class Viewer:
    def __init__(self, world: World) -> None:
        self._window = mujoco.viewer.launch_passive(world.model, world.data, show_left_ui=False, show_right_ui=False)
        camera = self._window.cam
        camera.type, camera.trackbodyid = mujoco.mjtCamera.mjCAMERA_TRACKING, world.model.body("pelvis").id
        camera.distance, camera.azimuth, camera.elevation = 3.2, 110.0, -18.0

    def show(self, depth_m: np.ndarray) -> None:
        """To be called at every control step. Closing the window stops the run."""
        if not self._window.is_running():
            raise KeyboardInterrupt
        self._window.sync()

    def close(self) -> None:
        self._window.close()
        # The window's thread crashes if the interpreter exits while it is still shutting down.
        time.sleep(CLOSING_S)
