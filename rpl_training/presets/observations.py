"""Observation groups. Scales bring each term to about unit size, so no running normaliser is needed."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from holosoma.config_types.observation import ObservationManagerCfg, ObsGroupCfg, ObsTermCfg


def _terms(**settings: dict[str, Any]) -> dict[str, ObsTermCfg]:
    return {name: ObsTermCfg(f"rpl_training.terms.observations:{name}", **cfg) for name, cfg in settings.items()}


# Noise is uniform, in the term's own unit, and comes before the scale.
_frame = _terms(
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
_footing = _terms(
    linear_velocity={},
    foot_contacts={},
    phase_times={"scale": 2.0, "clip": (-2.0, 2.0)},
    foot_scans={"scale": 2.0, "clip": (-0.8, 0.8)},
)
_hidden = _terms(hand_forces={"scale": 0.05}, payload_masses={"scale": 0.5}, situation={})

_expert_groups = {
    "proprioception": ObsGroupCfg(_frame, enable_noise=True, history_length=5),
    "footing": ObsGroupCfg(_footing),
    # The clip hides a pit's depth, which a camera may not see either.
    "height_map": ObsGroupCfg(_terms(height_scan={"scale": 2.0, "clip": (-1.2, 1.2)})),
}
expert = ObservationManagerCfg({**_expert_groups, "state": ObsGroupCfg({**_frame, **_hidden})}, clip_observations=5.0)

FRONT_AND_BACK: dict[str, dict[str, Any]] = {
    "front": {"body": "torso_link", "position_m": (0.135, 0.06, 0.02), "yaw_deg": 0.0, "pitch_down_deg": 75.0},
    "back": {"body": "torso_link", "position_m": (-0.125, -0.06, 0.02), "yaw_deg": 180.0, "pitch_down_deg": 75.0},
}
_depth = ObsTermCfg("rpl_training.depth.sensor:DepthCameras", params={"cameras": FRONT_AND_BACK})
student = replace(expert, groups={**_expert_groups, "sensors": ObsGroupCfg({"depth": _depth}, concatenate=False)})
