"""Prints how fast a standing robot collapses under damping, for several gains. It runs in simulated time."""

from __future__ import annotations

import numpy as np

from rpl_sim2sim import Command, Session
from rpl_sim2sim.course import Course, Flat
from rpl_sim2sim.robot.motors import DAMPING_NM_S_RAD, MotorCommand
from rpl_sim2sim.sim.world import World

GAINS_NM_S_RAD = (0.0, 2.0, 3.0, DAMPING_NM_S_RAD)
TRIALS = 5
SUNK_M = 0.25
WATCHED_S = 6.0
HEAD_M = 0.4
"""Above the torso's origin."""


def collapse(world: World, kd: float) -> tuple[float, float, float]:
    """The time until the pelvis has sunk by SUNK_M, and the fastest descents of the pelvis and of the head."""
    command = MotorCommand.damping()._replace(kd=np.full(len(world.torque_nm), kd))
    timestep_s = world.model.opt.timestep
    torso = world.data.body("torso_link")
    heights_m = []
    for _ in range(round(WATCHED_S / timestep_s)):
        world.step(command)
        heights_m.append((world.position_m[2], torso.xpos[2] + HEAD_M * torso.xmat[8]))
    pelvis_m, _ = np.transpose(heights_m)
    pelvis_m_s, head_m_s = -np.diff(heights_m, axis=0).min(axis=0) / timestep_s
    return float(np.argmax(pelvis_m < pelvis_m[0] - SUNK_M)) * timestep_s, pelvis_m_s, head_m_s


def main() -> None:
    print(f"| kd | Pelvis sinks {SUNK_M} m in (s) | Pelvis's fastest descent (m/s) | Head's (m/s) |\n|---|---|---|---|")
    with Session(course=Course(6.0, (Flat(6.0), Flat(1.0)))) as session:
        for kd in GAINS_NM_S_RAD:
            results = []
            for seed in range(TRIALS):
                session.reset(seed=seed)
                for _ in range(25):
                    session.step(Command())
                results.append(collapse(session.world, kd))
            print(f"| {kd:g} |", *(f"{value:.2f} |" for value in np.median(results, axis=0)), flush=True)


if __name__ == "__main__":
    main()
