"""Observation groups and camera rigs. Scales bring each term to about unit size, so no normaliser is needed."""

from __future__ import annotations

from typing import Any

from rpl_training.config import Observation, ObservationGroup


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


def _on_torso(position_m: tuple[float, float, float], yaw_deg: float, pitch_down_deg: float = 75.0) -> dict[str, Any]:
    return {"body": "torso_link", "position_m": position_m, "yaw_deg": yaw_deg, "pitch_down_deg": pitch_down_deg}


_DOWN = {"down": _on_torso((0.16, 0.0, 0.1), yaw_deg=0.0, pitch_down_deg=90.0)}
_FRONT_AND_BACK = {
    "front": _on_torso((0.135, 0.06, 0.02), yaw_deg=0.0),
    "back": _on_torso((-0.125, -0.06, 0.02), yaw_deg=180.0),
}
_SIDES = {
    "left": _on_torso((-0.14, 0.14, 0.02), yaw_deg=90.0),
    "right": _on_torso((-0.14, -0.14, 0.02), yaw_deg=-90.0),
}
RIGS = {1: _DOWN, 2: _FRONT_AND_BACK, 4: {**_FRONT_AND_BACK, **_SIDES}}
"""For each number of cameras: the fields of each one's `CameraMount`, by name."""
