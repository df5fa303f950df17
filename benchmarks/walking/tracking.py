"""How closely a student follows its commands on flat ground, with 2 kg. The controller runs in this process."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Callable, Mapping, Sequence

import numpy as np

from rpl_sim2sim.control.controller import RAMP_S, Controller
from rpl_sim2sim.course.sections import Course, Flat
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.policy.command import HEIGHT, VELOCITY, WAIST
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Button, Remote
from rpl_sim2sim.sim.cameras import RayCameras
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.world import TIMESTEP_S, World

ARM_PERIODS_S = (5.0, 8.0)

Targets = Callable[[float], Mapping[str, float]]


class Subject:
    """A robot that has been started and released. Its log has a value per control step under each name."""

    def __init__(self, policy: Path) -> None:
        network = Network(policy)
        self.description = description = network.description
        self._world = world = World(Course(20.0, (Flat(40.0), Flat(1.0))), Conditions(payload_kg=2.0))
        cameras = RayCameras(world.model, description.cameras, description.depth)
        self._controller = Controller(network, lambda: cameras.render(world.data.qpos), say=lambda _: None)
        world.hang(20.0, 0.0, 0.0, description.joints)
        self.follow(0.1)
        self.follow(RAMP_S, button=Button.START)
        world.release()
        self.follow(2.0)

    def follow(
        self, duration_s: float, targets: Targets = lambda _: {}, button: Button = Button.NONE
    ) -> dict[str, np.ndarray]:
        period_s, log = self.description.control_period_s, []
        for step in range(round(duration_s / period_s)):
            controls = Input(Remote(Button.NONE if step else button), targets(step * period_s))
            command = self._controller.step(self._world.state, controls) or MotorCommand.damping()
            for _ in range(round(period_s / TIMESTEP_S)):
                self._world.step(command)
            log.append(self._observe())
        if self._world.has_fallen:
            raise RuntimeError("the robot fell on flat ground")
        return {name: np.array([entry[name] for entry in log]) for name in log[0]}

    def _observe(self) -> dict[str, np.ndarray]:
        data, yaw_rad = self._world.data, self._world.yaw_rad
        planar = complex(*data.qvel[:2]) * np.exp(-1j * yaw_rad)
        waist_rad, arms_rad = (
            np.concatenate([data.joint(name).qpos for name in names])
            for names in (self.description.waist_joints, self.description.arm_joints)
        )
        return {
            "velocity": np.array([planar.real, planar.imag, data.qvel[5]]),
            "stance": np.array([data.qpos[2], *waist_rad]),
            "arm_error_rad": arms_rad - self._controller.operator.intent.arms_rad,
            "feet_m": np.array([data.body(f"{side}_ankle_roll_link").xpos for side in ("left", "right")]),
        }


def _velocities(leftward_range_m_s: Sequence[float]) -> list[tuple[float, float, float]]:
    return [
        *((forward, 0.0, 0.0) for forward in (0.0, 0.2, 0.4, 0.7, 1.0, -0.2, -0.4, -0.7, -1.0)),
        *((0.0, leftward, 0.0) for leftward in (0.25, *reversed(leftward_range_m_s))),
        *((0.0, 0.0, yaw_rate) for yaw_rate in (0.5, 1.0, -1.0)),
        (0.5, 0.2, -0.6),
        (-0.5, -0.2, 0.6),
    ]


def _held(names: tuple[str, ...], values: tuple[float, ...]) -> Targets:
    return lambda _: dict(zip(names, values))


def _arm_errors_rad(subject: Subject, forward_m_s: float) -> np.ndarray:
    """The RMS error of each arm joint, as each swings over 80% of its range with a period of its own."""
    names = subject.description.arm_joints
    low, high = np.transpose([subject.description.command_ranges[name] for name in names])
    periods_s = np.random.default_rng(0).uniform(*ARM_PERIODS_S, len(names))

    def targets(time_s: float) -> dict[str, float]:
        angles_rad = (low + high) / 2 + 0.4 * (high - low) * np.sin(2 * np.pi * time_s / periods_s)
        return {**dict(zip(names, angles_rad)), VELOCITY[0]: forward_m_s}

    return np.sqrt(np.square(subject.follow(16.0, targets)["arm_error_rad"]).mean(axis=0))


def measure(policy: Path) -> dict[str, float]:
    """Each error is the worst of the commands tried, as a mean over the time after settling."""
    subject = Subject(policy)
    feet_m = subject.follow(60.0)["feet_m"]
    ranges, stance_errors = subject.description.command_ranges, []
    for stance in itertools.product(*(sorted({*ranges[name], sum(ranges[name]) / 2}) for name in (HEIGHT, *WAIST))):
        subject.follow(2.5, _held((HEIGHT, *WAIST), stance))
        stance_errors.append(subject.follow(0.5)["stance"].mean(axis=0) - stance)
    subject.follow(2.0, _held((HEIGHT, *WAIST), (subject.description.walking_height_m, 0.0, 0.0, 0.0)))
    standing_arms_rad = _arm_errors_rad(subject, 0.0)

    subject = Subject(policy)
    subject.follow(0.1, button=Button.R2)
    velocity_errors = []
    for velocity in _velocities(ranges[VELOCITY[1]]):
        subject.follow(2.0, _held(VELOCITY, velocity))
        velocity_errors.append(subject.follow(3.0, _held(VELOCITY, velocity))["velocity"].mean(axis=0) - velocity)
    walking_arms_rad = _arm_errors_rad(subject, 0.4)
    return {
        "Planar velocity (m/s)": np.linalg.norm(np.array(velocity_errors)[:, :2], axis=1).max(),
        "Yaw rate (rad/s)": np.abs(velocity_errors)[:, 2].max(),
        "A foot's travel in 60 s of standing (m)": np.linalg.norm(feet_m - feet_m[0], axis=2).max(),
        "Base height (m)": np.abs(stance_errors)[:, 0].max(),
        "Waist angle (rad)": np.abs(stance_errors)[:, 1:].max(),
        "Arms while standing, RMS of the worst joint (rad)": standing_arms_rad.max(),
        "Arms while walking, RMS of the worst joint (rad)": walking_arms_rad.max(),
    }
