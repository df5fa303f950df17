"""Rewards of the `fast` presets, as rates per second. Every negative weight is under the penalty ramp."""

from __future__ import annotations

from typing import Any

from holosoma.config_types.reward import RewardManagerCfg, RewardTermCfg


def _term(actor: str, function: str, weight: float, **params: Any) -> RewardTermCfg:
    tags = [actor, "penalty"] if weight < 0 else [actor]
    return RewardTermCfg(f"rpl_training.terms.rewards:{function}", params, weight, tags)


def _lower(function: str, weight: float, **params: Any) -> tuple[str, RewardTermCfg]:
    return function, _term("lower", function, weight, **params)


_lower_terms = [
    _lower("forward_speed", 3.0, variance=0.25, free_overspeed_m_s=0.35),
    _lower("leftward_speed", 1.0, variance=0.15),
    _lower("yaw_rate", 1.8, variance=0.25),
    _lower("progress", 3.0),
    _lower("single_stance", 4.0, longest_s=0.35),
    _lower("double_stance", 1.0),
    _lower("standing_height", 2.0, scale_m=0.05),
    _lower("standing_waist", 1.0, scale_rad=0.12),
    _lower("drift", -5.0),
    _lower("standing_height_error", -14.0),
    _lower("heading_on_stones", -3.0),
    _lower("waist_error", -3.0),
    _lower("standing_motion", -1.0),
    _lower("flight", -2.0),
    _lower("long_swing", -3.0, longest_s=0.9),
    _lower("high_swing", -10.0, clearance_m=0.08),
    _lower("early_lift", -3.5, overlap_s=0.11),
    _lower("hard_landing", -5.0, touchdown_m_s=0.25, braking_m_s2=10.0),
    _lower("foot_force", -0.012, free_n=600.0),
    _lower("skipped_step", -60.0, most_m=0.3),
    _lower("straight_knees", -1.0, least_rad=0.15),
    _lower("foot_slip", -0.3),
    _lower("overhang", -3.0, drop_m=0.06),
    _lower("stumble", -3.5),
    _lower("narrow_legs", -25.0, least_m=0.16),
    _lower("tilt", -3.0, standing_share=0.2),
    _lower("rocking", -0.05),
    _lower("crouch", -30.0, allowance_m=0.05),
    _lower("leg_twist", -1.5),
    _lower("joint_limits", -5.0, usable_share=0.92),
    _lower("torque_limits", -4.0, usable_share=0.75),
    _lower("speed_limits", -6.0, usable_share=0.75),
    _lower("action_rate", -0.07, part="lower"),
    _lower("torque", -1e-5, part="lower"),
    _lower("joint_speed", -1e-3, part="lower"),
]
_upper_terms = {
    "arm_tracking_coarse": _term("upper", "arm_tracking", 2.0, variance=0.1),
    "arm_tracking_fine": _term("upper", "arm_tracking", 2.0, variance=0.005),
    "arm_action_rate": _term("upper", "action_rate", -0.1, part="upper"),
    "arm_torque": _term("upper", "torque", -1e-5, part="upper"),
    "arm_joint_speed": _term("upper", "joint_speed", -1e-3, part="upper"),
}
fast = RewardManagerCfg({**dict(_lower_terms), **_upper_terms})
at_any_heading = dict(
    [
        _lower("planar_speed", 4.0, variance=0.25, free_overspeed_m_s=0.35),
        # Sideways, both feet share a tread of 0.22 m.
        _lower("narrow_legs", -30.0, least_m=0.14),
        _lower("near_miss", -4.0, error_m=0.045, drop_m=0.3),
        # A gait that walks sideways readily also shuffles when it is to stand.
        _lower("uneven_load", -2.5),
        _lower("standing_motion", -3.0),
        _lower("double_stance", 2.0),
    ]
)
