"""One attempt at a course, and the rule that scores it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course.sections import Course, Stairs
from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.errors import DepthError, InputError
from rpl_sim2sim.inputs.autopilot import steer
from rpl_sim2sim.inputs.operator import FULL_STICK
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.remote import Button, Remote
from rpl_sim2sim.sim.cautions import ASK_AGAIN_S, CautionLog
from rpl_sim2sim.sim.conditions import PUSH_INTERVAL_S
from rpl_sim2sim.sim.faults import Fault
from rpl_sim2sim.sim.gait import GaitMeter, GaitTally
from rpl_sim2sim.sim.plan import Plan
from rpl_sim2sim.sim.safety import Breach, SafetyMeter
from rpl_sim2sim.sim.session import Session
from rpl_sim2sim.sim.simulation import BUTTON_S, Simulation
from rpl_sim2sim.sim.snapshot import Snapshot

START_OFFSET_M = 0.1
START_YAW_RAD = 0.1
TIME_ALLOWANCE = 3.0
"""The time limit, in multiples of the distance to the goal over the commanded speed."""
STALL_M = 0.05
STALL_S = 2.0
"""A robot that has not moved by STALL_M in this time is standing."""
LONGEST_REFUSAL_S = 10.0
"""Every passing fault of a camera is far shorter. A robot that stands for so long for want of sight will not go on."""
FAULT_LEAD_M = 0.5
"""A fault can begin this far before the second section, and until the last."""
FAULT_ALLOWANCE_S = 25.0
"""Is added to the time limit, since the controller may wait for level ground and then crouch."""
COMPLETED = "completed"
FELL = "fell"
OUT_OF_TIME = "out of time"
NOT_STARTED = "did not start"


@dataclass(frozen=True)
class Outcome:
    """How and where a trial ended."""

    trial: int
    """The trial's number, counting from 1."""
    result: str
    """One of: completed, fell, out of time, did not start. After a fault also: stood, crouched, damped."""
    section: int
    """The section that the pelvis was over, counting from 1."""
    kind: str
    """That section's kind."""
    x_m: float
    time_s: float
    gait: GaitTally | None
    """None unless the plan asks for it."""
    caution: str = ""
    """The reason for which the robot was longest slowed or standing, if there was one."""
    breaches: tuple[Breach, ...] = ()
    """The limits of safety that it passed."""
    reaction_s: float | None = None
    """From the plan's fault until the robot was told to stand or to damp, if it was."""


def stops_x_m(course: Course, stop_s: float) -> list[float]:
    """Where a trial stands still: halfway along each flight of stairs. Raises InputError if it is to and cannot."""
    if not stop_s:
        return []
    stairs = [index for index, section in enumerate(course.sections) if isinstance(section, Stairs)]
    if not stairs:
        raise InputError("a stop is made on stairs, and this course has none")
    return [course.middle_x_m(index) for index in stairs]


def trained_speed_m_s(description: PolicyDescription, direction: str) -> float:
    """The highest speed in `direction` that the policy was trained for, and to which it limits the autopilot."""
    low, high = description.command_ranges["forward_m_s" if direction in ("forward", "backward") else "leftward_m_s"]
    return high if direction in ("forward", "left") else -low


class WalkButton:
    """Presses R2, which switches between standing and walking: to set off, and around a stop on each flight.

    Like an operator, it presses again if the controller has gone back to standing, as it does when depth is lost.
    """

    def __init__(self, course: Course, stop_s: float) -> None:
        self._stop_s = stop_s
        self._stops_x_m = stops_x_m(course, stop_s)
        self._presses_s = [0.0]
        self._moved_s = 0.0
        self._moved_to_m = math.inf

    def let_go(self) -> None:
        """Press no more, so that a robot which stands stays standing."""
        self._presses_s = [math.inf]

    def read(self, time_s: float, x_m: float, status: Status | None = None) -> Button:
        """The buttons that are down `time_s` into the walk, with the pelvis at `x_m`."""
        if self._has_gone_back_to_standing(time_s, x_m, status):
            self._presses_s = [time_s]
        is_free = time_s > self._presses_s[-1] + 2 * BUTTON_S
        if self._stops_x_m and x_m > self._stops_x_m[0] and is_free:
            del self._stops_x_m[0]
            self._presses_s = [time_s, time_s + self._stop_s]
        is_down = any(0 <= time_s - press_s < BUTTON_S for press_s in self._presses_s)
        return Button.R2 if is_down else Button.NONE

    def _has_gone_back_to_standing(self, time_s: float, x_m: float, status: Status | None) -> bool:
        """Without a status, all that shows is that the robot gets no further."""
        if status is not None:
            return not status.is_asked_to_walk and time_s > self._presses_s[-1] + ASK_AGAIN_S
        if abs(x_m - self._moved_to_m) > STALL_M:
            self._moved_s = time_s
            self._moved_to_m = x_m
        return time_s > max(self._moved_s, self._presses_s[-1]) + STALL_S


