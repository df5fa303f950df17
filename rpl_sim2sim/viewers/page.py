"""A page in the browser that shows any MuJoCo model, with pictures and figures beside it, and takes keys."""

from __future__ import annotations

import html
import time
from collections import deque
from contextlib import ExitStack
from functools import partial
from typing import Any, Mapping, Sequence

import mujoco
import numpy as np

from rpl_sim2sim.course.boxes import Box
from rpl_sim2sim.errors import InputError, require_within
from rpl_sim2sim.viewers.glass import GLASS_OPACITY

DEFAULT_PORT = 8080
SCENE_PERIOD_S = 0.035
PANEL_PERIOD_S = 0.09
EYE_M = (1.0, -2.6, 1.0)
"""Where the view starts, from the followed body."""
GLIDE_SHARE = 0.15
"""At each redraw the view moves by this much of its way to the followed body, so that it does not bob."""
BOX_RGB = (194, 158, 112)
GLASS_RGB = (120, 135, 150)
SKY_RGB = (222, 232, 245)
POINT_RGB = (220, 60, 50)
CHART_SAMPLES = 100
CHART_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728")
PICTURE_WIDTH_PX = 380
HOTKEYS = {" ": "space", **{name: f"arrow{name}" for name in ("up", "down", "left", "right")}}


