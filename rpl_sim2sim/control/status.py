"""What autopilots, scores, viewers and teleoperation need to know of the controller, in any process."""

from __future__ import annotations

import json
import math
from typing import NamedTuple

from rpl_sim2sim.control.controller import Controller


class Status(NamedTuple):
    """The controller after a step."""

    is_asked_to_walk: bool
    """The operator has chosen walking, and the controller has not withdrawn that."""
    is_walking: bool
    """The network was told to step."""
    speed_m_s: float
    """The horizontal speed that the network was told, after limiting."""
    caution: str
    """Why the robot is slowed or stands against its command, or an empty string."""
    refusal: str = ""
    """What the robot has stopped short of: wall, step, drop or gap. Otherwise an empty string."""
    mode: str = "running"
    """idle, ramping, holding, running or damping."""
    reaction: str = ""
    """What the supervisor is doing about a fault, or why the robot damps. Otherwise an empty string."""

    @classmethod
    def of(cls, controller: Controller) -> Status:
        """The controller's present status."""
        policy = controller.policy
        intent = policy.intent
        speed_m_s = math.hypot(*intent.velocity[:2])
        caution = policy.depth_fault or policy.caution
        walking = (bool(controller.operator.walking), bool(intent.walking))
        return cls(*walking, speed_m_s, caution, policy.refusal, controller.mode.name.lower(), controller.reaction)

    def to_bytes(self) -> bytes:
        """A message from which `from_bytes` makes exactly the same status."""
        return json.dumps(self).encode()

    @classmethod
    def from_bytes(cls, message: bytes) -> Status:
        """Read what `to_bytes` wrote."""
        return cls(*json.loads(message))
