"""The simulated operator of a trial: which sticks and buttons it gives, and when it is done."""

from __future__ import annotations

import math

import numpy as np

from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.sections import FOOTHOLDS, STAIRS
from rpl_sim2sim.course.steering import FACING_ERRORS_RAD, FACING_RAD, slow_for_bend, turn_towards, wrap_angle
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.inputs.autopilot import Autopilot
from rpl_sim2sim.inputs.operator import sticks_for
from rpl_sim2sim.robot.remote import Button, Remote
from rpl_sim2sim.sim.cautions import ASK_AGAIN_S
from rpl_sim2sim.sim.plan import Plan
from rpl_sim2sim.sim.simulation import BUTTON_S
from rpl_sim2sim.sim.snapshot import Snapshot

TIME_ALLOWANCE = 3.0
"""The time limit, in multiples of the time that the way takes at the commanded speed."""
STALL_M = 0.05
STALL_S = 2.0
"""A robot that has not moved by STALL_M in this time is standing."""
TURNING_S = 4.0
"""About how long the autopilot takes to turn round."""
HELD_ALLOWANCE_S = 10.0
"""Is added to the time limit with a held stick, since a robot takes time to stop."""
RETREAT_M = 0.5
"""A robot that has stopped has to show that it can get this far back again."""


def stops_m(course: Course, plan: Plan) -> list[float]:
    """The progress of each place where the plan stands or turns round. Raises InputError if it is to and cannot."""
    if not (plan.stop_s or plan.turn_round):
        return []
    regions_m = course.regions_m(STAIRS if plan.stop_on == "stairs" else FOOTHOLDS)
    if not regions_m:
        raise InputError(f"a {'stop' if plan.stop_s else 'turn'} is made on {plan.stop_on}, and this course has none")
    return [(from_m + to_m) / 2 for from_m, to_m in regions_m]


class WalkButton:
    """Presses R2, which switches between standing and walking: to set off, and around each planned stop.

    Like an operator, it presses again if the controller has gone back to standing, as it does when depth is lost.
    """

    def __init__(self, stops_m: list[float], stop_s: float, presses_for_stops: bool = True) -> None:
        self.stop_ends_s = -math.inf
        """The time into the walk at which the latest stop is over."""
        self._presses_for_stops = presses_for_stops
        self._stop_s = stop_s
        self._stops_m = list(stops_m)
        self._presses_s = [0.0]
        self._moved_s = 0.0
        self._moved_to_m = math.inf

    def let_go(self) -> None:
        """Press no more, so that a robot which stands stays standing."""
        self._presses_s = [math.inf]

    def read(self, time_s: float, progress_m: float, status: Status | None = None) -> Button:
        """The buttons that are down `time_s` into the walk, with the pelvis at `progress_m`."""
        if self._has_gone_back_to_standing(time_s, progress_m, status):
            self._presses_s = [time_s]
        is_free = time_s > self._presses_s[-1] + 2 * BUTTON_S
        if self._stops_m and progress_m > self._stops_m[0] and is_free:
            del self._stops_m[0]
            self.stop_ends_s = time_s + self._stop_s
            if self._presses_for_stops:
                self._presses_s = [time_s, self.stop_ends_s]
        is_down = any(0 <= time_s - press_s < BUTTON_S for press_s in self._presses_s)
        return Button.R2 if is_down else Button.NONE

    def _has_gone_back_to_standing(self, time_s: float, progress_m: float, status: Status | None) -> bool:
        """Without a status, all that shows is that the robot gets no further."""
        if status is not None:
            return not status.is_asked_to_walk and time_s > self._presses_s[-1] + ASK_AGAIN_S
        if abs(progress_m - self._moved_to_m) > STALL_M:
            self._moved_s = time_s
            self._moved_to_m = progress_m
        return time_s > max(self._moved_s, self._presses_s[-1], self.stop_ends_s) + STALL_S


class Driver:
    """Drives one trial by its plan, from the progress `from_m`."""

    def __init__(self, course: Course, plan: Plan, from_m: float) -> None:
        places_m = stops_m(course, plan)
        self.walk_button = WalkButton(places_m if plan.stop_s else [], plan.stop_s, plan.stop_by == "button")
        self._course = course
        self._plan = plan
        self._autopilot = Autopilot(course, plan.direction, plan.speed_m_s)
        self._turn_m = places_m[0] if plan.turn_round else math.inf
        self._goal_m = course.goal_m
        slant = math.cos(math.radians(plan.hold_stick_deg or 0.0))
        self.limit_s = self._allowed_s(from_m, min(self._turn_m, course.goal_m)) / slant
        self.limit_s += HELD_ALLOWANCE_S * (plan.hold_stick_deg is not None)
        """The time into the walk by which it has to be done."""

    @property
    def is_returning(self) -> bool:
        """Whether the robot has been turned round."""
        return self._autopilot.follower.is_returning

    def is_done(self, snapshot: Snapshot) -> bool:
        """Whether the robot has got to where it is being driven."""
        progress_m = snapshot.place.progress_m
        return progress_m < self._goal_m if self.is_returning else progress_m > self._goal_m

    def turn_back(self, time_s: float, snapshot: Snapshot, goal_m: float) -> None:
        """Turn round, and follow the route back to the progress `goal_m`, with a new time limit."""
        self._autopilot.follower.is_returning = True
        self._autopilot.follower.progress_m = snapshot.place.progress_m
        self._goal_m = goal_m
        self.limit_s = time_s + TIME_ALLOWANCE * TURNING_S + self._allowed_s(goal_m, snapshot.place.progress_m)

    def remote(self, time_s: float, snapshot: Snapshot) -> Remote:
        """The sticks and buttons, `time_s` into the walk."""
        progress_m = snapshot.place.progress_m
        if progress_m > self._turn_m and not self.is_returning:
            self.turn_back(time_s, snapshot, self._course.start_m)
        if self._plan.stop_by == "stick" and time_s < self.walk_button.stop_ends_s:
            sticks = Remote()
        elif self._plan.hold_stick_deg is None:
            sticks = self._autopilot.steer(snapshot.position_m, snapshot.yaw_rad)
        else:
            sticks = self._held_sticks(snapshot)
        return sticks._replace(buttons=self.walk_button.read(time_s, progress_m, snapshot.status))

    def _held_sticks(self, snapshot: Snapshot) -> Remote:
        """Straight on. To get away, the robot turns on the spot until its back is to the way, and then goes on."""
        facing_rad = FACING_RAD[self._plan.direction]
        speed_m_s = self._plan.speed_m_s
        yaw_rate_rad_s = 0.0
        if self.is_returning:
            error_rad = np.float64(wrap_angle(snapshot.place.heading_rad + math.pi + facing_rad - snapshot.yaw_rad))
            speed_m_s = speed_m_s if abs(error_rad) < FACING_ERRORS_RAD[0] else 0.0
            yaw_rate_rad_s = float(turn_towards(error_rad))
        return sticks_for(speed_m_s * math.cos(facing_rad), -speed_m_s * math.sin(facing_rad), yaw_rate_rad_s)

    def _allowed_s(self, from_m: float, to_m: float) -> float:
        curvature_per_m = self._course.route.curvature_per_m(np.linspace(from_m, to_m, 1000))
        pace_s_m = float(np.mean(1 / slow_for_bend(self._plan.speed_m_s, curvature_per_m)))
        return TIME_ALLOWANCE * (to_m - from_m) * pace_s_m
