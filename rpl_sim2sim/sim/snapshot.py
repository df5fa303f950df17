"""What a simulation returns from each step. Later steps never change it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.control.controller import Mode
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course.route import Place
from rpl_sim2sim.policy.command import Intent
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.state import RobotState


class PhysicsSample(NamedTuple):
    """Contacts and loads after one physics step. Pairs are left foot, right foot."""

    time_s: float
    feet_down: tuple[bool, ...]
    """Whether each foot touches the course."""
    foot_force_n: np.ndarray
    """The size of the contact force on each foot."""
    feet_m: np.ndarray
    """Each ankle's position in the world, as [foot, xyz]."""
    soles_z_m: np.ndarray
    """The world height of the lowest point of each sole's middle."""
    torque_shares: np.ndarray
    """Each motor's torque as a share of its limit."""
    joint_velocity_rad_s: np.ndarray
    stumbling: bool
    """Something touches a face of the course that is steeper than 60 degrees."""
    self_colliding: bool
    """Two of the robot's shapes touch."""
    feet_striking: tuple[bool, ...] = (False, False)
    """Whether each foot touches steep faces of the course, and nothing that it could stand on."""
    is_on_a_stop: bool = False
    """A joint, or an ankle's linkage, is at the end of its travel."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The simulation at the end of a control step."""

    time_s: float
    """Simulated time since the robot was last hung at the start."""
    state: RobotState
    """What the robot's IMU and encoders read."""
    position_m: np.ndarray
    """The pelvis's position in the world. A course file starts along x, and z is up."""
    velocity_m_s: np.ndarray
    """The pelvis's velocity in the world."""
    yaw_rad: float
    place: Place
    """The pelvis's progress along the route and its offset to the left, and the route's heading there."""
    torso_roll_rad: float
    """How far the torso leans to the right."""
    feet_m: np.ndarray
    """Each ankle's position in the world, as [foot, xyz] with the left foot first."""
    qpos: np.ndarray
    """MuJoCo's whole pose, for drawing."""
    has_fallen: bool
    """By the scoring rule."""
    is_hanging: bool
    """The elastic band holds the robot."""
    is_carrying: bool
    """The conditions' box is between the palms."""
    depth_m: np.ndarray
    """The newest frame as [camera, row, column], with NaN for no reading. Snapshots share it, so it is read-only."""
    motor_command: MotorCommand
    """What the motors were sent in this step."""
    foot_forces_n: np.ndarray
    """The size of the contact force on each foot, as [physics step, foot]."""
    wall_push_n: float
    """The largest force in this step with which all but the feet pressed on faces steeper than 60 degrees."""
    touches_barrier: bool
    """In this step the robot or its box touched a wall, a rail, a door's frame or a table."""
    samples: tuple[PhysicsSample, ...] = ()
    """One per physics step, if the step was asked for them."""
    mode: Mode | None = None
    """What the controller is doing; None if it runs in another process."""
    intent: Intent | None = None
    """The command as the network was told it; None if the controller runs in another process."""
    status: Status | None = None
    """Whether and how fast the controller lets the robot walk; None if it runs in real time in another process."""
