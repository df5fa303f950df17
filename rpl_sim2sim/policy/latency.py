"""Whether a camera's images come soon enough for a policy."""

from __future__ import annotations

import math

from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.stereo import StereoFaults


def age_report(description: PolicyDescription, depth_delay_s: float, name: str, age_s: float) -> tuple[bool, str]:
    """Whether the policy tolerates images that are `age_s` old when they come, and a line that says so.

    An age of NaN is not known, and passes. `depth_delay_s` is the policy's.
    """
    if math.isnan(age_s):
        return True, f"camera {name}: its source does not say how old its images are"
    if description.memory_size:
        oldest_s = StereoFaults.latency_s[1] - max(depth_delay_s, 0)
        advice = ""
    else:
        # It knows its images' age only to within one period.
        oldest_s = description.depth.period_steps * description.control_period_s - depth_delay_s
        advice = "; a negative --depth-delay makes up for that"
    text = (
        f"camera {name}: its images are {1000 * age_s:.0f} ms old, of {1000 * oldest_s:.0f} that the policy tolerates"
    )
    return (True, text) if age_s <= oldest_s else (False, text + advice)
