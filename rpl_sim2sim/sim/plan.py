"""What the autopilot is to do in a set of trials."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, Optional, get_args

from rpl_sim2sim.errors import InputError, require_within

PLAN_LIMITS = {
    "speed_m_s": (0.1, 1.0),
    "trials": (1, 10000),
    "seed": (0, math.inf),
}
STOP_LIMITS_S = (0.5, 60)
HOLD_LIMITS_DEG = (-80, 80)
StopPlace = Literal["stairs", "stones"]
StopControl = Literal["button", "stick"]
FaultKind = Literal[
    "state-gap",
    "policy-pause",
    "input-lost",
    "other-camera-dark",
    "motor-hot",
    "motor-fault",
    "battery-low",
    "camera-dark",
    "camera-frozen",
    "camera-infinite",
    "camera-millimetres",
    "knee-limp",
    "state-lost",
    "imu-frozen",
    "encoders-frozen",
    "joint-out-of-range",
]
FAULT_KINDS = get_args(FaultKind)


@dataclass(frozen=True)
class Plan:
    """A value outside its limits raises InputError."""

    direction: str = "forward"
    """The way in which the robot walks along the course: forward, backward, left or right."""
    speed_m_s: float = 0.7
    stop_s: float = 0.0
    """How long to stand in the middle of each flight of stairs, or of what `stop_on` names. Zero does not stop."""
    trials: int = 20
    seed: int = 0
    """Seeds the starting poses, the sensors' faults and the directions of the pushes."""
    gait: bool = False
    """Also measure the gait."""
    fault: Optional[FaultKind] = None
    """Begins at a random place among the obstacles of each trial. It needs a `Session`."""
    stop_on: StopPlace = "stairs"
    """`stones` is every section of stones, gaps or beams."""
    turn_round: bool = False
    """Turn round halfway along the first flight of stairs, and walk back to the start."""
    hold_stick_deg: Optional[float] = None
    """Start turned this far to the left of the route, and hold the stick without steering."""
    stop_by: StopControl = "button"
    """A stop is made by pressing R2, or by letting go of the sticks."""

    def __post_init__(self) -> None:
        for name, limits in PLAN_LIMITS.items():
            require_within(name, getattr(self, name), *limits)
        if self.stop_s:
            require_within("stop_s", self.stop_s, *STOP_LIMITS_S)
        self._check_stop("on", self.stop_on, get_args(StopPlace), Plan.stop_on)
        self._check_stop("by", self.stop_by, get_args(StopControl), Plan.stop_by)
        if self.hold_stick_deg is not None:
            require_within("hold_stick_deg", self.hold_stick_deg, *HOLD_LIMITS_DEG)
            if self.stop_s or self.turn_round or self.fault:
                raise InputError("a held stick cannot go with a stop, a fault or turning round")
        if self.turn_round and (self.stop_s or self.fault):
            raise InputError("turning round cannot go with a stop or a fault")
        if self.fault is not None and self.fault not in FAULT_KINDS:
            raise InputError(f"the fault must be one of {', '.join(FAULT_KINDS)}; got {self.fault!r}")
        if self.fault is not None and self.stop_s:
            raise InputError("a stop on the stairs cannot go with a fault, whose own stop it would be taken for")

    def _check_stop(self, preposition: str, chosen: str, choices: tuple[str, ...], default: str) -> None:
        if chosen not in choices:
            raise InputError(f"a stop is made {preposition} {' or '.join(choices)}; got {chosen!r}")
        if chosen != default and not self.stop_s:
            raise InputError(f"a stop {preposition} {chosen} needs a time")
