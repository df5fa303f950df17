"""Records a run from a following camera. The picture is ray cast too, so it needs neither a display nor GL."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Sequence

import mujoco
import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.depth import Camera
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.sim.plan import Plan
from rpl_sim2sim.sim.rays import cast, pixel_rays
from rpl_sim2sim.sim.scene import set_pose
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.sim.trial import Outcome
from rpl_sim2sim.sim.world import SKY_RGB
from rpl_sim2sim.viewers.depth_picture import depth_picture

ROWS = 368
COLUMNS = 640
STEPS_PER_FRAME = 2
EYE = Camera("follower", "world", position_m=(1.0, -2.6, 0.8), yaw_deg=108.0, pitch_down_deg=19.0)
LIGHT_M = np.array([-3.0, -4.0, 8.0])
"""Like the eye's position, this is from the followed point."""
INSET_WIDTH_SHARE = 0.2
_GIF_FILTER = "fps=10,scale=480:-1:flags=area,split[a][b];[a]palettegen=32[p];[b][p]paletteuse=dither=none"
ENCODINGS = {
    ".mp4": {"quality": 7},
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "quality": None, "output_params": ["-vf", _GIF_FILTER]},
}


def require_video_path(path: Path) -> None:
    """Raise InputError or OSError unless a video can be written there. ffmpeg would fail later, and less clearly."""
    if path.suffix.lower() not in ENCODINGS:
        raise InputError(f"{path}: a video's name must end in {' or '.join(ENCODINGS)}")
    require_ffmpeg()
    path.touch()


def require_ffmpeg() -> ModuleType:
    """The encoder's module, which nothing but a video needs. Raises InputError if it is not installed."""
    try:
        import imageio_ffmpeg
    except ImportError as error:
        raise InputError(f"a video needs imageio-ffmpeg ({error})") from error
    return imageio_ffmpeg


class Video:
    """An .mp4 or .gif file that is being written, from snapshots of a simulation of `model`."""

    def __init__(self, path: Path, model: mujoco.MjModel, description: PolicyDescription) -> None:
        require_video_path(path)
        self._model = model
        self._data = mujoco.MjData(model)
        self._format = description.depth
        self._directions = pixel_rays(ROWS, COLUMNS, 0.85 * COLUMNS) @ EYE.rotation.T
        has_material = model.geom_matid[:, None] >= 0
        self._colours = np.where(has_material, model.mat_rgba[model.geom_matid], model.geom_rgba)[:, :3]
        self._followed_m: np.ndarray | None = None
        self._steps = 0
        fps = 1 / (STEPS_PER_FRAME * description.control_period_s)
        encoding = ENCODINGS[path.suffix.lower()]
        self._encoder = require_ffmpeg().write_frames(str(path.absolute()), (COLUMNS, ROWS), fps=fps, **encoding)
        self._encoder.send(None)

    def show(self, snapshot: Snapshot) -> None:
        """Take the snapshot of the next control step. One in STEPS_PER_FRAME is drawn."""
        self._steps += 1
        if self._steps % STEPS_PER_FRAME:
            return
        picture = (255 * self._scene(snapshot).clip(0, 1)).astype(np.uint8)
        inset = depth_picture(snapshot.depth_m, self._format, (ROWS, round(INSET_WIDTH_SHARE * COLUMNS)))
        picture[: inset.shape[0], : inset.shape[1]] = inset
        self._encoder.send(picture)

    def _scene(self, snapshot: Snapshot) -> np.ndarray:
        model, data = self._model, self._data
        set_pose(model, data, snapshot.qpos, snapshot.is_carrying)
        # The camera glides, so that it does not bob with the gait.
        target_m = snapshot.position_m * (1, 0, 1)
        followed_m = target_m if self._followed_m is None else 0.85 * self._followed_m + 0.15 * target_m
        self._followed_m = followed_m
        eye_m = followed_m + EYE.position_m
        light_m = followed_m + LIGHT_M
        hits = cast(model, data, eye_m, self._directions, cutoff_m=12.0, with_normals=True)
        hit = hits.distance > 0
        from_light_m = eye_m + hits.distance[hit, None] * self._directions[hit] - light_m
        lit = cast(model, data, light_m, from_light_m, cutoff_m=25.0).distance > 0.998
        facing = (hits.normal[hit] @ LIGHT_M / np.linalg.norm(LIGHT_M)).clip(min=0)
        picture = np.tile(SKY_RGB, (ROWS * COLUMNS, 1))
        picture[hit] = self._colours[hits.geom[hit]] * (0.5 + facing * (0.2 + 0.5 * lit))[:, None]
        return picture.reshape(ROWS, COLUMNS, 3)

    def close(self) -> None:
        """Finish the file."""
        self._encoder.close()


def film_failure(
    folder: Path, plan: Plan, simulation: Simulation, outcome: Outcome, snapshots: Sequence[Snapshot]
) -> None:
    """Write the end of a failed trial into `folder`. With the first two arguments bound, `score` can call this."""
    path = folder / f"{plan.direction}-seed{plan.seed}-trial{outcome.trial}.mp4"
    with closing(Video(path, simulation.model, simulation.description)) as video:
        for snapshot in snapshots:
            video.show(snapshot)
