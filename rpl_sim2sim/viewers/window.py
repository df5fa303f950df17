"""MuJoCo's window, following the robot and showing what its cameras see and a few figures."""

from __future__ import annotations

import copy
import time
from collections import deque

import glfw
import mujoco
import mujoco.viewer
import numpy as np

from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.sim.scene import set_pose
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.viewers.depth_picture import depth_picture
from rpl_sim2sim.viewers.figures import figures_of
from rpl_sim2sim.viewers.glass import GLASS_OPACITY, is_barrier, is_building

CLOSING_S = 0.5
MARGIN_PX = 8
INSET_SIZE = (600, 256)
ARROWS = {glfw.KEY_UP: "up", glfw.KEY_DOWN: "down", glfw.KEY_LEFT: "left", glfw.KEY_RIGHT: "right"}


class Window:
    """Shows snapshots of a simulation of `model`. Nothing that is done in it can change the physics."""

    def __init__(self, model: mujoco.MjModel, description: PolicyDescription) -> None:
        # The window's own controls can edit the model, so it gets a copy.
        self._model = copy.copy(model)
        self._model.geom_rgba[is_barrier(model), 3] = GLASS_OPACITY
        self._model.geom_rgba[is_building(model), 3] = 2 * GLASS_OPACITY
        self._data = mujoco.MjData(self._model)
        self._format = description.depth
        self._keys: deque[str] = deque(maxlen=16)
        self._window = mujoco.viewer.launch_passive(
            self._model,
            self._data,
            key_callback=lambda code: self._keys.append(ARROWS.get(code) or chr(code).lower()),
            show_left_ui=False,
            show_right_ui=False,
        )
        camera = self._window.cam
        camera.type = mujoco.mjtCamera.mjCAMERA_TRACKING
        camera.trackbodyid = model.body("pelvis").id
        camera.distance = 3.2
        camera.azimuth = 110.0
        camera.elevation = -18.0
        self._mujocos_switches = [switches.copy() for switches in self._switches()]
        self._shown_m: np.ndarray | None = None

    def show(self, snapshot: Snapshot) -> None:
        """Draw a snapshot. Once the window has been closed this raises KeyboardInterrupt, as Ctrl-C would."""
        if not self._window.is_running():
            raise KeyboardInterrupt
        set_pose(self._model, self._data, snapshot.qpos, snapshot.is_carrying)
        mujoco.mj_comPos(self._model, self._data)
        self._draw_band(snapshot.is_hanging)
        if snapshot.depth_m is not self._shown_m:
            self._shown_m = snapshot.depth_m
            picture = depth_picture(snapshot.depth_m, self._format, INSET_SIZE)
            self._window.set_images((mujoco.MjrRect(MARGIN_PX, MARGIN_PX, *picture.shape[1::-1]), picture))
            figures = figures_of(snapshot)
            # Any text also turns the depth test off, without which the course would be drawn over the pictures.
            self._window.set_texts(
                (None, mujoco.mjtGridPos.mjGRID_TOPLEFT, "\n".join(figures), "\n".join(figures.values()))
            )
        # MuJoCo's window takes most keys for switches of its own, such as w for wireframe, and cannot be told not to.
        for switches, usual in zip(self._switches(), self._mujocos_switches):
            switches[:] = usual
        self._window.sync()

    def keys(self) -> list[str]:
        """The keys pressed in the window since the last call."""
        return [self._keys.popleft() for _ in range(len(self._keys))]

    def _switches(self) -> tuple[np.ndarray, ...]:
        options = self._window.opt
        return options.flags, options.geomgroup, options.sitegroup, self._window.user_scn.flags

    def _draw_band(self, is_hanging: bool) -> None:
        scene = self._window.user_scn
        scene.ngeom = int(is_hanging)
        top_m = self._data.body("torso_link").xpos + np.array([0, 0, 0.45])
        capsule = mujoco.mjtGeom.mjGEOM_CAPSULE
        red = np.array([0.8, 0.2, 0.2, 1], np.float32)
        mujoco.mjv_initGeom(scene.geoms[0], capsule, np.zeros(3), np.zeros(3), np.eye(3).ravel(), red)
        mujoco.mjv_connector(scene.geoms[0], capsule, 0.008, top_m, top_m + np.array([0, 0, 2.0]))

    def close(self) -> None:
        """Close the window, and wait for its thread."""
        self._window.close()
        # The window's thread crashes if the interpreter exits while it is still shutting down.
        time.sleep(CLOSING_S)
