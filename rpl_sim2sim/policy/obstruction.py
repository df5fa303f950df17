"""What a student says of the ground around it, and the speed that this allows.

Training and deployment share these rules, on tensors and on arrays.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Tuple

DIRECTIONS = 24
"""Evenly spread around the pelvis, from forward towards left."""
DISTANCES = 12
NEAREST_M = 0.25
SPACING_M = 0.1
LOOK_M = NEAREST_M + (DISTANCES - 0.5) * SPACING_M
"""The free distance of a way that is not blocked."""
CAUSES = ("wall", "step", "drop", "gap")
"""A step is too high to climb and no higher than a table. A gap is a drop whose far side is within reach of the eye."""
OUTPUT_SHAPE = (DIRECTIONS, DISTANCES + len(CAUSES))
"""For each direction: a logit that the way is blocked within each distance, and then a logit for each cause."""

FREE_LOGIT = -2.2
BLOCKED_LOGIT = -0.4
"""A distance is free up to a chance of 10%, and blocked from 40%: a miss costs more than a needless stop."""
BRAKING_GAIN_PER_S = 2.0


@dataclass(frozen=True)
class Envelope:
    """The hardest ground that a policy walks onto. Each field is forwards, sideways and backwards."""

    step_m: Tuple[float, float, float] = (0.53, 0.3, 0.3)
    """One step, up or down."""
    flight_m: Tuple[float, float, float] = (0.76, 0.66, 0.66)
    """The climb or descent within 0.44 m of the way, which is two stairs."""
    gap_m: Tuple[float, float, float] = (0.9, 0.75, 0.75)


def towards(obstructions: Any, heading_rad: Any, indices: Any) -> Any:
    """The logits [..., logit] in any direction, between the two nearest of `obstructions` [..., direction, logit].

    `heading_rad` is [..., 1], and `indices` counts from 0 to DIRECTIONS - 1.
    """
    apart = (heading_rad * (DIRECTIONS / math.tau) - indices + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2
    weights = (1 - abs(apart)).clip(min=0)
    return (weights[..., None] * obstructions).sum(-2)


def free_distance_m(logits: Any) -> Any:
    """How far the pelvis is from what blocks the way, or LOOK_M. `logits` are those of one direction."""
    free_shares = ((BLOCKED_LOGIT - logits[..., :DISTANCES]) / (BLOCKED_LOGIT - FREE_LOGIT)).clip(0, 1)
    return NEAREST_M + (free_shares.sum(-1) - 0.5) * SPACING_M


def cause_index(logits: Any) -> Any:
    """Which of the CAUSES blocks the way, if anything does."""
    return logits[..., DISTANCES:].argmax(-1)


def allowed_speed_m_s(free_m: Any, stop_m: Any) -> Any:
    """The speed from which the robot comes to rest `stop_m` before what blocks its way. A free way has no limit."""
    is_free = free_m > LOOK_M - SPACING_M / 4
    return (BRAKING_GAIN_PER_S * (free_m - stop_m)).clip(min=0) + 1e3 * is_free
