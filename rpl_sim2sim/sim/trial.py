"""One attempt at a course, and the rule that scores it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rpl_sim2sim.control.status import Status
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.route import Place
from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.errors import DepthError, InputError
from rpl_sim2sim.inputs.operator import FULL_STICK
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.sim.cautions import CautionLog
from rpl_sim2sim.sim.conditions import PUSH_INTERVAL_S
from rpl_sim2sim.sim.driver import RETREAT_M, Driver
from rpl_sim2sim.sim.faults import Fault
from rpl_sim2sim.sim.gait import GaitMeter, GaitTally
from rpl_sim2sim.sim.plan import Plan
from rpl_sim2sim.sim.safety import Breach, SafetyMeter, whereabouts
from rpl_sim2sim.sim.session import Session
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.snapshot import Snapshot

START_OFFSET_M = 0.1
START_YAW_RAD = 0.1
HALT_M = 0.1
HALT_S = 3.0
"""A robot that gets less than HALT_M further along the route in this time has stopped."""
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
STOPPED = "stopped"
TOUCHED = "touched"
STUCK = "stuck"


@dataclass(frozen=True)
class Outcome:
    """How and where a trial ended."""

    trial: int
    """The trial's number, counting from 1."""
    result: str
    """One of: completed, fell, out of time, did not start. After a fault also: stood, crouched, damped.

    A robot that will not go on has stopped, or touched if it met a barrier, or is stuck if it cannot get away again.
    """
    section: int
    """The section that the pelvis was over, counting from 1."""
    kind: str
    """That section's kind."""
    x_m: float
    progress_m: float
    """Along the route. For a robot that would not go on, the place is the furthest that it got."""
    time_s: float
    gait: GaitTally | None
    """None unless the plan asks for it."""
    caution: str = ""
    """The reason for which the robot was longest slowed or standing, if there was one."""
    breaches: tuple[Breach, ...] = ()
    """The limits of safety that it passed."""
    reaction_s: float | None = None
    """From the plan's fault until the robot was told to stand or to damp, if it was."""


def trained_speed_m_s(description: PolicyDescription, direction: str) -> float:
    """The highest speed in `direction` that the policy was trained for, and to which it limits the autopilot."""
    low, high = description.command_ranges["forward_m_s" if direction in ("forward", "backward") else "leftward_m_s"]
    return high if direction in ("forward", "left") else -low


