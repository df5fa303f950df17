"""The rewards of RPL's released experts. They are those of a last fine-tuning stage, as rates per second."""

from __future__ import annotations

from typing import Any

from holosoma.config_types.reward import RewardManagerCfg, RewardTermCfg

EXPERTS = ("stones", "stairs", "slopes")
_COMMON, _PAPER = "rpl_training.terms.rewards", "rpl_training.terms.paper_rewards"
RAMPED = "penalty"


def _terms(actor: str, *rows: tuple[Any, ...]) -> dict[str, tuple[Any, ...]]:
    """A row is a name, a function, a weight for all experts or one for each, the params, and any further tags."""
    return {name: (function, weight, params, [actor, *tags]) for name, function, weight, params, *tags in rows}


_LOWER = _terms(
    "lower",
    ("forward_speed", f"{_COMMON}:forward_speed", (5, 6, 6), {"variance": 0.25, "free_overspeed_m_s": 0.0}),
    ("leftward_speed", f"{_COMMON}:leftward_speed", 1.5, {"variance": 0.25}),
    ("yaw_rate", f"{_COMMON}:yaw_rate", 4, {"variance": 0.25}),
    ("heading", f"{_PAPER}:heading", (2, 0, 0), {"variance": 0.25}),
    ("standing_height", f"{_COMMON}:standing_height", 4, {"scale_m": 0.05}),
    ("walking_height", f"{_PAPER}:walking_height", 1, {"scale_m": 0.05, "excusing_load_n": 50.0}),
    ("torso_orientation", f"{_PAPER}:torso_orientation", 1, {"variance": 0.05, "standing_factor": 4.0}),
    ("terrain_progress", f"{_PAPER}:terrain_progress", 2, {}),
    ("foothold", f"{_COMMON}:overhang", -10, {"drop_m": 0.05}, RAMPED),
    ("foot_edge", f"{_PAPER}:foot_edge", (-5, 0, 0), {"drop_m": 0.1, "above_level": 2, "above_m_s": 0.1}, RAMPED),
    ("stumble", f"{_PAPER}:sideways_force", (-10, -50, 0), {"ratio": 0.5}),
    ("foot_force", f"{_PAPER}:loaded_foot_force", (0, -0.01, -0.01), {"free_n": 350.0}, RAMPED),
    ("base_height", f"{_PAPER}:base_height", (-25, 0, -25), {"eased_share": 0.0}),
    ("base_height_on_stairs", f"{_PAPER}:base_height", (0, -25, 0), {"eased_share": 0.75}),
    ("vertical_speed", f"{_PAPER}:vertical_speed", (0, -2, -2), {}),
    ("base_rocking", f"{_COMMON}:rocking", -0.05, {}),
    ("base_tilt", f"{_PAPER}:base_tilt", -1.5, {}),
    ("base_roll", f"{_PAPER}:base_roll", -1, {}),
    ("base_pitch", f"{_PAPER}:base_pitch", -1, {"full_lean_rad": 1.6}),
    ("torso_rocking", f"{_PAPER}:TorsoRocking", -1, {}),
    ("torque", f"{_COMMON}:torque", -4e-5, {"part": "lower"}, RAMPED),
    ("joint_speed", f"{_COMMON}:joint_speed", -1e-4, {"part": "lower"}, RAMPED),
    ("joint_acceleration", f"{_PAPER}:JointAcceleration", -2.5e-7, {"part": "lower"}, RAMPED),
    ("action_rate", f"{_COMMON}:action_rate", -0.5, {"part": "lower"}, RAMPED),
    ("joint_limits", f"{_COMMON}:joint_limits", -5, {"usable_share": 0.95}, RAMPED),
    ("foot_slip", f"{_PAPER}:standing_foot_slip", -1, {"standing_factor": 10.0}),
    ("foot_tilt", f"{_PAPER}:foot_tilt", (-0.25, -1, -2), {"inclined_share": 0.1}, RAMPED),
    ("air_time", f"{_PAPER}:AirTime", 1, {"neutral_s": 0.5}),
    ("uneven_air_time", f"{_PAPER}:UnevenAirTime", (0, -2.5, 0), {}),
    ("contact_count", f"{_PAPER}:contact_count", -4, {}),
    ("foot_heading", f"{_PAPER}:foot_heading", -0.25, {}, RAMPED),
    ("feet_too_close", f"{_PAPER}:too_close", -10, {"pair": "feet", "least_m": 0.16}),
    ("knees_too_close", f"{_PAPER}:too_close", -10, {"pair": "knees", "least_m": 0.18}),
    ("hip_twist", f"{_PAPER}:hip_twist", (-0.625, -2.5, -2.5), {}),
    ("ankle_roll", f"{_PAPER}:ankle_roll", -2, {}),
    ("straight_knees", f"{_COMMON}:straight_knees", -1, {"least_rad": 0.02}),
)
_UPPER = _terms(
    "upper",
    # The term takes the mean over the 14 joints, where the authors take the sum.
    ("arm_tracking", f"{_COMMON}:arm_tracking", 4, {"variance": 0.1 / 14}),
    ("arm_torque", f"{_COMMON}:torque", -1e-5, {"part": "upper"}, RAMPED),
    ("arm_joint_speed", f"{_COMMON}:joint_speed", -1e-3, {"part": "upper"}, RAMPED),
    ("arm_acceleration", f"{_PAPER}:JointAcceleration", -2.5e-7, {"part": "upper"}, RAMPED),
    ("arm_action_rate", f"{_COMMON}:action_rate", -0.5, {"part": "upper"}, RAMPED),
    ("arm_joint_limits", f"{_COMMON}:joint_limits", -5, {"usable_share": 0.95, "part": "upper"}, RAMPED),
    ("arm_speed_limits", f"{_PAPER}:arm_overspeed", -5, {}, RAMPED),
    ("arm_torque_limits", f"{_PAPER}:arm_overtorque", -0.1, {"usable_share": 0.9}, RAMPED),
    ("hand_linear_jerk", f"{_PAPER}:HandJerk", -0.1, {"motion": "linear"}),
    ("hand_angular_jerk", f"{_PAPER}:HandJerk", -0.01, {"motion": "angular"}),
)


def of_expert(expert: str) -> RewardManagerCfg:
    """The cost of a fall is the learner's `fall_reward`."""
    terms = {}
    for name, (function, weights, params, tags) in {**_LOWER, **_UPPER}.items():
        weight = weights[EXPERTS.index(expert)] if isinstance(weights, tuple) else weights
        if weight:
            terms[name] = RewardTermCfg(function, params, float(weight), tags)
    return RewardManagerCfg(terms)
