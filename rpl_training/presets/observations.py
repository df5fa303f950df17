"""Observation groups and camera rigs. Scales bring each term to about unit size, so no normaliser is needed."""

from __future__ import annotations

from typing import Any

from rpl_training.config import Observation, ObservationGroup
from rpl_training.config.rig_file import read_rig


def _terms(**settings: dict[str, Any]) -> dict[str, Observation]:
    return {name: Observation(f"rpl_training.terms.observations:{name}", **own) for name, own in settings.items()}


_FRAME = _terms(
    angular_velocity={"scale": 0.25, "noise": 0.15},
    gravity={"scale": 2.0, "noise": 0.03},
    velocity_command={},
    walk_command={},
    waist_command={},
    height_command={"scale": 5.0},
    arm_command={},
    joint_position={"scale": 2.0, "noise": 0.01},
    joint_velocity={"scale": 0.1, "noise": 0.5},
    last_action={"scale": 0.3},
)
_FOOTING = _terms(
    linear_velocity={},
    foot_contacts={},
    phase_times={"scale": 2.0, "clip": (-2.0, 2.0)},
    foot_scans={"scale": 2.0, "clip": (-0.8, 0.8), "params": {"crosswise": False}},
)
# The clip hides a pit's depth, which a camera may not see either.
_HEIGHT_MAP = _terms(
    height_scan={"scale": 2.0, "clip": (-1.2, 1.2), "params": {"points": (32, 8), "spacing_m": (0.0625, 0.1)}},
)
_HIDDEN = _terms(hand_forces={"scale": 0.05}, payload_masses={"scale": 0.5}, situation={})
_HIDDEN_IN_PARITY = _terms(linear_velocity={"scale": 2.0}, hand_forces={"scale": 0.1})

GROUPS = {
    "proprioception": ObservationGroup(_FRAME, frames=5, noisy=True),
    "footing": ObservationGroup(_FOOTING),
    "height_map": ObservationGroup(_HEIGHT_MAP),
    "state": ObservationGroup({**_FRAME, **_HIDDEN}),
}
PARITY_STATE = ObservationGroup({**_FRAME, **_HIDDEN_IN_PARITY}, frames=5)
"""What the critics of RPL's authors read."""

RIG_OF_CAMERA_COUNT = {1: "down", 2: "fast", 4: "omni"}
RIGS = {count: read_rig(name)["cameras"] for count, name in RIG_OF_CAMERA_COUNT.items()}
"""For each number of cameras: the fields of each one's `CameraMount`, by name."""