class Halt:
    """Notices a robot that will not go on, and remembers how far it got."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.furthest = snapshot
        self.has_touched = False
        """Whether it has met a barrier, or pressed on a steep face with anything but a foot."""
        self.still_s = 0.0
        """For how long it has got no further."""
        self.refusing_s = 0.0
        """For how long its controller has refused the ground ahead."""
        self._mark = snapshot
        self._willing_s = snapshot.time_s

    def add(self, snapshot: Snapshot) -> None:
        """Take the next control step."""
        progress_m = snapshot.place.progress_m
        if progress_m > self.furthest.place.progress_m:
            self.furthest = snapshot
        if progress_m > self._mark.place.progress_m + HALT_M:
            self._mark = snapshot
        self.still_s = snapshot.time_s - self._mark.time_s
        if snapshot.status is None or not snapshot.status.refusal:
            self._willing_s = snapshot.time_s
        self.refusing_s = snapshot.time_s - self._willing_s
        self.has_touched |= snapshot.touches_barrier or snapshot.wall_push_n > 0


class Trial:
    """One walk of the autopilot. It depends on the plan's seed and `index`, and not on earlier trials."""

    def __init__(self, simulation: Simulation, plan: Plan, index: int) -> None:
        course = simulation.course
        self._simulation = simulation
        self._plan = plan
        self._index = index
        self._rng = np.random.default_rng([plan.seed, index])
        self._offset = self._rng.uniform(-1, 1, 3) * (START_OFFSET_M, START_OFFSET_M, START_YAW_RAD)
        self._offset[2] += math.radians(plan.hold_stick_deg or 0.0)
        self._driver = Driver(course, plan, course.start_m + self._offset[0])
        self._driver.limit_s += FAULT_ALLOWANCE_S * (plan.fault is not None)
        period_s = simulation.description.control_period_s
        timestep_s = simulation.model.opt.timestep
        self._gait = GaitMeter(course, simulation.description.joints, timestep_s) if plan.gait else None
        self._safety = SafetyMeter(course, period_s, timestep_s)
        self._cautions = CautionLog(period_s)
        self._fault = None if plan.fault is None else _new_fault(simulation, plan.fault, plan.direction)
        # A generator of its own leaves the walk up to the fault as it is without one.
        self._fault_m = _fault_progress_m(course, np.random.default_rng([plan.seed, index, 1]))
        self._time_s = 0.0
        self._pushes = 0

    def run(self) -> Outcome:
        """Start the robot, and walk until there is a result."""
        simulation, plan = self._simulation, self._plan
        try:
            snapshot = simulation.reset(plan.direction, self._offset.tolist(), seed=(plan.seed, self._index))
        except DepthError as refusal:
            return self._outcome(NOT_STARTED, simulation.world.position_m, simulation.world.place, str(refusal))
        if isinstance(simulation, Session):
            simulation.fault = self._fault
        self._started_s = snapshot.time_s
        halt = Halt(snapshot)
        while not (result := self._verdict(snapshot) or self._halt_verdict(snapshot, halt)):
            snapshot = self._step(snapshot)
            halt.add(snapshot)
        if result != STOPPED:
            return self._outcome(result, snapshot.position_m, snapshot.place, self._cautions.longest)

        reason = self._cautions.present
        if plan.hold_stick_deg is not None and not halt.has_touched:
            self._driver.turn_back(self._time_s, snapshot, snapshot.place.progress_m - RETREAT_M)
            while not (result := self._verdict(snapshot)):
                snapshot = self._step(snapshot)
                halt.add(snapshot)
            result = {COMPLETED: STOPPED, OUT_OF_TIME: STUCK}.get(result, result)
        result = TOUCHED if halt.has_touched and result != FELL else result
        return self._outcome(result, halt.furthest.position_m, halt.furthest.place, reason)

    def _step(self, snapshot: Snapshot) -> Snapshot:
        is_walking = snapshot.intent is not None and snapshot.intent.walking
        if self._fault is not None and snapshot.place.progress_m > self._fault_m and is_walking:
            self._fault.begin()
            self._driver.walk_button.let_go()
        if self._time_s >= (self._pushes + 1) * PUSH_INTERVAL_S:
            self._simulation.push(self._rng.uniform(0, 2 * np.pi))
            self._pushes += 1
        remote = self._driver.remote(self._time_s, snapshot)
        snapshot = self._simulation.step(remote, with_samples=self._plan.gait)
        self._time_s = snapshot.time_s - self._started_s
        self._safety.add(snapshot, self._time_s, _commanded_m_s(snapshot.status, remote))
        self._cautions.add(snapshot.status)
        if self._gait is not None:
            self._gait.add(snapshot)
        return snapshot

    def _verdict(self, snapshot: Snapshot) -> str:
        """The trial's result, or an empty string while it goes on."""
        if snapshot.has_fallen:
            return FELL
        # A push can still topple a robot that stands, so then its time has to run out.
        patience_s = math.inf if self._simulation.conditions.push_m_s else LONGEST_REFUSAL_S
        if self._time_s > self._driver.limit_s or self._cautions.refusal_s > patience_s:
            return OUT_OF_TIME
        if self._driver.is_done(snapshot):
            return COMPLETED
        return "" if self._fault is None else self._fault.verdict(snapshot)

    def _halt_verdict(self, snapshot: Snapshot, halt: Halt) -> str:
        """The result for a robot that refuses the ground, or that a held stick takes no further. Otherwise empty."""
        if self._plan.hold_stick_deg is not None and snapshot.touches_barrier:
            return TOUCHED
        # A robot that is held up by its sight, or is still slowing down, has not stopped for the ground.
        is_held_in_vain = self._plan.hold_stick_deg is not None and not self._cautions.present
        has_stopped = halt.refusing_s > HALT_S or (is_held_in_vain and halt.still_s > HALT_S)
        return STOPPED if has_stopped else ""

    def _outcome(self, result: str, position_m: np.ndarray, place: Place, caution: str) -> Outcome:
        return Outcome(
            self._index + 1,
            result,
            *whereabouts(self._simulation.course, position_m, place.progress_m),
            time_s=round(self._time_s, 2),
            gait=None if self._gait is None else self._gait.tally,
            caution=caution,
            breaches=self._safety.breaches,
            reaction_s=None if self._fault is None else self._fault.reaction_s,
        )


def run_trial(simulation: Simulation, plan: Plan, index: int) -> Outcome:
    """Let the autopilot walk the course once. The walk depends on the seed and `index`, not on earlier trials."""
    return Trial(simulation, plan, index).run()


def _new_fault(simulation: Simulation, kind: str, direction: str) -> Fault:
    if not isinstance(simulation, Session):
        raise InputError("a fault can be made only in a Session, and not with two processes")
    if kind == "other-camera-dark" and len(simulation.description.cameras) == 1:
        raise InputError("this policy has no other camera")
    facing_rad = FACING_RAD[direction]
    return Fault(kind, simulation.description, travel=(math.cos(facing_rad), -math.sin(facing_rad)))


def _fault_progress_m(course: Course, rng: np.random.Generator) -> float:
    first_m = course.boundaries_m[1] - FAULT_LEAD_M
    return first_m + rng.random() * (course.boundaries_m[-2] - first_m)


def _commanded_m_s(status: Status | None, sticks: Remote) -> float:
    """The speed that the network was told or, where that is not known, the one that the sticks ask for."""
    return FULL_STICK * math.hypot(sticks.left_x, sticks.left_y) if status is None else status.speed_m_s
