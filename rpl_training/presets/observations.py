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

_parity_state = {**_frame, **_terms(linear_velocity={"scale": 2.0}, hand_forces={"scale": 0.1})}
_parity_groups = {name: _expert_groups[name] for name in ("proprioception", "height_map")}
parity_expert = replace(expert, groups={**_parity_groups, "state": ObsGroupCfg(_parity_state, history_length=5)})


def _on_torso(position_m: tuple[float, float, float], yaw_deg: float, pitch_down_deg: float = 75.0) -> dict[str, Any]:
    return {"body": "torso_link", "position_m": position_m, "yaw_deg": yaw_deg, "pitch_down_deg": pitch_down_deg}


_front_and_back = {"front": _on_torso((0.135, 0.06, 0.02), 0.0), "back": _on_torso((-0.125, -0.06, 0.02), 180.0)}
_sides = {"left": _on_torso((-0.14, 0.14, 0.02), 90.0), "right": _on_torso((-0.14, -0.14, 0.02), -90.0)}
RIGS = {1: {"down": _on_torso((0.16, 0.0, 0.1), 0.0, 90.0)}, 2: _front_and_back, 4: {**_front_and_back, **_sides}}
"""The cameras by name, for each number of them."""
_depth = ObsTermCfg("rpl_training.terms.depth_sensor:DepthCameras", params={"cameras": RIGS[2]})
student = replace(expert, groups={**_expert_groups, "sensors": ObsGroupCfg({"depth": _depth}, concatenate=False)})
