"""A simulation in the browser."""

from __future__ import annotations

import mujoco

from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.sim.scene import set_pose
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.viewers.depth_picture import depth_strip
from rpl_sim2sim.viewers.figures import figures_of, foot_forces_n, speeds_m_s
from rpl_sim2sim.viewers.page import Page


class Browser:
    """Shows snapshots of a simulation of `model` on a page of that model, with what `policy` is given."""

    def __init__(self, page: Page, model: mujoco.MjModel, policy: Policy) -> None:
        self._page = page
        self._model = model
        self._data = mujoco.MjData(model)
        self._policy = policy

    def show(self, snapshot: Snapshot) -> None:
        """Take the snapshot of the next control step. It costs nothing while the page is not open."""
        page = self._page
        if not page.is_watched:
            return
        if page.is_scene_due:
            set_pose(self._model, self._data, snapshot.qpos, snapshot.is_carrying)
            page.show_bodies(self._data)
        if page.is_panel_due:
            policy = self._policy
            names = ", ".join(camera.name for camera in policy.cameras)
            formats = [policy.description.depth.for_camera(camera) for camera in policy.cameras]
            scaled = [format.scale(image_m) for format, image_m in zip(formats, snapshot.depth_m)]
            pictures = {
                f"Cameras: {names}": depth_strip(scaled),
                "Given to the network": depth_strip(policy.seen_depth),
            }
            charts = {"Speed (m/s)": speeds_m_s(snapshot), "Foot force (N)": foot_forces_n(snapshot)}
            page.show_panel(figures_of(snapshot), pictures, charts)
