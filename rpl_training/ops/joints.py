"""Per-joint facts, read from Holosoma's robot configuration."""

from __future__ import annotations

from typing import Mapping

from holosoma.config_types.robot import RobotConfig

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import Joint

LEGS, WAIST, ARMS = slice(0, 12), slice(12, 15), slice(15, 29)
LOWER_BODY = slice(LEGS.start, WAIST.stop)
PARTS = {"lower": LOWER_BODY, "upper": ARMS}
"""The joints of each of the two actors."""


def describe_joints(robot: RobotConfig) -> tuple[Joint, ...]:
    """The robot's joints, in the order of its actions."""
    return tuple(
        Joint(
            name=name,
            default_rad=robot.init_state.default_joint_angles[name],
            kp=_gain(robot.control.stiffness, name),
            kd=_gain(robot.control.damping, name),
            range_rad=(robot.dof_pos_lower_limit_list[index], robot.dof_pos_upper_limit_list[index]),
            torque_limit_nm=robot.dof_effort_limit_list[index],
            speed_limit_rad_s=robot.dof_vel_limit_list[index],
        )
        for index, name in enumerate(robot.dof_names)
    )


def _gain(gains: Mapping[str, float], joint: str) -> float:
    """Holosoma keys gains by a part of the joint's name."""
    matching = [value for part, value in gains.items() if part in joint]
    if len(matching) != 1:
        raise InputError(f"robot.gains has {len(matching)} entries that match {joint}, and needs exactly one")
    return matching[0]
