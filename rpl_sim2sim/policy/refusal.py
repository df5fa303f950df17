"""Stops the robot short of walls, and of steps, drops and gaps that its policy cannot take."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.policy import obstruction
from rpl_sim2sim.policy.command import Intent
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.notice import Notice
from rpl_sim2sim.robot.kinematics import palms_m
from rpl_sim2sim.robot.rotations import heading_yx
from rpl_sim2sim.robot.state import RobotState

STOP_M = {"wall": 0.4, "step": 0.2, "drop": 0.45, "gap": 0.42}
"""From the pelvis to what it stops for. A step may be a table, which the hands have to reach."""
CLEARANCE_M = {"wall": 0.15, "step": 0.08}
"""The hands, and a box between them, stay this far off, unless they are above TOP_M."""
TOP_M = {"wall": math.inf, "step": 0.85}
"""Above the floor. A table is lower, by enough for a load's sway."""
ARRIVED_M = 0.13
"""With less room than this left before the stop, the command is dropped. A slower one only makes a robot tread."""
SETTING_OFF_M = 0.25
"""A robot at rest sets off only with this much room."""
BRAKING_S = 0.3
"""The robot steps on the spot for this long, and then stands."""
EDGING_S = 2.0
"""It also stands after this long without room to set off, since a judgement can waver about ARRIVED_M without end."""
CLEAR_S = 0.6
SECOND_THOUGHTS_S = 3.0
"""A stop is taken back if the way then looks free for CLEAR_S, within this long. Later it has to be asked for anew."""
OTHER_WAY_RAD = 0.5
"""A way that is this far from the refused one counts as asked for anew."""
TURNING_RAD_S = (0.03, 0.1)
"""A stopped robot steps for a turn above the second, and stands again below the first."""

FRAMES = 3
"""The middle judgement of this many frames counts, so that a single wrong one does nothing."""
HAND_M = 0.07
"""From a palm to its fingertips."""
BOX_M = 0.15
"""A box may reach this far ahead of the palms and below them, if both are HOLDING_M ahead of the pelvis."""
HOLDING_M = 0.22
CARRYING_M_S = 0.7
"""The top speed forwards with the hands held so. A box hides the far ground, and leaves less room to stop in."""
WAY_HALF_WIDTH_M = 0.21
"""The policy judges a way this wide. What sticks out further meets a slanting wall sooner."""
SIDES = ("ahead", "to the left", "behind", "to the right")
NAMES = {"wall": "a wall", "step": "too high a step", "drop": "a drop", "gap": "too wide a gap"}

_DIRECTION_INDICES = np.arange(obstruction.DIRECTIONS)


class _Way(NamedTuple):
    """What the policy makes of one direction."""

    room_m: float = math.inf
    """How far the robot can go before its stop."""
    speed_m_s: float = math.inf
    cause: str = ""


class _Stop:
    """A way that has been refused."""

    def __init__(self, cause: str, heading_rad: float, bearing_rad: float) -> None:
        """The heading is from the robot's front, and the bearing is in the world."""
        self.cause = cause
        self.reason = _reason(cause, heading_rad)
        self._bearing_rad = bearing_rad
        self._age_s = 0.0
        self._clear_s = 0.0
        self.was_let_go = False

    def is_asked_anew(self, bearing_rad: float) -> bool:
        """Whether this is another way, or the same one after the operator has let go."""
        return self.was_let_go or abs(math.remainder(bearing_rad - self._bearing_rad, math.tau)) > OTHER_WAY_RAD

    def proves_mistaken(self, is_clear: bool, period_s: float) -> bool:
        """Let a control period pass with the same way asked for. Memory fades, so only early doubts count."""
        self._age_s += period_s
        self._clear_s = self._clear_s + period_s if is_clear else 0.0
        return self._clear_s >= CLEAR_S and self._age_s <= SECOND_THOUGHTS_S


