"""When an episode ends."""

from __future__ import annotations

from dataclasses import dataclass

from rpl_training.config.values import NonNegative, Positive, Settings, Share


@dataclass(frozen=True)
class Toppled(Settings):
    """A failure: the base leans too far, or is too low."""

    least_upright: Share = 0.6
    """The cosine of the base's greatest tilt."""
    least_height_m: NonNegative = 0.33
    """Of the pelvis above the lower sole."""


@dataclass(frozen=True)
class SteppedOff(Settings):
    """A failure: an ankle is in a pit, or beside the lane."""

    depth_m: Positive = 0.12
    """Below the walking surface."""


@dataclass(frozen=True)
class LeftLane(Settings):
    """A failure: the robot has strayed."""

    offset_m: Positive = 0.9
    """From the centre line."""


@dataclass(frozen=True)
class Stalled(Settings):
    """A time-out: the robot does not keep up."""

    lag_m: Positive = 3.0
    """Behind where its command would have taken it."""


@dataclass(frozen=True)
class OutOfTime(Settings):
    """A time-out. On a lane, the limit is `physics.episode_s`."""

    open_ground_s: Positive = 12.0


@dataclass(frozen=True)
class TerminationsConfig(Settings):
    """Falls and time-outs. Reaching a lane's goal also ends an episode."""

    toppled: Toppled = Toppled()
    stepped_off: SteppedOff = SteppedOff()
    left_lane: LeftLane = LeftLane()
    stalled: Stalled = Stalled()
    out_of_time: OutOfTime = OutOfTime()
