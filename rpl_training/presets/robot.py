"""The G1 with RPL's gains, and the simulator that it trains in."""

from dataclasses import replace

from holosoma.config_types.simulator import MujocoWarpConfig
from holosoma.config_values import robot, simulator

_GAINS = {  # kp in Nm/rad, kd in Nm s/rad
    "hip": (100.0, 2.0),
    "knee": (150.0, 4.0),
    "ankle": (40.0, 2.0),
    "waist_yaw": (150.0, 4.0),
    # Gravity takes 30 Nm/rad or more off these two, more with a load.
    "waist_roll": (120.0, 4.0),
    "waist_pitch": (120.0, 4.0),
    "shoulder": (40.0, 2.0),
    "elbow": (40.0, 2.0),
    "wrist": (20.0, 1.0),
}
_stock = robot.g1_29dof
# Wider than Holosoma's pose, so that the hands clear the thighs on stairs.
_ARMS_OUT_RAD = {"left_shoulder_roll_joint": 0.3, "right_shoulder_roll_joint": -0.3}

g1 = replace(
    _stock,
    init_state=replace(
        _stock.init_state,
        pos=[0.0, 0.0, 0.78],
        default_joint_angles={**_stock.init_state.default_joint_angles, **_ARMS_OUT_RAD},
    ),
    control=replace(
        _stock.control,
        stiffness={part: kp for part, (kp, _) in _GAINS.items()},
        damping={part: kd for part, (_, kd) in _GAINS.items()},
        action_scale=0.25,
        action_clip_value=10.0,
    ),
)

_warp = simulator.mjwarp.config
mujoco_warp = replace(
    simulator.mjwarp,
    _target_="rpl_training.simulator.mujoco_warp.MuJoCo",
    config=replace(
        _warp,
        sim=replace(_warp.sim, fps=100, control_decimation=2, max_episode_length_s=24.0),
        mujoco_warp=MujocoWarpConfig(nconmax_per_env=16, njmax_per_env=96),
    ),
)
