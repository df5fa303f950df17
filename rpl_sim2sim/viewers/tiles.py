"""Shows a G1 that another simulator moves over loose boxes: in the browser, or as a video."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence, cast

import mujoco
import numpy as np

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.course.boxes import Box
from rpl_sim2sim.course.route import Place
from rpl_sim2sim.sim.scene import add_scenery
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.sim.terrain import add_terrain
from rpl_sim2sim.transport.timing import Pacer
from rpl_sim2sim.viewers.depth_picture import depth_strip
from rpl_sim2sim.viewers.follower import Follower
from rpl_sim2sim.viewers.page import Page
from rpl_sim2sim.viewers.video import COLUMNS, ROWS, STEPS_PER_FRAME, open_encoder

INSET_WIDTH_PX = 108


class Moment(NamedTuple):
    """The robot after a control step, and what it senses."""

    qpos: np.ndarray
    """The base's position and wxyz quaternion, and the joint angles."""
    scanned_m: np.ndarray
    """Where the scans meet the ground, as [point, xyz]."""
    images: Mapping[str, np.ndarray]
    """By label: [image, row, column], scaled to -0.5..0.5. Low is drawn bright, and NaN blue."""
    figures: Mapping[str, str]
    charts: Mapping[str, Mapping[str, float]]


class _Pose(NamedTuple):
    """The fields of a snapshot that a `Follower` reads."""

    qpos: np.ndarray
    position_m: np.ndarray
    place: Place = Place(0.0, 0.0, 0.0)
    is_carrying: bool = False


class TilePage:
    """A page that keeps to real time, if the simulator is that fast."""

    def __init__(self, port: int, period_s: float) -> None:
        self._model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
        self._data = mujoco.MjData(self._model)
        self._page = Page(self._model, port)
        self._pacer = Pacer(period_s)
        self.url = self._page.url

    def begin(self, boxes: Sequence[Box]) -> None:
        """Change to other ground."""
        self._page.show_boxes(boxes)

    def show(self, moment: Moment) -> None:
        """Take the next control step."""
        page = self._page
        if page.is_watched and page.is_scene_due:
            self._data.qpos[:] = moment.qpos
            mujoco.mj_kinematics(self._model, self._data)
            page.show_bodies(self._data)
            page.show_points(moment.scanned_m)
        if page.is_watched and page.is_panel_due:
            pictures = {label: depth_strip(images) for label, images in moment.images.items()}
            page.show_panel(moment.figures, pictures, moment.charts)
        self._pacer.wait()

    def close(self) -> None:
        """Stop serving."""
        self._page.close()


class TileVideo:
    """An .mp4 or .gif file that is being written. The images are down its left side."""

    def __init__(self, path: Path, period_s: float) -> None:
        self._encoder = open_encoder(path, period_s)
        self._steps = 0

    def begin(self, boxes: Sequence[Box]) -> None:
        """Change to other ground. This comes before the first `show`."""
        spec = mujoco.MjSpec.from_file(str(G1_MODEL))
        add_scenery(spec, box_size_m=None)
        add_terrain(spec, boxes)
        self._follower = Follower(spec.compile(), (ROWS, COLUMNS))

    def show(self, moment: Moment) -> None:
        """Take the next control step. One in STEPS_PER_FRAME is drawn."""
        self._steps += 1
        if self._steps % STEPS_PER_FRAME:
            return
        picture = self._follower.draw(cast(Snapshot, _Pose(moment.qpos, moment.qpos[:3])))
        top = 0
        for image in itertools.chain(*moment.images.values()):
            # A strip is two images wide.
            inset, _ = np.hsplit(depth_strip(image[None]), 2)
            zoom = max(INSET_WIDTH_PX // inset.shape[1], 1)
            inset = inset.repeat(zoom, axis=0).repeat(zoom, axis=1)[: ROWS - top, :COLUMNS]
            picture[top : top + len(inset), : inset.shape[1]] = inset
            top += len(inset)
        self._encoder.send(picture)

    def close(self) -> None:
        """Finish the file."""
        self._encoder.close()
