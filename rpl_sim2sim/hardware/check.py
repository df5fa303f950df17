"""Listens to a robot and its cameras, and says whether they are fit to run the policy. It sends nothing."""

from __future__ import annotations

import time
from contextlib import closing
from typing import NamedTuple

import numpy as np

from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.variants import variant_refusal
from rpl_sim2sim.transport.bindings import open_far_link
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.frames import DepthFrames

DISCOVERY_S = 3.0
LISTENING_S = 2.0
LEAST_STATES_PER_STEP = 2
LEAST_RATE_SHARE = 0.9
LEAST_VALID_SHARE = 0.5
RANGE_TOLERANCE_RAD = 0.15


class Finding(NamedTuple):
    """One line of the check's report."""

    ok: bool
    text: str


def check_robot(description: PolicyDescription, channel: Channel) -> list[Finding]:
    """Listen on `channel` for a few seconds, and judge the link, the robot and the cameras."""
    link = open_far_link(channel)
    states = set()
    images_m = []
    deadline_s = time.monotonic() + DISCOVERY_S
    while not link.read()[0].is_valid and time.monotonic() < deadline_s:
        time.sleep(0.01)
    with closing(DepthFrames(channel, description.depth_shape)) as frames:
        deadline_s = time.monotonic() + LISTENING_S
        while time.monotonic() < deadline_s:
            states.add(fingerprint(link.read()[0]))
            if (image_m := frames.read_new()) is not None:
                images_m.append(image_m)
            time.sleep(0.0005)

    state = link.read()[0]
    findings = [Finding(state.is_valid, f"link: {'valid' if state.is_valid else 'no valid'} state on {channel}")]
    if state.is_valid:
        rate_hz = len(states) / LISTENING_S
        needed_hz = LEAST_STATES_PER_STEP / description.control_period_s
        variant = link.read_telemetry().mode_machine or 0
        commanded = link.read_command().is_stiff
        angles_rad = dict(zip(MOTOR_JOINTS, state.joint_position_rad))
        outside = [
            joint.name
            for joint in description.joints
            if abs(np.clip(angles_rad[joint.name], *joint.range_rad) - angles_rad[joint.name]) > RANGE_TOLERANCE_RAD
        ]
        findings += [
            Finding(rate_hz >= needed_hz, f"state rate: {rate_hz:.0f} Hz, of {needed_hz:.0f} needed"),
            Finding(not variant_refusal(variant), f"variant: {variant_refusal(variant) or f'mode_machine {variant}'}"),
            Finding(not outside, f"joints outside their range: {', '.join(outside) or 'none'}"),
            Finding(not commanded, f"other controllers: {'one is' if commanded else 'none is'} commanding the joints"),
        ]
    return findings + _camera_findings(description, images_m)


def _camera_findings(description: PolicyDescription, images_m: list[np.ndarray]) -> list[Finding]:
    rate_hz = len(images_m) / LISTENING_S
    needed_hz = 1 / (description.depth.period_steps * description.control_period_s)
    findings = [
        Finding(rate_hz >= LEAST_RATE_SHARE * needed_hz, f"depth rate: {rate_hz:.0f} Hz, of {needed_hz:.0f} needed")
    ]
    for camera, image_m in zip(description.cameras, images_m[-1] if images_m else ()):
        valid = float(np.mean(image_m > 0))
        centre_m = image_m[image_m.shape[0] // 2, image_m.shape[1] // 2]
        text = f"camera {camera.name}: {valid:.0%} of pixels valid, {centre_m:.2f} m at the centre"
        findings.append(Finding(valid >= LEAST_VALID_SHARE, text))
    return findings