class Refusal:
    """Cuts one intent per control step by the network's `obstructions`. Without any, it changes nothing."""

    def __init__(self, description: PolicyDescription) -> None:
        self._period_s = description.control_period_s
        self._pelvis_height_m = description.walking_height_m
        self._notice = Notice(description.control_period_s)
        self._unread: np.ndarray | None = None
        self._frames: deque[np.ndarray] = deque(maxlen=FRAMES)
        self._logits = np.empty(0)
        self._is_open = [True] * obstruction.DIRECTIONS
        self._covered_m = [0j] * FRAMES
        """How far the robot was told to go since each of the frames, as forward + leftward * 1j."""
        self._velocity_m_s = 0j
        self._braking_s = 0.0
        self._edging_s = 0.0
        self._stop: _Stop | None = None
        self._is_turning = False

    @property
    def cause(self) -> str:
        """Which of the CAUSES the robot has stopped for, or an empty string."""
        return "" if self._stop is None else self._stop.cause

    @property
    def text(self) -> str:
        """Why the robot is slowed or stopped, or an empty string."""
        return self._notice.text if self._stop is None else f"stopped: {self._stop.reason}"

    def hear(self, obstructions: np.ndarray) -> None:
        """Take the network's output for a new frame, as [direction, logit]."""
        self._unread = obstructions

    def limit(self, intent: Intent, state: RobotState) -> Intent:
        """The intent that the robot may follow. Its turning is never cut."""
        self._follow_frames()
        forward_m_s, leftward_m_s, yaw_rate_rad_s = intent.velocity.tolist()
        asked_m_s = complex(forward_m_s, leftward_m_s)
        if not intent.walking:
            self._stop = None
            self._notice.clear()
        if asked_m_s:
            self._velocity_m_s = self._cut_m_s(asked_m_s, state)
        else:
            self._let_go()
        self._is_turning = abs(yaw_rate_rad_s) > TURNING_RAD_S[0 if self._is_turning else 1]
        if self._stop is not None and not self._is_turning:
            return intent._replace(walking=False, velocity=np.zeros(3))
        if self._velocity_m_s == asked_m_s:
            return intent
        return intent._replace(velocity=np.array([self._velocity_m_s.real, self._velocity_m_s.imag, yaw_rate_rad_s]))

    def _follow_frames(self) -> None:
        if self._unread is not None:
            self._frames.extend([self._unread] * (1 if self._frames else FRAMES))
            self._unread = None
            self._covered_m = [*self._covered_m[1:], 0j]
            self._logits = np.array(self._frames)
            self._is_open = _is_free(obstruction.free_distance_m(self._logits)).all(axis=0).tolist()
        self._covered_m = [covered_m + self._velocity_m_s * self._period_s for covered_m in self._covered_m]

    def _let_go(self) -> None:
        """A stopped robot stays standing, since one that steps on the spot drifts."""
        self._velocity_m_s = 0j
        self._braking_s = self._edging_s = 0.0
        self._notice.step("")
        if self._stop is not None:
            self._stop.was_let_go = True

    def _cut_m_s(self, asked_m_s: complex, state: RobotState) -> complex:
        heading_rad = math.atan2(asked_m_s.imag, asked_m_s.real)
        way = self._judge(heading_rad, state)
        # In a bend the outer wall is always near ahead, and a stop would last. Slowing tightens the turn instead.
        is_in_bend = way.cause == "wall" and self._is_turning and way.room_m > 0
        if self._stop is not None or (way.cause and not is_in_bend):
            self._stop_or_go(way, heading_rad, heading_rad + math.atan2(*heading_yx(*state.quat_wxyz)))
        else:
            self._braking_s = self._edging_s = 0.0
        limit_m_s = 0.0 if self._stop is not None or self._braking_s else way.speed_m_s
        reason = _reason(way.cause, heading_rad) if way.cause else ""
        if self._frames and min(asked_m_s.real, limit_m_s) > CARRYING_M_S and _is_holding(palms_m(state)):
            limit_m_s = CARRYING_M_S
            reason = "the hands may hold a box, which needs more room to stop"
        is_slowed = abs(asked_m_s) > limit_m_s
        if self._stop is None:
            self._notice.step(f"slowed: {reason}" if is_slowed else "")
        return asked_m_s * (limit_m_s / abs(asked_m_s)) if is_slowed else asked_m_s

    def _stop_or_go(self, way: _Way, heading_rad: float, bearing_rad: float) -> None:
        has_room_to_set_off = way.room_m >= SETTING_OFF_M
        if self._stop is not None and not self._stop.is_asked_anew(bearing_rad):
            if self._stop.proves_mistaken(has_room_to_set_off, self._period_s):
                self._stop = None
            return
        is_under_way = bool(self._velocity_m_s or self._braking_s)
        self._braking_s = self._braking_s + self._period_s if is_under_way and way.room_m < ARRIVED_M else 0.0
        self._edging_s = 0.0 if has_room_to_set_off else self._edging_s + self._period_s
        has_arrived = self._braking_s > BRAKING_S or self._edging_s > EDGING_S
        must_stop = has_arrived if is_under_way else not has_room_to_set_off
        self._stop = _Stop(way.cause, heading_rad, bearing_rad) if must_stop else None
        if must_stop:
            self._braking_s = self._edging_s = 0.0
            self._notice.clear()

    def _judge(self, heading_rad: float, state: RobotState) -> _Way:
        before = math.floor(heading_rad / math.tau * obstruction.DIRECTIONS)
        if self._is_open[before] and self._is_open[before + 1]:
            return _Way()
        logits = obstruction.towards(self._logits, np.array([heading_rad]), _DIRECTION_INDICES)
        causes = [obstruction.CAUSES[index] for index in obstruction.cause_index(logits)]
        to_way = complex(math.cos(heading_rad), -math.sin(heading_rad))
        stops_m = dict(STOP_M)
        for cause in CLEARANCE_M.keys() & causes:
            reach_m = _reach_m(state, to_way, TOP_M[cause] - self._pelvis_height_m)
            stops_m[cause] = max(STOP_M[cause], reach_m + CLEARANCE_M[cause])
        free_m = obstruction.free_distance_m(logits)
        stop_m = np.array([stops_m[cause] + (way_m * to_way).real for cause, way_m in zip(causes, self._covered_m)])
        limits = map(_Way, (free_m - stop_m).tolist(), obstruction.allowed_speed_m_s(free_m, stop_m).tolist(), causes)
        ways = [_Way() if is_free else way for is_free, way in zip(_is_free(free_m).tolist(), limits)]
        return sorted(ways)[FRAMES // 2]


def _is_free(free_m: np.ndarray) -> np.ndarray:
    """Whether a free distance sets no limit at all, even to a robot that needs all of it to stop."""
    return obstruction.allowed_speed_m_s(free_m, free_m) > 0


def _is_holding(both_palms_m: np.ndarray) -> bool:
    return bool(both_palms_m[:, 0].min() > HOLDING_M)


def _reach_m(state: RobotState, to_way: complex, below_m: float) -> float:
    """How far along a way the hands and a box between them reach, where they are `below_m` over the pelvis or lower.

    `to_way` turns a place, as forward + leftward * 1j, into that way's frame.
    """
    both_m = palms_m(state)
    palms = [(complex(x_m, y_m), z_m) for x_m, y_m, z_m in both_m.tolist()]
    parts = [(place * to_way + HAND_M, z_m - HAND_M) for place, z_m in palms]
    if _is_holding(both_m):
        parts += [((place + BOX_M) * to_way, z_m - BOX_M) for place, z_m in palms]
    reaches_m = (place.real + max(abs(place.imag) - WAY_HALF_WIDTH_M, 0.0) for place, z_m in parts if z_m < below_m)
    return max(reaches_m, default=0.0)


def _reason(cause: str, heading_rad: float) -> str:
    return f"{NAMES[cause]} is {SIDES[round(heading_rad / (math.pi / 2))]}"
