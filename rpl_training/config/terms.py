"""Rewards and observations. Each is an entry in a table and names its function, so users can add their own."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Dict, Literal, Optional

from rpl_training.config.values import Count, ImportString, Name, NonNegative, Positive, Range, Settings

HEIGHT_MAP_GROUP = "height_map"
"""The observation group that an expert reads through convolutions."""

Part = Literal["lower", "upper"]
"""One of the two actors: the legs and waist, or the arms."""


@dataclass(frozen=True)
class Reward(Settings):
    """A rate per second that one actor is paid."""

    function: ImportString
    weight: float
    actor: Part = "lower"
    ramped: bool = False
    """Whether it is under the penalty ramp."""
    params: Dict[Name, Any] = field(default_factory=dict)
    """The function's keyword arguments."""


@dataclass(frozen=True)
class Observation(Settings):
    """Noise is added to the function's values, which are then scaled and clipped."""

    function: ImportString
    scale: float = 1.0
    noise: NonNegative = 0.0
    """Uniform within plus and minus this, if the group is noisy."""
    clip: Optional[Range] = None
    params: Dict[Name, Any] = field(default_factory=dict)
    """The function's keyword arguments."""


@dataclass(frozen=True)
class ObservationGroup(Settings):
    """One input of a network: its last frames, each being the terms in this order."""

    terms: Dict[Name, Observation]
    frames: Count = 1
    noisy: bool = False


@dataclass(frozen=True)
class ObservationsConfig(Settings):
    """What the networks are given, apart from depth."""

    groups: Dict[Name, ObservationGroup]
    limit: Positive = 5.0
    """Every value is cut at plus and minus this, after scaling."""
