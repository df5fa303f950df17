"""Records a run from a following camera. The picture is ray cast too, so it needs neither a display nor GL."""

from __future__ import annotations

from pathlib import Path

import imageio_ffmpeg
import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.sim.cameras import depth_picture
from rpl_sim2sim.sim.rays import cast, pixel_rays
from rpl_sim2sim.sim.world import SKY_RGB, World

ROWS, COLUMNS = 368, 640
STEPS_PER_FRAME = 2
EYE = Camera("follower", "world", position_m=(1.0, -2.6, 0.8), yaw_deg=108.0, pitch_down_deg=19.0)
LIGHT_M = np.array([-3.0, -4.0, 8.0])
"""Like the eye's position, this is from the followed point."""
INSET_SHRINK = 2
_GIF_FILTER = "fps=10,scale=480:-1:flags=area,split[a][b];[a]palettegen=32[p];[b][p]paletteuse=dither=none"
ENCODINGS = {
    ".mp4": {"quality": 7},
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "quality": None, "output_params": ["-vf", _GIF_FILTER]},
}


class Video:
    def __init__(self, path: Path, world: World, depth_format: DepthFormat, control_period_s: float) -> None:
        if path.suffix.lower() not in ENCODINGS:
            raise InputError(f"{path}: a video's name must end in {' or '.join(ENCODINGS)}")
        # ffmpeg would fail only at the first frame, and less clearly.
        path.touch()
        self._world, self._format = world, depth_format
        self._directions = pixel_rays(ROWS, COLUMNS, 0.85 * COLUMNS) @ EYE.rotation.T
        model = world.model
        self._colours = np.where(model.geom_matid[:, None] >= 0, model.mat_rgba[model.geom_matid], model.geom_rgba)[
            :, :3
        ]
        self._followed_m: np.ndarray | None = None
        self._steps = 0
        fps = 1 / (STEPS_PER_FRAME * control_period_s)
        encoding = ENCODINGS[path.suffix.lower()]
        self._encoder = imageio_ffmpeg.write_frames(str(path.absolute()), (COLUMNS, ROWS), fps=fps, **encoding)
        self._encoder.send(None)

    def show(self, depth_m: np.ndarray) -> None:
        """To be called at every control step."""
        self._steps += 1
        if self._steps % STEPS_PER_FRAME:
            return
        picture = (255 * self._scene().clip(0, 1)).astype(np.uint8)
        inset = depth_picture(depth_m, self._format)[::INSET_SHRINK, ::INSET_SHRINK][:ROWS, :COLUMNS]
        picture[: inset.shape[0], : inset.shape[1]] = inset
        self._encoder.send(picture)

    def _scene(self) -> np.ndarray:
        world = self._world
        # The camera glides, so that it does not bob with the gait.
        target_m = world.position_m * (1, 0, 1)
        followed_m = target_m if self._followed_m is None else 0.85 * self._followed_m + 0.15 * target_m
        self._followed_m = followed_m
        eye_m, light_m = followed_m + EYE.position_m, followed_m + LIGHT_M
        hits = cast(world.model, world.data, eye_m, self._directions, cutoff_m=12.0, with_normals=True)
        hit = hits.distance > 0
        from_light_m = eye_m + hits.distance[hit, None] * self._directions[hit] - light_m
        lit = cast(world.model, world.data, light_m, from_light_m, cutoff_m=25.0).distance > 0.998
        facing = (hits.normal[hit] @ LIGHT_M / np.linalg.norm(LIGHT_M)).clip(min=0)
        picture = np.tile(SKY_RGB, (ROWS * COLUMNS, 1))
        picture[hit] = self._colours[hits.geom[hit]] * (0.5 + facing * (0.2 + 0.5 * lit))[:, None]
        return picture.reshape(ROWS, COLUMNS, 3)

    def close(self) -> None:
        self._encoder.close()
