"""Whether a robot and its cameras are fit to start. `check` prints all that this finds, and Start obeys it."""

from __future__ import annotations

import enum
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.control.monitor import WARNING_MARGIN, SensorWatch, battery_trouble, motor_trouble
from rpl_sim2sim.control.mounts import swapped_cameras
from rpl_sim2sim.inputs.remote import STILL_AT_END_STOP_S, STILL_S
from rpl_sim2sim.policy.floor import mount_report
from rpl_sim2sim.policy.health import image_fault
from rpl_sim2sim.policy.latency import age_report
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import Telemetry
from rpl_sim2sim.robot.variants import variant_refusal
from rpl_sim2sim.robot.waist import locked_motors, with_locked_at_zero
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.link import Reading

LISTENING_S = 1.0
"""The robot is judged on this long a stretch, which is also time enough for DDS to find the remote and any rival."""
LINK_LOST_S = 0.2
LEAST_STATE_SHARE = 0.9
LEAST_DEPTH_SHARE = 0.8
RANGE_TOLERANCE_RAD = 0.15
FAR_LACKS = (
    "the motors' fault bits, their windings' temperatures or the battery's charge",
    f"that the remote is gone, until a stick is still for {STILL_S:g} s ({STILL_AT_END_STOP_S:g} s at its end stop)",
    "another program's commands if they are all zeros, or that they have ceased",
)
NO_REFUSAL = "this policy refuses nothing: it walks into walls and off edges if it is told to"


class Verdict(enum.Enum):
    """The values are what `check` prints. Only FAIL forbids starting."""

    OK = "ok"
    NOTE = "note"
    FAIL = "FAIL"


class Finding(NamedTuple):
    """One line of the report."""

    verdict: Verdict
    text: str


class _Frame(NamedTuple):
    time_s: float
    depth_m: np.ndarray
    ages_s: np.ndarray
    state: RobotState
    """As it was when the frame came. A limp robot may still be sagging."""


def missing_protections(transport: str, policy: Policy) -> list[str]:
    """What goes unnoticed through this binding, and by this policy."""
    lacks = [f"--transport far cannot see {lack}; sdk2py can" for lack in FAR_LACKS] if transport == "far" else []
    return lacks if policy.description.envelope else [*lacks, NO_REFUSAL]


