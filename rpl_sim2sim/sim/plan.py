"""What the autopilot is to do in a set of trials."""

from __future__ import annotations

import math
from dataclasses import dataclass

from rpl_sim2sim.errors import require_within

PLAN_LIMITS = {
    "speed_m_s": (0.1, 1.0),
    "trials": (1, 10000),
    "seed": (0, math.inf),
}
STOP_LIMITS_S = (0.5, 60)


@dataclass(frozen=True)
class Plan:
    """A value outside its limits raises InputError."""

    direction: str = "forward"
    """The way in which the robot walks along the course: forward, backward, left or right."""
    speed_m_s: float = 0.7
    stop_s: float = 0.0
    """How long to stand in the middle of each flight of stairs. Zero does not stop."""
    trials: int = 20
    seed: int = 0
    """Seeds the starting poses, the sensors' faults and the directions of the pushes."""
    gait: bool = False
    """Also measure the gait."""

    def __post_init__(self) -> None:
        for name, limits in PLAN_LIMITS.items():
            require_within(name, getattr(self, name), *limits)
        if self.stop_s:
            require_within("stop_s", self.stop_s, *STOP_LIMITS_S)