def run_trial(simulation: Simulation, plan: Plan, index: int) -> Outcome:
    """Let the autopilot walk the course once. The walk depends on the seed and `index`, not on earlier trials."""
    course = simulation.course
    walk_button = WalkButton(course, plan.stop_s)
    rng = np.random.default_rng([plan.seed, index])
    offset = rng.uniform(-1, 1, 3) * (START_OFFSET_M, START_OFFSET_M, START_YAW_RAD)
    goal_x_m = course.middle_x_m(-1)
    limit_s = TIME_ALLOWANCE * (goal_x_m - (course.middle_x_m(0) + offset[0])) / plan.speed_m_s
    limit_s += FAULT_ALLOWANCE_S * (plan.fault is not None)
    period_s = simulation.description.control_period_s
    timestep_s = simulation.model.opt.timestep
    gait = GaitMeter(course, simulation.description.joints, timestep_s) if plan.gait else None
    safety = SafetyMeter(course, period_s, timestep_s)

    fault = None if plan.fault is None else _new_fault(simulation, plan.fault, plan.direction)
    # A generator of its own leaves the walk up to the fault as it is without one.
    fault_x_m = _fault_x_m(course, np.random.default_rng([plan.seed, index, 1]))

    def outcome(result: str, time_s: float, caution: str) -> Outcome:
        x_m = float(simulation.world.position_m[0])
        section = course.section_index(x_m)
        return Outcome(
            trial=index + 1,
            result=result,
            section=section + 1,
            kind=course.sections[section].kind,
            x_m=round(x_m, 2),
            time_s=round(time_s, 2),
            gait=None if gait is None else gait.tally,
            caution=caution,
            breaches=safety.breaches,
            reaction_s=None if fault is None else fault.reaction_s,
        )

    try:
        snapshot = simulation.reset(plan.direction, offset.tolist(), seed=(plan.seed, index))
    except DepthError as refusal:
        return outcome(NOT_STARTED, 0.0, str(refusal))
    if isinstance(simulation, Session):
        simulation.fault = fault
    started_s = snapshot.time_s
    time_s = 0.0
    pushes = 0
    cautions = CautionLog(period_s)
    # A push can still topple a robot that stands, so then its time has to run out.
    patience_s = math.inf if simulation.conditions.push_m_s else LONGEST_REFUSAL_S
    while not (result := _verdict(snapshot, goal_x_m, is_late=time_s > limit_s or cautions.refusal_s > patience_s)):
        if fault is not None and (result := fault.verdict(snapshot)):
            break
        if fault is not None and snapshot.position_m[0] > fault_x_m and snapshot.intent and snapshot.intent.walking:
            fault.begin()
            walk_button.let_go()
        if time_s >= (pushes + 1) * PUSH_INTERVAL_S:
            simulation.push(rng.uniform(0, 2 * np.pi))
            pushes += 1
        sticks = steer(course, plan.direction, plan.speed_m_s, snapshot.position_m, snapshot.yaw_rad)
        remote = sticks._replace(buttons=walk_button.read(time_s, snapshot.position_m[0], snapshot.status))
        snapshot = simulation.step(remote, with_samples=plan.gait)
        time_s = snapshot.time_s - started_s
        safety.add(snapshot, time_s, _commanded_m_s(snapshot.status, sticks))
        cautions.add(snapshot.status)
        if gait is not None:
            gait.add(snapshot)
    return outcome(result, time_s, cautions.longest)


def _new_fault(simulation: Simulation, kind: str, direction: str) -> Fault:
    if not isinstance(simulation, Session):
        raise InputError("a fault can be made only in a Session, and not with two processes")
    if kind == "other-camera-dark" and len(simulation.description.cameras) == 1:
        raise InputError("this policy has no other camera")
    facing_rad = FACING_RAD[direction]
    return Fault(kind, simulation.description, travel=(math.cos(facing_rad), -math.sin(facing_rad)))


def _fault_x_m(course: Course, rng: np.random.Generator) -> float:
    first_m = course.boundaries_x_m[1] - FAULT_LEAD_M
    return first_m + rng.random() * (course.boundaries_x_m[-2] - first_m)


def _commanded_m_s(status: Status | None, sticks: Remote) -> float:
    """The speed that the network was told or, where that is not known, the one that the sticks ask for."""
    return FULL_STICK * math.hypot(sticks.left_x, sticks.left_y) if status is None else status.speed_m_s


def _verdict(snapshot: Snapshot, goal_x_m: float, is_late: bool) -> str:
    """The trial's result, or an empty string while it goes on."""
    if snapshot.has_fallen:
        return FELL
    if is_late:
        return OUT_OF_TIME
    return COMPLETED if snapshot.position_m[0] > goal_x_m else ""
