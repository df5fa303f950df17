"""The rewards of RPL's released experts. They are those of a last fine-tuning stage, as rates per second."""

from rpl_training.config import Reward

_COMMON = "rpl_training.terms.rewards"
_PAPER = "rpl_training.terms.paper_rewards"

PARITY_REWARDS = {
    "forward_speed": Reward(f"{_COMMON}:forward_speed", 5.0, params={"variance": 0.25, "free_overspeed_m_s": 0.0}),
    "leftward_speed": Reward(f"{_COMMON}:leftward_speed", 1.5, params={"variance": 0.25}),
    "yaw_rate": Reward(f"{_COMMON}:yaw_rate", 4.0, params={"variance": 0.25}),
    "heading": Reward(f"{_PAPER}:heading", 2.0, params={"variance": 0.25}),
    "standing_height": Reward(f"{_COMMON}:standing_height", 4.0, params={"scale_m": 0.05}),
    "walking_height": Reward(f"{_PAPER}:walking_height", 1.0, params={"scale_m": 0.05, "excusing_load_n": 50.0}),
    "torso_orientation": Reward(f"{_PAPER}:torso_orientation", 1.0, params={"variance": 0.05, "standing_factor": 4.0}),
    "terrain_progress": Reward(f"{_PAPER}:terrain_progress", 2.0),
    "foothold": Reward(f"{_COMMON}:overhang", -10.0, ramped=True, params={"drop_m": 0.05}),
    "foot_edge": Reward(
        f"{_PAPER}:foot_edge", -5.0, ramped=True, params={"drop_m": 0.1, "above_level": 2, "above_m_s": 0.1}
    ),
    "stumble": Reward(f"{_PAPER}:sideways_force", -10.0, params={"ratio": 0.5}),
    "foot_force": Reward(f"{_PAPER}:loaded_foot_force", 0.0, ramped=True, params={"free_n": 350.0}),
    "base_height": Reward(f"{_PAPER}:base_height", -25.0, params={"eased_share": 0.0}),
    "base_height_on_stairs": Reward(f"{_PAPER}:base_height", 0.0, params={"eased_share": 0.75}),
    "vertical_speed": Reward(f"{_PAPER}:vertical_speed", 0.0),
    "base_rocking": Reward(f"{_COMMON}:rocking", -0.05),
    "base_tilt": Reward(f"{_PAPER}:base_tilt", -1.5),
    "base_roll": Reward(f"{_PAPER}:base_roll", -1.0),
    "base_pitch": Reward(f"{_PAPER}:base_pitch", -1.0, params={"full_lean_rad": 1.6}),
    "torso_rocking": Reward(f"{_PAPER}:TorsoRocking", -1.0),
    "torque": Reward(f"{_COMMON}:torque", -4e-05, ramped=True, params={"part": "lower"}),
    "joint_speed": Reward(f"{_COMMON}:joint_speed", -0.0001, ramped=True, params={"part": "lower"}),
    "joint_acceleration": Reward(f"{_PAPER}:JointAcceleration", -2.5e-07, ramped=True, params={"part": "lower"}),
    "action_rate": Reward(f"{_COMMON}:action_rate", -0.5, ramped=True, params={"part": "lower"}),
    "joint_limits": Reward(f"{_COMMON}:joint_limits", -5.0, ramped=True, params={"usable_share": 0.95}),
    "foot_slip": Reward(f"{_PAPER}:standing_foot_slip", -1.0, params={"standing_factor": 10.0}),
    "foot_tilt": Reward(f"{_PAPER}:foot_tilt", -0.25, ramped=True, params={"inclined_share": 0.1}),
    "air_time": Reward(f"{_PAPER}:AirTime", 1.0, params={"neutral_s": 0.5}),
    "uneven_air_time": Reward(f"{_PAPER}:UnevenAirTime", 0.0),
    "contact_count": Reward(f"{_PAPER}:contact_count", -4.0),
    "foot_heading": Reward(f"{_PAPER}:foot_heading", -0.25, ramped=True),
    "feet_too_close": Reward(f"{_PAPER}:too_close", -10.0, params={"pair": "feet", "least_m": 0.16}),
    "knees_too_close": Reward(f"{_PAPER}:too_close", -10.0, params={"pair": "knees", "least_m": 0.18}),
    "hip_twist": Reward(f"{_PAPER}:hip_twist", -0.625),
    "ankle_roll": Reward(f"{_PAPER}:ankle_roll", -2.0),
    "straight_knees": Reward(f"{_COMMON}:straight_knees", -1.0, params={"least_rad": 0.02}),
    # The term takes the mean over the 14 joints, where the authors take the sum.
    "arm_tracking": Reward(f"{_COMMON}:arm_tracking", 4.0, "upper", params={"variance": 0.1 / 14}),
    "arm_torque": Reward(f"{_COMMON}:torque", -1e-05, "upper", ramped=True, params={"part": "upper"}),
    "arm_joint_speed": Reward(f"{_COMMON}:joint_speed", -0.001, "upper", ramped=True, params={"part": "upper"}),
    "arm_acceleration": Reward(f"{_PAPER}:JointAcceleration", -2.5e-07, "upper", ramped=True, params={"part": "upper"}),
    "arm_action_rate": Reward(f"{_COMMON}:action_rate", -0.5, "upper", ramped=True, params={"part": "upper"}),
    "arm_joint_limits": Reward(
        f"{_COMMON}:joint_limits", -5.0, "upper", ramped=True, params={"usable_share": 0.95, "part": "upper"}
    ),
    "arm_speed_limits": Reward(f"{_PAPER}:arm_overspeed", -5.0, "upper", ramped=True),
    "arm_torque_limits": Reward(f"{_PAPER}:arm_overtorque", -0.1, "upper", ramped=True, params={"usable_share": 0.9}),
    "hand_linear_jerk": Reward(f"{_PAPER}:HandJerk", -0.1, "upper", params={"motion": "linear"}),
    "hand_angular_jerk": Reward(f"{_PAPER}:HandJerk", -0.01, "upper", params={"motion": "angular"}),
}
"""With the weights of the stones expert. The cost of a fall is the learner's `fall_reward`."""

WEIGHTS_BY_EXPERT = {
    "forward_speed": {"stones": 5.0, "stairs": 6.0, "slopes": 6.0},
    "heading": {"stones": 2.0, "stairs": 0.0, "slopes": 0.0},
    "foot_edge": {"stones": -5.0, "stairs": 0.0, "slopes": 0.0},
    "stumble": {"stones": -10.0, "stairs": -50.0, "slopes": 0.0},
    "foot_force": {"stones": 0.0, "stairs": -0.01, "slopes": -0.01},
    "base_height": {"stones": -25.0, "stairs": 0.0, "slopes": -25.0},
    "base_height_on_stairs": {"stones": 0.0, "stairs": -25.0, "slopes": 0.0},
    "vertical_speed": {"stones": 0.0, "stairs": -2.0, "slopes": -2.0},
    "foot_tilt": {"stones": -0.25, "stairs": -1.0, "slopes": -2.0},
    "uneven_air_time": {"stones": 0.0, "stairs": -2.5, "slopes": 0.0},
    "hip_twist": {"stones": -0.625, "stairs": -2.5, "slopes": -2.5},
}
"""The terms whose weight is not the same for all three experts."""
