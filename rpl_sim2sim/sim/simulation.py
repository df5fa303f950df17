"""A simulated robot with its cameras, stepped one control period at a time, wherever its controller runs."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Any, Callable, Sequence, TypeVar

import mujoco
import numpy as np

from rpl_sim2sim.control.controller import RAMP_S
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.errors import DepthError, InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Button, Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import Telemetry
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.feed import DepthFeed, Exposure
from rpl_sim2sim.sim.proprioception import StateErrors
from rpl_sim2sim.sim.sampling import ForceLog, Sampler
from rpl_sim2sim.sim.scene import place_bumper
from rpl_sim2sim.sim.snapshot import PhysicsSample, Snapshot
from rpl_sim2sim.sim.world import TIMESTEP_S, World

BUTTON_S = 0.1
"""How long the simulated operator holds a button."""
STANDING_S = 0.6
"""How long the robot stands by itself before `reset` returns."""
START_PATIENCE_S = 3.0
ARM_BUTTONS = {"rest": Button.NONE, "carry": Button.B, "wide": Button.X, "raised": Button.Y}
ARMS_S = 1.5
"""How long the arms are given to reach their pose, after which a box is put between the palms."""

AnySimulation = TypeVar("AnySimulation", bound="Simulation")


class Simulation(ABC):
    """Subclasses say how the controller is reached. The robot begins limp, hanging at the start of the course."""

    def __init__(self, description: PolicyDescription, course: Course, conditions: Conditions) -> None:
        self.description = description
        self.course = course
        self.conditions = conditions
        self.watchers: list[Callable[[Snapshot], None]] = []
        """Each is called with every snapshot, including those made within `reset`."""
        # The physics step shortens, if need be, so that a whole number of them make the policy's period.
        self._physics_steps = math.ceil(round(description.control_period_s / TIMESTEP_S, 6))
        self.world = World(course, conditions, description.control_period_s / self._physics_steps)
        self._sampler = Sampler(self.world)
        self._forces = ForceLog(self.world, self._physics_steps)
        self._feed = DepthFeed(self.world.model, description, conditions)
        self._command = MotorCommand.damping()
        self._status: Status | None = None
        self._resources = ExitStack()
        self._begin(seed=0)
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
        """Hang the robot in its default pose over the start of the course. The controller is not told.

        The robot is turned so that walking in `direction` follows the course. `offset` is ahead and leftward
        along the route in m, and then yaw in rad.
        """
        if direction not in FACING_RAD:
            raise InputError(f"the direction must be one of {', '.join(FACING_RAD)}; got {direction!r}")
        if np.shape(offset) != (3,) or not np.isfinite(offset).all():
            raise InputError(f"the offset needs three finite values: x, y and yaw; got {offset}")
        ahead_m, leftward_m, yaw_rad = offset
        start = self.course.route.pose(self.course.start_m)
        yaw_rad += start.heading_rad + FACING_RAD[direction]
        self.world.hang(*start.point_m(ahead_m, leftward_m), yaw_rad, self.description.joints)
        self._feed.follow(self.world.data.qpos, has_jumped=True)

    def reset(
        self, direction: str = "forward", offset: Sequence[float] = (0.0, 0.0, 0.0), seed: int | Sequence[int] = 0
    ) -> Snapshot:
        """Bring the robot to stand at the start as an operator would: `hang` it, press Start, and then let go.

        `seed` decides all the faults of the sensors. Raises DepthError if the controller sees too little to start.
        """
        self._rewind()
        self._begin(seed)
        self.hang(direction, offset)
        self._hold(Button.SELECT, BUTTON_S)
        self._press_start_until_stiff()
        self._hold(Button.NONE, RAMP_S - self.description.control_period_s)
        self.world.release()
        is_at_rest = self.conditions.arm_pose == "rest" and self.conditions.carry_m is None
        return self._hold(Button.NONE, STANDING_S if is_at_rest else ARMS_S + STANDING_S)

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

    def _begin(self, seed: int | Sequence[int]) -> None:
        """Draw the sensors' faults."""
        try:
            depth_rng, state_rng = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
        except (TypeError, ValueError):
            raise InputError(f"the seed must be one or more whole numbers from 0 up; got {seed!r}") from None
        self._feed.restart(depth_rng)
        self._depth_m = np.full(self.description.depth_shape, np.nan, np.float32)
        self._depth_m.flags.writeable = False
        self._state_errors = StateErrors(state_rng) if self.conditions.sensors == "stereo" else None
        if self._state_errors is not None:
            self.world.encoder_offset_rad = self._state_errors.encoder_offset_rad
        self._stiff_steps = 0

    def _press_start_until_stiff(self) -> None:
        """A controller that reports no status may not have been launched yet, and is waited for without end."""
        held_steps = self._steps_in(BUTTON_S)
        steps = 0
        while not self._command.is_stiff:
            if self._status is not None and steps > self._steps_in(START_PATIENCE_S):
                raise DepthError(self._status.caution or "the controller refuses Start")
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
    def _running_s(self) -> float:
        """How long the policy has been running. It is negative until then."""
        return self._stiff_steps * self.description.control_period_s - RAMP_S

    @property
    def _is_carrying(self) -> bool:
        return self.conditions.carry_m is not None and self._running_s > ARMS_S

    def _with_arm_button(self, remote: Remote) -> Remote:
        """The remote, with the button of the conditions' arm pose pressed once after each start."""
        if not BUTTON_S < self._running_s < 2 * BUTTON_S:
            return remote
        return remote._replace(buttons=remote.buttons | ARM_BUTTONS[self.conditions.arm_pose])

    @property
    def _measured_state(self) -> RobotState:
        return self.world.state if self._state_errors is None else self._state_errors.read(self.world.state)

    @property
    def _telemetry(self) -> Telemetry:
        return Telemetry(self.world.torque_nm.astype(np.float32), mode_machine=self.conditions.variant)

    def _arriving_frame(self) -> Exposure | None:
        """Call this once in each control step."""
        return self._feed.step(self._is_carrying)

    def _develop(self, exposure: Exposure) -> np.ndarray:
        depth_m = self._feed.develop(exposure)
        depth_m.flags.writeable = False
        self._depth_m = depth_m
        return depth_m

    def _physics_step(self) -> None:
        self.world.step(self._command)

    def _finish_step(self, with_samples: bool, **controller: Any) -> Snapshot:
        """Run the physics for a control period. `controller` holds the snapshot's fields that describe it."""
        world = self.world
        qpos = world.data.qpos
        samples: list[PhysicsSample] = []
        if self.conditions.carry_m is not None:
            place_bumper(world.model, world.data, self._is_carrying)
        for step in range(self._physics_steps):
            self._physics_step()
            self._feed.follow(qpos)
            self._forces.note(step)
            if with_samples:
                samples.append(self._sampler.sample())
        self._stiff_steps = self._stiff_steps + 1 if self._command.is_stiff else 0
        if self._state_errors is not None:
            self._state_errors.draw_noise()
        snapshot = Snapshot(
            time_s=world.data.time,
            state=self._measured_state,
            position_m=world.position_m.copy(),
            velocity_m_s=world.data.qvel[:3].copy(),
            yaw_rad=world.yaw_rad,
            place=world.place,
            torso_roll_rad=world.torso_roll_rad,
            feet_m=world.data.xpos[world.feet],
            qpos=qpos.copy(),
            has_fallen=world.has_fallen,
            is_hanging=world.is_hanging,
            is_carrying=self._is_carrying,
            depth_m=self._depth_m,
            motor_command=MotorCommand(*map(np.copy, self._command)),
            foot_forces_n=self._forces.foot_forces_n,
            wall_push_n=self._forces.wall_push_n,
            touches_barrier=self._forces.touches_barrier,
            samples=tuple(samples),
            status=self._status,
            **controller,
        )
        for watch in self.watchers:
            watch(snapshot)
        return snapshot
