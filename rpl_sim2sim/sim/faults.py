"""Makes one thing go wrong between a simulated robot and its controller, and tells how that ended."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple, Sequence

import numpy as np

from rpl_sim2sim.control.controller import Mode
from rpl_sim2sim.inputs.operator import Input
from rpl_sim2sim.policy.command import HEIGHT
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import Telemetry
from rpl_sim2sim.sim.snapshot import Snapshot

GAP_S = 0.08
STANDING_S = 4.0
"""A robot that has stood for this long, and has not begun to crouch, has stood."""
KNEE = np.array([joint == "left_knee_joint" for joint in MOTOR_JOINTS])
ELBOW = np.array([joint == "left_elbow_joint" for joint in MOTOR_JOINTS])
STOOD = "stood"
CROUCHED = "crouched"
DAMPED = "damped"
"""At full height, so the robot collapses."""


class Signals(NamedTuple):
    """What the controller is given in one step."""

    state: RobotState | None
    depth_m: np.ndarray | None
    controls: Input
    telemetry: Telemetry


class Fault:
    """One of the plan's FaultKind. It does nothing until `begin`, and all but the gap and the pause then last."""

    def __init__(self, kind: str, description: PolicyDescription, travel: Sequence[float]) -> None:
        """`travel` is the forward and leftward direction in which the robot walks."""
        self.has_begun = False
        self.reaction_s: float | None = None
        """From the fault until the robot was told to stand or to damp."""
        self._kind = kind
        self._description = description
        alignment = [np.dot(camera.ground_direction, travel) for camera in description.cameras]
        self._camera = int(np.argmin(alignment) if kind == "other-camera-dark" else np.argmax(alignment))
        self._steps = 0
        self._standing_s = 0.0
        self._height_m = description.walking_height_m
        self._first_state: RobotState | None = None
        self._first_image_m: np.ndarray | None = None
        self._waiting_m: np.ndarray | None = None

    def begin(self) -> None:
        """Take effect from the next step on."""
        self.has_begun = True

    def tamper(self, signals: Signals) -> Signals | None:
        """What reaches the controller in this step, or None if it does not get to run."""
        if not self.has_begun or signals.state is None:
            return signals
        self._steps += 1
        if self._kind == "policy-pause":
            return self._paused(signals)
        controls = signals.controls
        if self._kind == "input-lost":
            controls = Input(lost="the input is gone" if self._steps == 1 else "")
        depth_m = None if signals.depth_m is None else self._depth_m(signals.depth_m)
        return Signals(self._state(signals.state), depth_m, controls, self._telemetry(signals.telemetry))

    def obeyed(self, command: MotorCommand) -> MotorCommand:
        """What the motors make of a command."""
        if not self.has_begun or self._kind != "knee-limp":
            return command
        return command._replace(kp=command.kp * ~KNEE, kd=command.kd * ~KNEE)

    def verdict(self, snapshot: Snapshot) -> str:
        """Take in a step, and say how the controller has ended the walk, if it has."""
        intent = snapshot.intent
        if not self.has_begun or intent is None:
            return ""
        if self.reaction_s is None and not intent.walking:
            self.reaction_s = round(self._elapsed_s, 3)
        if snapshot.mode is Mode.DAMPING:
            return CROUCHED if np.isclose(self._height_m, self._description.command_ranges[HEIGHT][0]) else DAMPED
        self._height_m = intent.base_height_m
        self._standing_s = 0.0 if intent.walking else self._standing_s + self._description.control_period_s
        return STOOD if self._standing_s > STANDING_S else ""

    @property
    def _elapsed_s(self) -> float:
        return self._steps * self._description.control_period_s

    @property
    def _is_in_gap(self) -> bool:
        return round(self._elapsed_s, 6) <= GAP_S

    def _paused(self, signals: Signals) -> Signals | None:
        """The newest frame waits, as it does in shared memory."""
        depth_m = self._waiting_m if signals.depth_m is None else signals.depth_m
        self._waiting_m = depth_m if self._is_in_gap else None
        return None if self._is_in_gap else signals._replace(depth_m=depth_m)

    def _state(self, state: RobotState) -> RobotState | None:
        first = self._first_state = self._first_state or state
        states = {
            "state-gap": None if self._is_in_gap else state,
            "state-lost": None,
            "imu-frozen": RobotState(*first[:2], *state[2:]),
            "encoders-frozen": RobotState(*state[:2], *first[2:]),
            "joint-out-of-range": state._replace(joint_position_rad=state.joint_position_rad + 2 * np.pi * KNEE),
        }
        return states.get(self._kind, state)

    def _depth_m(self, depth_m: np.ndarray) -> np.ndarray:
        image_m = depth_m[self._camera]
        if self._first_image_m is None:
            self._first_image_m = image_m
        images_m = {
            "other-camera-dark": 0.0,
            "camera-dark": 0.0,
            "camera-frozen": self._first_image_m,
            "camera-infinite": np.inf,
            "camera-millimetres": 1000 * image_m,
        }
        depth_m = depth_m.copy()
        depth_m[self._camera] = images_m.get(self._kind, image_m)
        return depth_m

    def _telemetry(self, telemetry: Telemetry) -> Telemetry:
        readings: dict[str, dict[str, Any]] = {
            "motor-hot": {"casing_c": np.where(KNEE, 86.0, 40.0)},
            "motor-fault": {"fault_bits": ELBOW * 1.0},
            "battery-low": {"battery_percent": 19.0},
        }
        return telemetry._replace(**readings.get(self._kind, {}))


def summarise_fault(kind: str, results: Sequence[str], falls: int, reactions_s: Sequence[float]) -> dict[str, Any]:
    """Plain data: how the trials ended, and how soon the robot was told to stand or to damp."""
    median_ms, worst_ms = (round(1000 * float(pick(reactions_s))) if reactions_s else None for pick in (np.median, max))
    return {
        "kind": kind,
        "falls": falls,
        "results": dict(Counter(results)),
        "median_reaction_ms": median_ms,
        "worst_reaction_ms": worst_ms,
    }
