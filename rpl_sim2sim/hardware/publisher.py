"""Fills the shared memory from real cameras, as the sim does from its own."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Callable, Sequence

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.hardware.sources import SOURCES, Intrinsics
from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.frames import DepthFrames

FOV_SHORTFALL_DEG = 2.0
"""A camera may see this much less than the trained one; its edge pixels then repeat."""


class Crop:
    """Picks, for each pixel of the trained camera, the real camera's pixel that looks the same way."""

    def __init__(self, name: str, lens: Intrinsics, format: DepthFormat) -> None:
        """Raises InputError if the real camera's field of view is too narrow."""
        trained_px = format.focal_length_px()
        indices = []
        seen_deg = []
        needed_deg = []
        axes = ((lens.rows, lens.fy, lens.cy), (lens.columns, lens.fx, lens.cx))
        for size, (real_size, focal_px, centre_px) in zip(format.camera_size, axes):
            slopes = (np.arange(size) - (size - 1) / 2) / trained_px
            # The nearest pixel, because averaging across an edge would invent a surface.
            indices.append(np.round(centre_px + focal_px * slopes).clip(0, real_size - 1).astype(int))
            seen_deg.append(np.degrees(np.arctan2([centre_px + 0.5, real_size - 0.5 - centre_px], focal_px)).sum())
            needed_deg.append(2 * np.degrees(np.arctan(size / 2 / trained_px)))
        if not (np.array(seen_deg) >= np.array(needed_deg) - FOV_SHORTFALL_DEG).all():
            raise InputError(
                f"camera '{name}' sees {seen_deg[1]:.0f} x {seen_deg[0]:.0f} degrees, and the policy was trained with "
                f"{needed_deg[1]:.0f} x {needed_deg[0]:.0f}; train a student for this camera's field of view"
            )
        self._pixels = np.ix_(*indices)

    def __call__(self, image_m: np.ndarray) -> np.ndarray:
        """The image as the trained camera would have taken it."""
        return image_m[self._pixels]


def publish_depth(
    assignments: Sequence[str], description: PolicyDescription, channel: Channel, say: Callable[[str], None]
) -> None:
    """Publish frames on `channel` until interrupted. Each assignment is CAMERA=KIND:WHICH."""
    names = [camera.name for camera in description.cameras]
    given = {}
    for assignment in assignments:
        name, _, source = assignment.partition("=")
        kind, _, which = source.partition(":")
        if kind not in SOURCES or not which:
            raise InputError(f"{assignment!r} is not CAMERA=zed:SERIAL, CAMERA=realsense:SERIAL or CAMERA=file:PATH")
        given[name] = (kind, which)
    if sorted(given) != sorted(names) or len(assignments) != len(names):
        raise InputError(f"name each of the policy's cameras once: {', '.join(names)}")

    with ExitStack() as stack:
        stack.enter_context(channel.claim("depth source"))
        sources = [stack.enter_context(closing(SOURCES[given[name][0]](given[name][1]))) for name in names]
        crops = [
            Crop(camera.name, source.intrinsics, description.depth.for_camera(camera))
            for camera, source in zip(description.cameras, sources)
        ]
        frames = stack.enter_context(closing(DepthFrames(channel, description.depth_shape)))
        threads = stack.enter_context(ThreadPoolExecutor(len(sources)))
        say(f"publishing {', '.join(names)} for {channel}")
        while True:
            frames.write(np.stack(list(threads.map(lambda source, crop: crop(source.read_m()), sources, crops))))
