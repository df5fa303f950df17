"""Records a run from a following camera, with what the depth cameras see in a corner."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any, Generator, Sequence

import mujoco

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.sim.plan import Plan
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.sim.trial import Outcome
from rpl_sim2sim.viewers.depth_picture import depth_picture
from rpl_sim2sim.viewers.follower import Follower

ROWS = 368
COLUMNS = 640
STEPS_PER_FRAME = 2
INSET_WIDTH_SHARE = 0.2
_GIF_FILTER = "fps=10,scale=480:-1:flags=area,split[a][b];[a]palettegen=32[p];[b][p]paletteuse=dither=none"
ENCODINGS: dict[str, dict[str, Any]] = {
    ".mp4": {"quality": 7, "output_params": ["-preset", "veryfast"]},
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


def open_encoder(path: Path, control_period_s: float) -> Generator[None, Any, None]:
    """Send it a picture of ROWS by COLUMNS for every STEPS_PER_FRAME control steps, and close it at the end."""
    require_video_path(path)
    fps = 1 / (STEPS_PER_FRAME * control_period_s)
    encoding = ENCODINGS[path.suffix.lower()]
    encoder = require_ffmpeg().write_frames(str(path.absolute()), (COLUMNS, ROWS), fps=fps, **encoding)
    encoder.send(None)
    return encoder


class Video:
    """An .mp4 or .gif file that is being written, from snapshots of a simulation of `model`."""

    def __init__(self, path: Path, model: mujoco.MjModel, description: PolicyDescription) -> None:
        self._encoder = open_encoder(path, description.control_period_s)
        self._follower = Follower(model, (ROWS, COLUMNS))
        self._format = description.depth
        self._steps = 0

    def show(self, snapshot: Snapshot) -> None:
        """Take the snapshot of the next control step. One in STEPS_PER_FRAME is drawn."""
        self._steps += 1
        if self._steps % STEPS_PER_FRAME:
            return
        picture = self._follower.draw(snapshot)
        inset = depth_picture(snapshot.depth_m, self._format, (ROWS, round(INSET_WIDTH_SHARE * COLUMNS)))
        picture[: inset.shape[0], : inset.shape[1]] = inset
        self._encoder.send(picture)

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
