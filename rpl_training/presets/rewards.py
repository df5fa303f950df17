"""Rewards of all presets but `parity`, as rates per second."""

from __future__ import annotations

from typing import Any

from rpl_training.config.terms import Part, Reward


def reward(function: str, weight: float, actor: Part = "lower", **params: Any) -> Reward:
    """A term of `rpl_training.terms.rewards`. With a negative weight it is under the penalty ramp."""
    return Reward(f"rpl_training.terms.rewards:{function}", weight, actor, ramped=weight < 0, params=params)


FAST_REWARDS = {
    "forward_speed": reward("forward_speed", 3.0, variance=0.25, free_overspeed_m_s=0.35),
    "leftward_speed": reward("leftward_speed", 1.0, variance=0.15),
    "yaw_rate": reward("yaw_rate", 1.8, variance=0.25),
    "progress": reward("progress", 3.0),
    "single_stance": reward("single_stance", 4.0, longest_s=0.35),
    "double_stance": reward("double_stance", 1.0),
    "standing_height": reward("standing_height", 2.0, scale_m=0.05),
    "standing_waist": reward("standing_waist", 1.0, scale_rad=0.12),
    "drift": reward("drift", -5.0),
    "standing_height_error": reward("standing_height_error", -14.0),
    "heading_on_stones": reward("heading_on_stones", -3.0),
    "waist_error": reward("waist_error", -3.0),
    "standing_motion": reward("standing_motion", -1.0),
    "flight": reward("flight", -2.0),
    "long_swing": reward("long_swing", -3.0, longest_s=0.9),
    "high_swing": reward("high_swing", -10.0, clearance_m=0.08),
    "early_lift": reward("early_lift", -3.5, overlap_s=0.11),
    "hard_landing": reward("hard_landing", -5.0, touchdown_m_s=0.25, braking_m_s2=10.0),
    "foot_force": reward("foot_force", -0.012, free_n=600.0),
    "skipped_step": reward("skipped_step", -60.0, most_m=0.3),
    "straight_knees": reward("straight_knees", -1.0, least_rad=0.15),
    "foot_slip": reward("foot_slip", -0.3),
    "overhang": reward("overhang", -3.0, drop_m=0.06),
    "stumble": reward("stumble", -3.5),
    "narrow_legs": reward("narrow_legs", -25.0, least_m=0.16),
    "tilt": reward("tilt", -3.0, standing_share=0.2),
    "rocking": reward("rocking", -0.05),
    "crouch": reward("crouch", -30.0, allowance_m=0.05),
    "leg_twist": reward("leg_twist", -1.5),
    "joint_limits": reward("joint_limits", -5.0, usable_share=0.92),
    "torque_limits": reward("torque_limits", -4.0, usable_share=0.75),
    "speed_limits": reward("speed_limits", -6.0, usable_share=0.75),
    "action_rate": reward("action_rate", -0.07, part="lower"),
    "torque": reward("torque", -1e-5, part="lower"),
    "joint_speed": reward("joint_speed", -1e-3, part="lower"),
    "arm_tracking_coarse": reward("arm_tracking", 2.0, "upper", variance=0.1),
    "arm_tracking_fine": reward("arm_tracking", 2.0, "upper", variance=0.005),
    "arm_action_rate": reward("action_rate", -0.1, "upper", part="upper"),
    "arm_torque": reward("torque", -1e-5, "upper", part="upper"),
    "arm_joint_speed": reward("joint_speed", -1e-3, "upper", part="upper"),
}

OMNI_REWARDS = {
    **{name: term for name, term in FAST_REWARDS.items() if name not in ("forward_speed", "leftward_speed")},
    "planar_speed": reward("planar_speed", 4.0, variance=0.25, free_overspeed_m_s=0.35),
    # Sideways, both feet share a tread of 0.22 m.
    "narrow_legs": reward("narrow_legs", -30.0, least_m=0.14),
    "near_miss": reward("near_miss", -4.0, error_m=0.045, drop_m=0.3),
    # A gait that walks sideways readily also shuffles when it is to stand.
    "uneven_load": reward("uneven_load", -2.5),
    "standing_motion": reward("standing_motion", -3.0),
    "double_stance": reward("double_stance", 2.0),
}

BUILDING_REWARDS = {
    **OMNI_REWARDS,
    "being_refused": reward("being_refused", -5.0, walking_share=0.4),
    "body_bump": reward("body_bump", -3.0),
    "stumble": reward("stumble", -9.0),
    "foot_force": reward("foot_force", -0.016, free_n=580.0),
    "torso_roll": reward("torso_roll", -11.0, free_rad=0.03),
    "steep_tilt": reward("steep_tilt", -30.0, free_rad=0.15),
    "joint_stops": reward("joint_stops", -3.0, margin_rad=0.06),
    "standing_height_error": reward("standing_height_error", -22.0),
}
