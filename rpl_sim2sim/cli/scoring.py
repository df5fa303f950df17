"""Runs the autopilot's trials and sums them up."""

from __future__ import annotations

from collections import deque
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Callable, Iterable

import mujoco
import numpy as np

from rpl_sim2sim.cli.simulation import Settings, Simulation
from rpl_sim2sim.sim.gait import GaitMeter
from rpl_sim2sim.sim.robot import SimulatedRobot
from rpl_sim2sim.sim.trial import Trial
from rpl_sim2sim.viewers.video import Video

FAILURE_VIDEO_S = 4.0


@dataclass(frozen=True)
class Plan:
    speed_m_s: float
    stop_s: float
    """How long to stand in the middle of each flight of stairs."""
    trials: int
    seed: int
    gait: bool
    failure_videos: Path | None


def score(settings: Settings, plan: Plan, say: Callable[[str], None], report: Callable[[str], None]) -> dict[str, Any]:
    """`report` gets a line after each trial."""
    if plan.failure_videos:
        plan.failure_videos.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        simulation = Simulation(settings, stack, say)
        robot, failures = simulation.robot, []
        meter = GaitMeter(robot.world, robot.description.joints) if plan.gait else None
        moments: deque[tuple[np.ndarray, np.ndarray]] = deque(
            maxlen=round(FAILURE_VIDEO_S / robot.description.control_period_s)
        )

        def after_step() -> None:
            if plan.failure_videos:
                moments.append((robot.world.data.qpos.copy(), robot.depth_m))
            simulation.show(paced=settings.window)

        trial = Trial(
            robot, settings.direction, plan.speed_m_s, plan.stop_s, after_step, meter.sample if meter else None
        )
        for index in range(plan.trials):
            moments.clear()
            outcome = trial.run(np.random.default_rng([plan.seed, index]))
            where = f"in section {outcome.section} ({outcome.kind}) at {outcome.x_m:.1f} m"
            report(f"Trial {index + 1}: {outcome.result} {where}, after {outcome.time_s:.1f} s")
            if outcome.result != "completed":
                failures.append({"trial": index + 1, **asdict(outcome)})
                if plan.failure_videos:
                    _film(
                        robot,
                        moments,
                        plan.failure_videos / f"{settings.direction}-seed{plan.seed}-trial{index + 1}.mp4",
                    )
    result = {"trials": plan.trials, "completed": plan.trials - len(failures), "failures": failures}
    return {**result, "gait": meter.summary()} if meter else result


def _film(robot: SimulatedRobot, moments: Iterable[tuple[np.ndarray, np.ndarray]], path: Path) -> None:
    world, description = robot.world, robot.description
    with closing(Video(path, world, description.depth, description.control_period_s)) as video:
        for qpos, depth_m in moments:
            world.data.qpos[:] = qpos
            mujoco.mj_kinematics(world.model, world.data)
            video.show(depth_m)
