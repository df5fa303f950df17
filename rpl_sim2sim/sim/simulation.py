"""A simulated robot with its cameras, stepped one control period at a time, wherever its controller runs."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Callable, Sequence, TypeVar

import mujoco
import numpy as np

from rpl_sim2sim.control.controller import RAMP_S
from rpl_sim2sim.course.sections import Course
from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Button, Remote
from rpl_sim2sim.sim.cameras import RayCameras
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.sampling import Sampler
from rpl_sim2sim.sim.snapshot import PhysicsSample, Snapshot
from rpl_sim2sim.sim.world import TIMESTEP_S, World

BLIND_DEPTH_M = 1.0
BUTTON_S = 0.1
"""How long the simulated operator holds a button."""
STANDING_S = 0.6
"""How long the robot stands by itself before `reset` returns."""

AnySimulation = TypeVar("AnySimulation", bound="Simulation")


class Simulation(ABC):
    """Subclasses say how the controller is reached. The robot begins limp, hanging at the start of the course."""

    def __init__(self, description: PolicyDescription, course: Course, conditions: Conditions) -> None:
        self.description = description
        self.course = course
        self.watchers: list[Callable[[Snapshot], None]] = []
        """Each is called with every snapshot, including those made within `reset`."""
        # The physics step shortens, if need be, so that a whole number of them make the policy's period.
        self._physics_steps = math.ceil(round(description.control_period_s / TIMESTEP_S, 6))
        self.world = World(course, conditions, description.control_period_s / self._physics_steps)
        self._sampler = Sampler(self.world)

        error_deg = conditions.camera_error_deg
        mounted = [replace(camera, pitch_down_deg=camera.pitch_down_deg + error_deg) for camera in description.cameras]
        self._cameras = None if conditions.blind else RayCameras(self.world.model, mounted, description.depth)
        self._depth_m = np.full(description.depth_shape, BLIND_DEPTH_M, np.float32)
        self._command = MotorCommand.damping()
        self._control_steps = 0
        self._resources = ExitStack()
        self.hang()

    @abstractmethod
    def step(self, controls: Remote, with_samples: bool = False) -> Snapshot:
        """Let one control period pass. `with_samples` adds the contacts and loads of each physics step."""

    @abstractmethod
    def _rewind(self) -> None:
        """Make sure that what follows does not depend on what came before."""

    @property
    def model(self) -> mujoco.MjModel:
        """The robot and the course, for drawing a snapshot's `qpos`."""
        return self.world.model

    def hang(self, direction: str = "forward", offset: Sequence[float] = (0.0, 0.0, 0.0)) -> None:
        """Hang the robot in its default pose over the middle of the first section. The controller is not told.

        The robot is turned so that walking in `direction` follows the course. `offset` is x and y in m and yaw in rad.
        """
        if direction not in FACING_RAD:
            raise InputError(f"the direction must be one of {', '.join(FACING_RAD)}; got {direction!r}")
        if np.shape(offset) != (3,) or not np.isfinite(offset).all():
            raise InputError(f"the offset needs three finite values: x, y and yaw; got {offset}")
        x_m, y_m, yaw_rad = offset
        self.world.hang(self.course.middle_x_m(0) + x_m, y_m, FACING_RAD[direction] + yaw_rad, self.description.joints)

    def reset(self, direction: str = "forward", offset: Sequence[float] = (0.0, 0.0, 0.0)) -> Snapshot:
        """Bring the robot to stand at the start as an operator would: `hang` it, press Start, and then let go."""
        self._rewind()
        self.hang(direction, offset)
        self._hold(Button.SELECT, BUTTON_S)
        self._press_start_until_stiff()
        self._hold(Button.NONE, RAMP_S - self.description.control_period_s)
        self.world.release()
        return self._hold(Button.NONE, STANDING_S)

    def push(self, direction_rad: float) -> None:
        """Change the pelvis's velocity by the conditions' `push_m_s`, in a horizontal direction of the world."""
        self.world.push(direction_rad)

    def close(self) -> None:
        """Release files, channels and processes."""
        self._resources.close()

    def __enter__(self: AnySimulation) -> AnySimulation:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _press_start_until_stiff(self) -> None:
        held_steps = self._steps_in(BUTTON_S)
        steps = 0
        while not self._command.is_stiff:
            is_down = steps // held_steps % 2 == 0
            self.step(Remote(Button.START if is_down else Button.NONE))
            steps += 1

    def _hold(self, buttons: Button, duration_s: float) -> Snapshot:
        for _ in range(self._steps_in(duration_s)):
            snapshot = self.step(Remote(buttons))
        return snapshot

    def _steps_in(self, duration_s: float) -> int:
        return max(round(duration_s / self.description.control_period_s), 1)

    @property
    def _frame_is_due(self) -> bool:
        return self._control_steps % self.description.depth.period_steps == 0

    def _take_frame(self, qpos: np.ndarray) -> np.ndarray:
        depth_m = self._depth_m if self._cameras is None else self._cameras.render(qpos)
        depth_m.flags.writeable = False
        self._depth_m = depth_m
        return depth_m

    def _physics_step(self) -> None:
        self.world.step(self._command)

    def _finish_step(self, with_samples: bool, **controller: Any) -> Snapshot:
        """Run the physics for a control period. `controller` holds the snapshot's fields that describe it."""
        world = self.world
        samples: list[PhysicsSample] = []
        for _ in range(self._physics_steps):
            self._physics_step()
            if with_samples:
                samples.append(self._sampler.sample())
        self._control_steps += 1
        snapshot = Snapshot(
            time_s=world.data.time,
            state=world.state,
            position_m=world.position_m.copy(),
            velocity_m_s=world.data.qvel[:3].copy(),
            yaw_rad=world.yaw_rad,
            feet_m=world.data.xpos[world.feet],
            qpos=world.data.qpos.copy(),
            has_fallen=world.has_fallen,
            is_hanging=world.is_hanging,
            depth_m=self._depth_m,
            motor_command=MotorCommand(*map(np.copy, self._command)),
            samples=tuple(samples),
            **controller,
        )
        for watch in self.watchers:
            watch(snapshot)
        return snapshot
