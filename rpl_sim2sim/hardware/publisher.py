"""Fills the shared memory from real cameras, as the sim does from its own."""

from __future__ import annotations

import math
import time
from contextlib import ExitStack, closing
from functools import partial
from multiprocessing.connection import wait
from typing import Callable, Collection, Sequence

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.hardware.feed import Feed, Image
from rpl_sim2sim.hardware.sources import FRAMES_PER_S, SOURCES, Source
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.frames import DepthFrames

GATHERING_S = 1.5 / FRAMES_PER_S
"""The longest wait for the next frame's images."""


def publish_depth(
    assignments: Sequence[str], description: PolicyDescription, channel: Channel, say: Callable[[str], None]
) -> None:
    """Publish frames on `channel` until interrupted. Each assignment is CAMERA=KIND:WHICH.

    A camera that has no new image has zeros in the frame, which the policy takes for no image.
    """
    names = [camera.name for camera in description.cameras]
    openers = _openers(assignments, names)
    missing = Image(np.zeros(description.depth.camera_size, np.float32), math.nan)
    with ExitStack() as stack:
        stack.enter_context(channel.claim("depth source"))
        feeds = []
        for camera in description.cameras:
            feed = Feed(camera.name, openers[camera.name], description.depth.for_camera(camera), say)
            feeds.append(stack.enter_context(closing(feed)))
        frames = stack.enter_context(closing(DepthFrames(channel, description.depth_shape)))
        say(f"publishing {', '.join(names)} for {channel}")
        gathered: dict[str, Image] = {}
        while True:
            # A camera that missed the last frame does not hold up this one.
            gathered = _gather(feeds, awaited=list(gathered) or names)
            if gathered:
                images = [gathered.get(name, missing) for name in names]
                frames.write(np.stack([image.depth_m for image in images]), [image.exposed_s for image in images])


def _gather(feeds: Sequence[Feed], awaited: Collection[str]) -> dict[str, Image]:
    """Each camera's newest image by its name, as soon as the `awaited` ones have one or GATHERING_S is over."""
    gathered: dict[str, Image] = {}
    deadline_s = time.monotonic() + GATHERING_S
    while True:
        left_s = 0 if set(awaited).issubset(gathered) else max(deadline_s - time.monotonic(), 0)
        ready = wait([feed.pipe for feed in feeds if feed.pipe is not None], left_s)
        for feed in feeds:
            if feed.pipe not in ready:
                feed.tend()
            elif image := feed.receive():
                gathered[feed.name] = image
        if not ready or time.monotonic() > deadline_s:
            return gathered


def _openers(assignments: Sequence[str], names: Sequence[str]) -> dict[str, Callable[[], Source]]:
    """For each camera's name, the function that opens its source."""
    openers: dict[str, Callable[[], Source]] = {}
    for assignment in assignments:
        name, _, source = assignment.partition("=")
        kind, _, which = source.partition(":")
        if kind not in SOURCES or not which:
            raise InputError(f"{assignment!r} is not CAMERA=zed:SERIAL, CAMERA=realsense:SERIAL or CAMERA=file:PATH")
        openers[name] = partial(SOURCES[kind], which)
    if sorted(openers) != sorted(names) or len(assignments) != len(names):
        raise InputError(f"name each of the policy's cameras once: {', '.join(names)}")
    return openers
