"""The few figures that the window and the browser show beside the robot."""

from __future__ import annotations

import math

from rpl_sim2sim.control.status import Status
from rpl_sim2sim.sim.snapshot import Snapshot


def figures_of(snapshot: Snapshot) -> dict[str, str]:
    """Texts by their labels."""
    status = snapshot.status
    commanded_m_s, actual_m_s = speeds_m_s(snapshot).values()
    return {
        "mode": "no policy is running" if status is None else _mode(status),
        "supervisor": "-" if status is None else status.reaction or status.caution or "all is well",
        "speed": f"{actual_m_s:.2f} m/s, commanded {commanded_m_s:.2f}",
        "foot forces": "left {left:.0f} N, right {right:.0f} N".format(**foot_forces_n(snapshot)),
    }


def speeds_m_s(snapshot: Snapshot) -> dict[str, float]:
    """The horizontal speed that the network was told, and the pelvis's."""
    commanded_m_s = 0.0 if snapshot.status is None else snapshot.status.speed_m_s
    return {"commanded": commanded_m_s, "actual": math.hypot(*snapshot.velocity_m_s[:2])}


def foot_forces_n(snapshot: Snapshot) -> dict[str, float]:
    """The mean force on each foot over the control step."""
    return dict(zip(("left", "right"), snapshot.foot_forces_n.mean(axis=0).tolist()))


def _mode(status: Status) -> str:
    return f"running, {'walking' if status.is_walking else 'standing'}" if status.mode == "running" else status.mode
