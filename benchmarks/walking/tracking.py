"""How closely a student follows its commands on flat ground, with 2 kg."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from rpl_sim2sim import Command, Conditions, Session, Snapshot
from rpl_sim2sim.course import Course, Flat
from rpl_sim2sim.policy.command import HEIGHT, STANCE
from rpl_sim2sim.robot import MOTOR_JOINTS

ARM_PERIODS_S = (5.0, 8.0)
SETTLING_S = 1.4
TOP_SPEED_M_S = 1.5
STAND = Command()


class Subject:
    """A robot that stands in the middle of open ground."""

    def __init__(self, policy: Path) -> None:
        self._session = Session(policy, Course(20.0, (Flat(40.0), Flat(1.0))), Conditions(payload_kg=2.0))
        self.description = self._session.description
        self._waist = [MOTOR_JOINTS.index(name) for name in self.description.waist_joints]
        self._arms = [MOTOR_JOINTS.index(name) for name in self.description.arm_joints]
        self._session.reset()
        self.follow(SETTLING_S)

    def follow(self, duration_s: float, command: Command | Callable[[float], Command] = STAND) -> dict[str, np.ndarray]:
        """Obey a command, or a function of time that gives one. Returns a value per control step under each name."""
        period_s = self.description.control_period_s
        log = []
        for step in range(round(duration_s / period_s)):
            snapshot = self._session.step(command(step * period_s) if callable(command) else command)
            log.append(self._observe(snapshot))
        if snapshot.has_fallen:
            raise RuntimeError("the robot fell on flat ground")
        return {name: np.array([entry[name] for entry in log]) for name in log[0]}

    def _observe(self, snapshot: Snapshot) -> dict[str, np.ndarray]:
        assert snapshot.intent is not None
        planar = complex(*snapshot.velocity_m_s[:2]) * np.exp(-1j * snapshot.yaw_rad)
        angles_rad = snapshot.state.joint_position_rad
        return {
            "velocity": np.array([planar.real, planar.imag, snapshot.state.angular_velocity_b[2]]),
            "stance": np.array([snapshot.position_m[2], *angles_rad[self._waist]]),
            "arm_error_rad": angles_rad[self._arms] - snapshot.intent.arms_rad,
            "feet_m": snapshot.feet_m,
        }


def _velocities(leftward_range_m_s: Sequence[float]) -> list[tuple[float, float, float]]:
    return [
        *((forward, 0.0, 0.0) for forward in (0.0, 0.2, 0.4, 0.7, 1.0, -0.2, -0.4, -0.7, -1.0)),
        *((0.0, leftward, 0.0) for leftward in (0.25, *reversed(leftward_range_m_s))),
        *((0.0, 0.0, yaw_rate) for yaw_rate in (0.5, 1.0, -1.0)),
        (0.5, 0.2, -0.6),
        (-0.5, -0.2, 0.6),
    ]


def _arm_errors_rad(subject: Subject, velocity: Sequence[float] | None) -> np.ndarray:
    """The RMS error of each arm joint, as each swings over 80% of its range with a period of its own."""
    names = subject.description.arm_joints
    low, high = np.transpose([subject.description.command_ranges[name] for name in names])
    periods_s = np.random.default_rng(0).uniform(*ARM_PERIODS_S, len(names))

    def command(time_s: float) -> Command:
        angles_rad = (low + high) / 2 + 0.4 * (high - low) * np.sin(2 * np.pi * time_s / periods_s)
        return Command(velocity, arms_rad=dict(zip(names, angles_rad)))

    return np.sqrt(np.square(subject.follow(16.0, command)["arm_error_rad"]).mean(axis=0))


def measure_extremes(policy: Path) -> dict[str, float]:
    """The errors in the deepest squat and at TOP_SPEED_M_S, as means over the time after settling."""
    subject = Subject(policy)
    height_m = subject.description.command_ranges[HEIGHT][0]
    subject.follow(2.5, Command(base_height_m=height_m))
    squat_m = subject.follow(0.5, Command(base_height_m=height_m))["stance"][:, 0].mean()
    subject.follow(2.0)
    top_speed = Command((TOP_SPEED_M_S, 0.0, 0.0))
    subject.follow(2.0, top_speed)
    speed_m_s = subject.follow(3.0, top_speed)["velocity"][:, 0].mean()
    return {
        "Height of the deepest squat (m)": abs(squat_m - height_m),
        f"Speed at {TOP_SPEED_M_S} m/s (share)": abs(speed_m_s / TOP_SPEED_M_S - 1),
    }


def measure(policy: Path) -> dict[str, float]:
    """Each error is the worst of the commands tried, as a mean over the time after settling."""
    subject = Subject(policy)
    feet_m = subject.follow(60.0)["feet_m"]
    ranges = subject.description.command_ranges
    stance_errors = []
    for stance in itertools.product(*(sorted({*ranges[name], sum(ranges[name]) / 2}) for name in STANCE)):
        height_m, yaw_rad, roll_rad, pitch_rad = stance
        command = Command(None, height_m, yaw_rad, roll_rad, pitch_rad)
        subject.follow(2.5, command)
        stance_errors.append(subject.follow(0.5, command)["stance"].mean(axis=0) - stance)
    subject.follow(2.0)
    standing_arms_rad = _arm_errors_rad(subject, velocity=None)

    subject = Subject(policy)
    velocity_errors = []
    for velocity in _velocities(ranges["leftward_m_s"]):
        subject.follow(2.0, Command(velocity))
        velocity_errors.append(subject.follow(3.0, Command(velocity))["velocity"].mean(axis=0) - velocity)
    walking_arms_rad = _arm_errors_rad(subject, velocity=(0.4, 0.0, 0.0))
    return {
        "Planar velocity (m/s)": np.linalg.norm(np.array(velocity_errors)[:, :2], axis=1).max(),
        "Yaw rate (rad/s)": np.abs(velocity_errors)[:, 2].max(),
        "A foot's travel in 60 s of standing (m)": np.linalg.norm(feet_m - feet_m[0], axis=2).max(),
        "Base height (m)": np.abs(stance_errors)[:, 0].max(),
        "Waist angle (rad)": np.abs(stance_errors)[:, 1:].max(),
        "Arms while standing, RMS of the worst joint (rad)": standing_arms_rad.max(),
        "Arms while walking, RMS of the worst joint (rad)": walking_arms_rad.max(),
    }