class Page:
    """Serves the page on loopback until `close`. It knows nothing of sessions, policies or robots' links."""

    def __init__(self, model: mujoco.MjModel, port: int = DEFAULT_PORT, keys: Mapping[str, str] | None = None) -> None:
        """The view follows the model's first moving body. `keys` says what each key that the page takes is for.

        If `port` is taken, the next free one is used. Raises InputError unless the `web` extra is installed.
        """
        require_within("the port", port, 0, 65535)
        try:
            from rpl_sim2sim.viewers.private_server import keep_keys_from_the_view, open_private_server
            from rpl_sim2sim.viewers.shapes import body_meshes
        except ImportError as error:
            raise InputError(f'the browser view needs pip install ".[web]" in the checkout ({error})') from error
        self._resources = ExitStack()
        self._server = open_private_server(port, "RPL", self._resources)
        self.url = f"http://localhost:{self._server.get_port()}"
        scene = self._server.scene
        scene.set_background_image(np.full((1, 1, 3), SKY_RGB, np.uint8), format="png")
        self._server.initial_camera.position = EYE_M
        self._server.initial_camera.look_at = (0.0, 0.0, 0.0)
        self._world = scene.add_frame("/world", show_axes=False)
        meshes, glass = body_meshes(model)
        if len(glass.faces):
            look = {"color": GLASS_RGB, "opacity": GLASS_OPACITY, "flat_shading": True, "cast_shadow": False}
            scene.add_mesh_simple("/world/glass", glass.vertices, glass.faces, **look)
        self._bodies = {body: scene.add_mesh_trimesh(f"/world/{body}", mesh) for body, mesh in meshes.items()}
        self._followed_body = int(model.jnt_bodyid[0]) if model.njnt else 0
        self._followed_m: np.ndarray | None = None
        self._figures = self._server.gui.add_html("")
        self._charts: dict[str, tuple[Any, deque[list[float]]]] = {}
        self._pictures: dict[str, Any] = {}
        self._scene_due_s = 0.0
        self._panel_due_s = 0.0
        self._keys: deque[str] = deque(maxlen=64)
        self._drivers: set[int] = set()
        self._closings: deque[int] = deque()
        if keys:
            keep_keys_from_the_view(self._server)
            self._take_keys(keys)

    @property
    def is_watched(self) -> bool:
        """Whether the page is open in a browser."""
        return bool(self._server.get_clients())

    @property
    def is_scene_due(self) -> bool:
        """Whether `show_bodies` is worth calling now. A browser needs far fewer frames than a simulator makes."""
        return time.monotonic() >= self._scene_due_s

    @property
    def is_panel_due(self) -> bool:
        """The same for `show_panel`."""
        return time.monotonic() >= self._panel_due_s

    def show_bodies(self, data: mujoco.MjData) -> None:
        """Move the bodies to where `data` has them after `mj_kinematics`."""
        self._scene_due_s = time.monotonic() + SCENE_PERIOD_S
        target_m = data.xpos[self._followed_body].copy()
        followed_m = target_m if self._followed_m is None else self._followed_m
        self._followed_m = followed_m = followed_m + GLIDE_SHARE * (target_m - followed_m)
        with self._server.atomic():
            self._world.position = -followed_m
            for body, handle in self._bodies.items():
                handle.position = data.xpos[body]
                handle.wxyz = data.xquat[body]

    def show_boxes(self, boxes: Sequence[Box]) -> None:
        """Draw ground that is not in the model, in place of any earlier boxes."""
        from rpl_sim2sim.viewers.shapes import box_mesh

        self._server.scene.add_mesh_simple("/world/boxes", *box_mesh(boxes), color=BOX_RGB, flat_shading=True)

    def show_points(self, points_m: np.ndarray) -> None:
        """Draw points [point, xyz] of the world, such as a height scan, in place of any earlier ones."""
        self._server.scene.add_point_cloud(
            "/world/points", points_m, POINT_RGB, point_size=0.02, point_shape="circle", precision="float32"
        )

    def show_panel(
        self,
        figures: Mapping[str, str],
        pictures: Mapping[str, np.ndarray] | None = None,
        charts: Mapping[str, Mapping[str, float]] | None = None,
    ) -> None:
        """Show texts and RGB pictures by their labels. Each chart, by its title, gets one more value for each line."""
        self._panel_due_s = time.monotonic() + PANEL_PERIOD_S
        self._figures.content = _table(figures)
        for title, values in (charts or {}).items():
            self._extend_chart(title, values)
        for label, picture in (pictures or {}).items():
            # Browsers blur what they enlarge.
            zoom = max(round(PICTURE_WIDTH_PX / picture.shape[1]), 1)
            picture = picture.repeat(zoom, axis=0).repeat(zoom, axis=1)
            if label in self._pictures:
                self._pictures[label].image = picture
            else:
                self._pictures[label] = self._server.gui.add_image(picture, label=label, format="jpeg", jpeg_quality=85)

    def keys(self) -> list[str]:
        """The keys pressed in the page since the last call."""
        return [self._keys.popleft() for _ in range(len(self._keys))]

    def has_lost_driver(self) -> bool:
        """Whether a page in which keys were pressed has closed since the last call."""
        return bool([self._closings.popleft() for _ in range(len(self._closings))])

    def close(self) -> None:
        """Stop serving."""
        self._resources.close()

    def _extend_chart(self, title: str, values: Mapping[str, float]) -> None:
        if title not in self._charts:
            lines = [{"label": label, "stroke": colour, "width": 2} for label, colour in zip(values, CHART_COLOURS)]
            chart = self._server.gui.add_uplot(
                (np.zeros(1),) * (1 + len(values)),
                ({"label": ""}, *lines),
                title=title,
                scales={"x": {"time": False}},
                axes=({"show": False}, {}),
                legend={"live": False},
                height=100,
                padding=(8, 8, 12, 0),
            )
            self._charts[title] = (chart, deque(maxlen=CHART_SAMPLES))
        chart, rows = self._charts[title]
        rows.append([time.monotonic(), *values.values()])
        chart.data = tuple(np.array(rows, float).T.copy())

    def _take_keys(self, keys: Mapping[str, str]) -> None:
        # Coroutines run in the server's loop, and so in the order of the events.
        async def press(key: str, event: Any) -> None:
            self._drivers.add(event.client_id)
            self._keys.append(key)

        async def leave(client: Any) -> None:
            if client.client_id in self._drivers:
                self._closings.append(client.client_id)

        self._server.on_client_disconnect(leave)
        for key, purpose in keys.items():
            self._server.gui.add_command(purpose, hotkey=HOTKEYS.get(key, key.upper())).on_trigger(partial(press, key))
        with self._server.gui.add_folder("Keys", order=1e9):
            self._server.gui.add_html(_table({"space" if key == " " else key: text for key, text in keys.items()}))


def _table(texts: Mapping[str, str]) -> str:
    cells = "<tr><td style='opacity: 0.6; width: 7em; vertical-align: top'>{}</td><td>{}</td></tr>"
    rows = "".join(cells.format(html.escape(label), html.escape(text)) for label, text in texts.items())
    return f"<table style='font-size: 0.85em; margin: 0 0.8em 0.5em'>{rows}</table>"
