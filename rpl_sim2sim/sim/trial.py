"""One attempt at a course, and the rule that scores it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

import numpy as np

from rpl_sim2sim.control.controller import RAMP_S
from rpl_sim2sim.course.sections import Stairs
from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.inputs.autopilot import steer
from rpl_sim2sim.robot.remote import Button, Remote
from rpl_sim2sim.sim.conditions import PUSH_INTERVAL_S
from rpl_sim2sim.sim.robot import SimulatedRobot

START_OFFSET_M = 0.1
START_YAW_RAD = 0.1
BUTTON_S = 0.1
STANDING_S = 0.6
TIME_ALLOWANCE = 3.0
"""Times the nominal time: the distance to the goal over the commanded speed."""


@dataclass(frozen=True)
class Outcome:
    result: str
    """One of: completed, fell, out of time."""
    section: int
    """Where the pelvis was at the end, counting from 1."""
    kind: str
    x_m: float
    time_s: float


class Trial:
    def __init__(
        self,
        robot: SimulatedRobot,
        direction: str,
        speed_m_s: float,
        stop_s: float,
        after_step: Callable[[], None],
        measure: Callable[[], None] | None,
    ) -> None:
        """`after_step` follows every control step, and `measure` every physics step of the walk itself."""
        self._measure, self._stop_s = measure, stop_s
        self._robot, self._direction, self._speed_m_s, self._after_step = robot, direction, speed_m_s, after_step

    def run(self, rng: np.random.Generator) -> Outcome:
        world, course = self._robot.world, self._robot.world.course
        x_m, y_m, yaw_rad = rng.uniform(-1, 1, 3) * (START_OFFSET_M, START_OFFSET_M, START_YAW_RAD)
        start_m, goal_m = course.middle_x_m(0) + x_m, course.middle_x_m(-1)
        world.hang(start_m, y_m, FACING_RAD[self._direction] + yaw_rad, self._robot.description.joints)
        self._start_policy()

        started_s = world.data.time
        world.after_step, pushes = self._measure, 0
        stairs = [index for index, section in enumerate(course.sections) if isinstance(section, Stairs)]
        stops_m = [course.middle_x_m(index) for index in stairs if self._stop_s]
        toggles_s = [0.0]
        limit_s, result = TIME_ALLOWANCE * (goal_m - start_m) / self._speed_m_s, ""
        while not result:
            time_s = world.data.time - started_s
            if world.has_fallen:
                result = "fell"
            elif time_s > limit_s:
                result = "out of time"
            elif world.position_m[0] > goal_m:
                result = "completed"
            else:
                if time_s >= (pushes + 1) * PUSH_INTERVAL_S:
                    world.push(rng.uniform(0, 2 * np.pi))
                    pushes += 1
                if stops_m and world.position_m[0] > stops_m[0] and time_s > toggles_s[-1] + 2 * BUTTON_S:
                    del stops_m[0]
                    toggles_s += [time_s, time_s + self._stop_s]
                # R2 switches between standing and walking.
                toggling = any(0 <= time_s - toggle_s < BUTTON_S for toggle_s in toggles_s[-2:])
                sticks = steer(course, self._direction, self._speed_m_s, world.position_m, world.yaw_rad)
                self._step(sticks._replace(buttons=Button.R2 if toggling else Button.NONE))
        world.after_step = None
        index = course.section_index(world.position_m[0])
        return Outcome(result, index + 1, course.sections[index].kind, round(world.position_m[0], 2), round(time_s, 2))

    def _start_policy(self) -> None:
        """Stop whatever is running, press Start until the joints stiffen, and let go of the robot after the ramp."""
        self._hold(Button.SELECT, BUTTON_S)
        pressed = False
        while not self._robot.command.is_stiff:
            pressed = not pressed
            for _ in range(self._steps(BUTTON_S)):
                if not self._robot.command.is_stiff:
                    self._step(Remote(Button.START if pressed else Button.NONE))
        self._hold(Button.NONE, RAMP_S - self._robot.description.control_period_s)
        self._robot.world.release()
        self._hold(Button.NONE, STANDING_S)

    def _hold(self, buttons: Button, duration_s: float) -> None:
        for _ in range(self._steps(duration_s)):
            self._step(Remote(buttons))

    def _steps(self, duration_s: float) -> int:
        return round(duration_s / self._robot.description.control_period_s)

    def _step(self, remote: Remote) -> None:
        self._robot.advance(remote)
        self._after_step()
