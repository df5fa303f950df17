"""Stands between the operator and a running policy, and meets each fault with the mildest reaction that will do."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable

import numpy as np

from rpl_sim2sim.control.footing import LEAST_SPEED_M_S, Footing
from rpl_sim2sim.inputs.operator import Input, Operator
from rpl_sim2sim.policy.command import HEIGHT, HEIGHT_RATE_M_S, Command
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.state import RobotState

LONGEST_UNATTENDED_S = 8.0
"""Without its operator, the robot never walks on for longer than this."""
LEAST_UNATTENDED_SPEED_M_S = 0.2
"""A slower robot is not crossing anything."""
LONGEST_STRIDE_S = 1.0
"""Over gaps, a stand waits for the next step, for this long at most."""
PACE_FADING_M_S2 = 1.0
"""The speed of that step is the asked one, or an earlier one that fades at this rate: a stick takes time to return."""
LEVEL_GROUND_PATIENCE_S = 10.0
"""How long the operator has, once a limit is passed, to bring the robot to level ground."""
SETTLING_S = 1.0
"""How long the robot stands before it crouches, and crouches before it damps."""


class Supervisor:
    """Serves one run, from Start to damping.

    When an input is lost it walks on to footing, and stands. When a limit is passed it waits for level ground, stands,
    crouches, and then asks for damping. A robot that it has stopped walks again only when it is asked anew.
    """

    def __init__(self, policy: Policy, say: Callable[[str], None]) -> None:
        self.operator = Operator(policy.description, say)
        self.damping_reason = ""
        """Set once the crouch is complete."""
        self._policy = policy
        self._say = say
        self._period_s = policy.description.control_period_s
        self._footing = Footing(policy.description)
        self._stands_on_stones = policy.description.envelope is not None
        """A policy without an envelope knows only lanes, where it never stood on stones."""
        self._speed_m_s = 0.0
        self._pace_m_s = 0.0
        self._lost = ""
        self._unattended_s = 0.0
        self._finishing_s = 0.0
        self._limit = ""
        self._past_limit_s = 0.0
        self._settled_s = 0.0
        self._caution = ""

    @property
    def reaction(self) -> str:
        """What it is doing about a fault, or an empty string."""
        if self._limit:
            stage = "crouching" if self._settled_s > SETTLING_S else "standing"
            return f"{stage if self._settled_s else 'waiting for level ground'}: {self._limit}"
        return f"walking on to footing: {self._lost}" if self._lost else ""

    def retire(self, reason: str) -> None:
        """End this run as gently as the ground allows. It cannot be taken back."""
        if not self._limit:
            self._limit = reason
            if not self._footing.is_level:
                self._say(f"crouching within {LEVEL_GROUND_PATIENCE_S:g} s, so make for level ground: {reason}")

    def lose(self, device: str) -> None:
        """Take note that an input device has gone, as `device` says."""
        if self.operator.walking and not self._lost:
            self._lost = device
            self._unattended_s = 0.0
            if self._must_walk_on:
                self._say(f"walking on to footing: {device}")

    def command(self, state: RobotState, depth_m: np.ndarray | None, controls: Input, pressed: int) -> Command:
        """What the policy is to do in this step. `pressed` holds the buttons that have just gone down."""
        self._footing.step(state, depth_m, self._policy.intent.velocity[:2].tolist())
        objection = self._policy.depth_fault or self._retirement() or ("" if self._must_walk_on else self._lost)
        wish = self.operator.update(controls, pressed, objection)
        if self._settled_s:
            return self._crouch(wish)
        if wish.velocity is None:
            return self._stand(wish)
        if self._lost:
            self._unattended_s += self._period_s
            return replace(wish, velocity=self._footing.crossing_velocity(self._speed_m_s))
        is_let_go = max(map(abs, wish.velocity)) < LEAST_SPEED_M_S
        if is_let_go and self._stands_on_stones and not self._footing.can_stand:
            # A robot that stepped on the spot would drift off its stones.
            return self._stand(Command(arms_rad=wish.arms_rad))
        self._finishing_s = 0.0
        self._speed_m_s = max(map(abs, wish.velocity[:2]))
        self._pace_m_s = max(self._speed_m_s, self._pace_m_s - PACE_FADING_M_S2 * self._period_s)
        return wish

    def _stand(self, stance: Command) -> Command:
        self._lost = ""
        self._speed_m_s = 0.0
        if self._must_finish_step:
            self._finishing_s += self._period_s
            return replace(stance, velocity=self._footing.crossing_velocity(self._pace_m_s))
        self._pace_m_s = 0.0
        return stance

    def heed_caution(self, controls: Input) -> None:
        """After the policy's step: tell the operator what its caution has made of the command."""
        policy = self._policy
        if policy.caution != self._caution and (policy.caution or policy.intent.walking):
            self._say(policy.caution or "walking as commanded")
        self._caution = policy.caution
        # When the way clears, the robot must not set off unasked. A program's next command is such a request.
        if policy.is_stopped_by_sight and controls.command is None:
            self.operator.walking = False

    def _is_crossing(self, speed_m_s: float) -> bool:
        return not self._footing.can_stand and speed_m_s >= LEAST_UNATTENDED_SPEED_M_S

    @property
    def _must_walk_on(self) -> bool:
        return self._is_crossing(self._speed_m_s) and self._unattended_s < LONGEST_UNATTENDED_S

    @property
    def _must_finish_step(self) -> bool:
        """Told to stand with its feet together, a robot tumbles on, and falls short of the next stone."""
        can_walk = self._policy.intent.walking and not self._policy.depth_fault
        is_too_soon = not self._footing.is_striding_out and self._finishing_s < LONGEST_STRIDE_S
        return can_walk and self._is_crossing(self._pace_m_s) and is_too_soon

    def _retirement(self) -> str:
        """The limit that is passed, from the step at which the robot is to stand for it."""
        if not self._limit:
            return ""
        self._past_limit_s += self._period_s
        patience_s = LEVEL_GROUND_PATIENCE_S + LONGEST_UNATTENDED_S * self._is_crossing(self._speed_m_s)
        if self._settled_s or self._footing.is_level or self._past_limit_s > patience_s:
            self._settled_s += self._period_s
            return self._limit
        return ""

    def _crouch(self, wish: Command) -> Command:
        description = self._policy.description
        if self._settled_s <= SETTLING_S:
            return replace(wish, base_height_m=self._policy.intent.base_height_m)
        if self._settled_s <= SETTLING_S + self._period_s:
            self._say(f"crouching: {self._limit}")
        lowest_m = description.command_ranges[HEIGHT][0]
        if self._settled_s > 2 * SETTLING_S + (description.walking_height_m - lowest_m) / HEIGHT_RATE_M_S:
            self.damping_reason = self._limit
        return Command(base_height_m=lowest_m, arms_rad=wish.arms_rad)