class Preflight:
    """Is shown every control step, which costs little, and judges only when it is asked."""

    def __init__(self, policy: Policy, channel: Channel, tolerates_rivals: bool = False) -> None:
        self._policy = policy
        self._channel = channel
        self._rival_verdict = Verdict.NOTE if tolerates_rivals else Verdict.FAIL
        # A simulator may run slower than real time, and at rest it repeats its images.
        self._realism_verdict = Verdict.FAIL if channel.is_real else Verdict.NOTE
        self._sensors = SensorWatch(policy.joints, policy.description.control_period_s)
        self._sensor_fault = ""
        self._state = RobotState(*map(np.zeros, (4, 3, len(MOTOR_JOINTS), len(MOTOR_JOINTS))))
        self._telemetry = Telemetry()
        self._fingerprint = fingerprint(self._state)
        self._now_s = 0.0
        self._linked_since_s = 0.0
        self._state_heard_s = -math.inf
        self._rival_heard_s = -math.inf
        self._states_were_new: deque[bool] = deque(maxlen=round(LISTENING_S / policy.description.control_period_s))
        self._frames: deque[_Frame] = deque()

    @property
    def is_linked(self) -> bool:
        """Whether new states are arriving."""
        return self._now_s - self._state_heard_s < LINK_LOST_S

    @property
    def has_listened(self) -> bool:
        """Whether they have been for LISTENING_S."""
        return self.is_linked and self._now_s - self._linked_since_s >= LISTENING_S

    def observe(self, time_s: float, reading: Reading, depth_m: np.ndarray | None, ages_s: np.ndarray) -> bool:
        """Take in a control step, with its new frame and its images' ages if one came. Returns if the state is new."""
        self._now_s = time_s
        self._telemetry = reading.telemetry
        if not self.is_linked:
            self._linked_since_s = time_s
        last, self._fingerprint = self._fingerprint, fingerprint(reading.state)
        is_new = self._fingerprint != last
        self._states_were_new.append(is_new)
        if is_new:
            self._state_heard_s = time_s
            self._state = with_locked_at_zero(reading.state, reading.telemetry.mode_machine)
            self._sensor_fault = self._sensors.judge(self._state) or self._sensors.frozen
        if reading.hears_rival:
            self._rival_heard_s = time_s
        if depth_m is not None:
            self._frames.append(_Frame(time_s, depth_m, ages_s, self._state))
        while self._frames and self._frames[0].time_s <= time_s - LISTENING_S:
            self._frames.popleft()
        return is_new

    def objection(self) -> str:
        """All that forbids starting, or an empty string."""
        if self.is_linked and not self.has_listened:
            return "the robot has only just appeared; press again in a second"
        return "; ".join(finding.text for finding in self.findings() if finding.verdict is Verdict.FAIL)

    def findings(self) -> list[Finding]:
        """The link, the robot and the cameras, as of the last LISTENING_S."""
        link = _finding(self.is_linked, f"link: {'' if self.is_linked else 'no '}state is arriving on {self._channel}")
        return [link, *(self._robot_findings() if self.is_linked else ()), *self._camera_findings()]

    def _robot_findings(self) -> list[Finding]:
        telemetry = self._telemetry
        share = float(np.mean(self._states_were_new))
        rate = f"state rate: new in {share:.0%} of control steps, of {LEAST_STATE_SHARE:.0%} needed"
        refusal = variant_refusal(telemetry.mode_machine or 0)
        waist = "locked" if locked_motors(telemetry.mode_machine).any() else "free"
        outside = [
            joint.name
            for joint, angle_rad in zip(self._policy.joints, self._state.joint_position_rad)
            if abs(np.clip(angle_rad, *joint.range_rad) - angle_rad) > RANGE_TOLERANCE_RAD
        ]
        has_rival = self._now_s - self._rival_heard_s < LISTENING_S
        rivals = "one has been commanding the joints; stop it, then launch again" if has_rival else "none"
        hottest = f"the hottest casing is at {telemetry.casing_c.max():.0f} C"
        findings = [
            _finding(share >= LEAST_STATE_SHARE, rate, self._realism_verdict),
            _finding(not refusal, f"variant: {refusal or f'mode_machine {telemetry.mode_machine}, waist {waist}'}"),
            _finding(not self._sensor_fault, f"sensors: {self._sensor_fault or 'the IMU and the encoders are live'}"),
            _finding(not outside, f"joints outside their range: {', '.join(outside) or 'none'}"),
            _finding(not has_rival, f"other controllers: {rivals}", self._rival_verdict),
            _graded("motors", motor_trouble(telemetry), motor_trouble(telemetry, WARNING_MARGIN), hottest),
        ]
        if not math.isnan(telemetry.battery_percent):
            warning = battery_trouble(telemetry, WARNING_MARGIN)
            findings.append(
                _graded("battery", battery_trouble(telemetry), warning, f"{telemetry.battery_percent:.0f}%")
            )
        return findings

    def _camera_findings(self) -> list[Finding]:
        description = self._policy.description
        if not self._frames:
            return [Finding(Verdict.FAIL, "depth: no frames are arriving")]
        findings = []
        newest_m = []
        for index, camera in enumerate(description.cameras):
            # A camera has zeros in a frame for which it had no new image.
            images_m = [frame.depth_m[index] for frame in self._frames]
            faults = [image_fault(image_m, description.depth.for_camera(camera).near_m) for image_m in images_m]
            usable = [frame for frame, fault in zip(self._frames, faults) if not fault]
            if usable:
                findings += self._findings_of(index, usable)
                newest_m.append(usable[-1].depth_m[index])
            else:
                findings.append(Finding(Verdict.FAIL, f"camera {camera.name}: {faults[-1]}"))
        if len(newest_m) == len(description.cameras) > 1 and self._state.is_valid:
            swapped = swapped_cameras(description, self._state, np.array(newest_m))
            order = f"{' and '.join(swapped)} are swapped" if swapped else "no sign of a swap"
            findings.append(_finding(not swapped, f"camera order: {order}"))
        return findings

    def _findings_of(self, index: int, usable: list[_Frame]) -> list[Finding]:
        """One camera's rate, mount and age, given the frames in which it has a usable image."""
        images_m = [frame.depth_m[index] for frame in usable]
        description = self._policy.description
        camera = description.cameras[index]
        rate_hz = len(images_m) / LISTENING_S
        needed_hz = 1 / (description.depth.period_steps * description.control_period_s)
        valid_share = np.mean(images_m[-1] >= description.depth.for_camera(camera).near_m)
        text = f"camera {camera.name}: {rate_hz:.0f} Hz, of {needed_hz:.0f} needed; {valid_share:.0%} of pixels valid"
        is_frozen = len(images_m) > 1 and images_m[0].tobytes() == images_m[-1].tobytes()
        is_live = rate_hz >= LEAST_DEPTH_SHARE * needed_hz and not is_frozen
        findings = [_finding(is_live, text + "; its image is frozen" * is_frozen, self._realism_verdict)]
        if (state := usable[-1].state).is_valid:
            findings.append(_finding(*mount_report(description, camera, images_m[-1], state)))
        ages_s = [frame.ages_s[index] for frame in self._frames if np.isfinite(frame.ages_s[index])]
        age_s = float(np.median(ages_s)) if ages_s else math.nan
        return [*findings, _finding(*age_report(description, self._policy.depth_delay_s, camera.name, age_s))]


def _finding(is_ok: bool, text: str, otherwise: Verdict = Verdict.FAIL) -> Finding:
    return Finding(Verdict.OK if is_ok else otherwise, text)


def _graded(subject: str, trouble: str, warning: str, reading: str) -> Finding:
    verdict = Verdict.FAIL if trouble else Verdict.NOTE if warning else Verdict.OK
    return Finding(verdict, f"{subject}: {trouble or warning or reading}")
