"""The sim process: the autopilot's trials on a channel, with the policy process started here or by the user."""

from __future__ import annotations

import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np

from rpl_sim2sim.course.sections import Course
from rpl_sim2sim.errors import LinkError
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.sim.robot import LockstepRobot, RealTimeRobot, SimulatedRobot
from rpl_sim2sim.sim.trial import Outcome, Trial
from rpl_sim2sim.sim.video import Video
from rpl_sim2sim.sim.world import World
from rpl_sim2sim.transport.channel import Channel, claim_free_channel
from rpl_sim2sim.transport.lockstep import Baton
from rpl_sim2sim.transport.timing import Pacer

POLICY_EXIT_S = 2.0


@dataclass(frozen=True)
class Settings:
    course: Course
    policy: Path
    direction: str
    speed_m_s: float
    payload_kg: float
    trials: int
    seed: int
    blind: bool
    lockstep: bool
    channel: int | None
    """None starts a policy process too, on a free channel."""
    window: bool
    video: Path | None


def run_trials(settings: Settings) -> Iterator[Outcome]:
    description = Network(settings.policy).description
    world = World(settings.course, settings.payload_kg)
    with ExitStack() as stack:
        displays: list[Any] = []
        if settings.video is not None:
            video = Video(settings.video, world, description.depth, description.control_period_s)
            displays.append(stack.enter_context(closing(video)))

        if settings.channel is None:
            channel, claim = claim_free_channel()
            stack.enter_context(claim)
            check_policy = stack.enter_context(_policy_process(settings.policy, channel))
        else:
            channel, check_policy = Channel(settings.channel), lambda: None
            stack.enter_context(channel.claim("sim"))
            command = f"rpl-sim2sim policy --channel {channel.number}{' --lockstep' * settings.lockstep}"
            print(f"Waiting for: {command}", file=sys.stderr, flush=True)

        robot: SimulatedRobot
        if settings.lockstep:
            baton = stack.enter_context(closing(Baton.await_policy(channel, check_policy)))
            robot = LockstepRobot(world, description, channel, settings.blind, baton)
        else:
            robot = RealTimeRobot(world, description, channel, settings.blind)
        stack.enter_context(closing(robot))
        if settings.window:
            # Importing the viewer loads GL, which a run without a window must not need.
            from rpl_sim2sim.sim.viewer import Viewer

            displays.append(stack.enter_context(closing(Viewer(world))))
        pacer = Pacer(description.control_period_s)

        def after_step() -> None:
            for display in displays:
                display.show(robot.depth_m)
            if settings.window and settings.lockstep:
                pacer.wait()

        trial = Trial(robot, settings.direction, settings.speed_m_s, after_step)
        for index in range(settings.trials):
            yield trial.run(np.random.default_rng([settings.seed, index]))


@contextmanager
def _policy_process(policy: Path, channel: Channel) -> Iterator[Callable[[], None]]:
    """Yields a check that it is still alive."""
    options = ["--lockstep", "--quiet", f"--channel={channel.number}", f"--policy={policy}"]
    # In a session of its own it misses the terminal's Ctrl-C, and ends when the sim does.
    process = subprocess.Popen(
        [sys.executable, "-m", "rpl_sim2sim", "policy", *options], stdout=subprocess.DEVNULL, start_new_session=True
    )

    def check() -> None:
        if process.poll() is not None:
            raise LinkError(f"the policy process ended with status {process.returncode}")

    try:
        yield check
    finally:
        try:
            process.wait(POLICY_EXIT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
