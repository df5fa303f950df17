"""Listens to a robot and its cameras, and says whether they are fit to run the policy. It sends nothing."""

from __future__ import annotations

import time
from contextlib import closing

from rpl_sim2sim.control.preflight import Finding, Preflight, Verdict, missing_protections
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.transport.bindings import DEFAULT_TRANSPORT, open_link
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.frames import DepthFrames
from rpl_sim2sim.transport.link import take_reading
from rpl_sim2sim.transport.timing import Pacer

PATIENCE_S = 4.0


def check_robot(policy: Policy, channel: Channel, transport: str = DEFAULT_TRANSPORT) -> list[Finding]:
    """Run the policy's preflight on `channel`, and add what the transport cannot see."""
    link = open_link(channel, transport)
    preflight = Preflight(policy, channel)
    pacer = Pacer(policy.description.control_period_s)
    started_s = time.monotonic()
    with closing(DepthFrames(channel, policy.description.depth_shape)) as frames:
        while not preflight.has_listened and (time_s := time.monotonic() - started_s) < PATIENCE_S:
            preflight.observe(time_s, take_reading(link), frames.read_new(), frames.ages_s)
            pacer.wait()
    return preflight.findings() + [Finding(Verdict.NOTE, text) for text in missing_protections(transport, policy)]
