"""What a locked waist means for states and commands."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.variants import VARIANTS

LOCKABLE_JOINTS = ("waist_roll_joint", "waist_pitch_joint")


@lru_cache(maxsize=None)
def locked_motors(mode_machine: int | None) -> np.ndarray:
    """For each motor, whether this robot has its joint locked."""
    is_locked = mode_machine in VARIANTS and VARIANTS[mode_machine].waist_is_locked
    return np.array([is_locked and joint in LOCKABLE_JOINTS for joint in MOTOR_JOINTS])


def with_locked_at_zero(state: RobotState, mode_machine: int | None) -> RobotState:
    """The state with zeros for the joints that this robot has locked, whose readings Unitree calls invalid."""
    is_locked = locked_motors(mode_machine)
    return RobotState(*state[:2], *(np.where(is_locked, 0, field) for field in state[2:])) if is_locked.any() else state


def without_locked(command: MotorCommand, mode_machine: int | None) -> MotorCommand:
    """The command with zeros for the joints that this robot has locked."""
    is_locked = locked_motors(mode_machine)
    return MotorCommand(*(np.where(is_locked, 0, field) for field in command)) if is_locked.any() else command
