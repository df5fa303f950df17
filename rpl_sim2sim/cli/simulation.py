"""The sim process: a simulated robot on its channel, and driving it by hand."""

from __future__ import annotations

import shlex
import subprocess
import sys
from collections import deque
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

from rpl_sim2sim.assets import STUDENT
from rpl_sim2sim.course.sections import Course
from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.errors import LinkError
from rpl_sim2sim.inputs.terminal import Terminal
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.robot import LockstepRobot, RealTimeRobot, SimulatedRobot
from rpl_sim2sim.sim.world import World
from rpl_sim2sim.transport.channel import Channel, claim_free_channel
from rpl_sim2sim.transport.lockstep import Baton
from rpl_sim2sim.transport.timing import Pacer
from rpl_sim2sim.viewers.video import Video

POLICY_EXIT_S = 2.0
BAND_STEP_M = 0.02
BAND_HELP = "9 releases the band, or hangs the robot at the start again; 7 shortens it and 8 lengthens it"


@dataclass(frozen=True)
class Settings:
    course: Course
    policy: Path
    description: PolicyDescription
    direction: str
    conditions: Conditions
    lockstep: bool
    channel: int | None
    """None starts a policy process too, on a free channel and with `policy_options`."""
    policy_options: Sequence[str]
    window: bool
    video: Path | None


class Simulation:
    """The robot on its channel, with whatever shows it. `stack` closes it all."""

    def __init__(self, settings: Settings, stack: ExitStack, say: Callable[[str], None]) -> None:
        description = settings.description
        world = World(settings.course, settings.conditions)
        self.window_keys: deque[str] = deque(maxlen=16)
        self._displays: list[Any] = []
        if settings.video is not None:
            video = Video(settings.video, world, description.depth, description.control_period_s)
            self._displays.append(stack.enter_context(closing(video)))

        if settings.channel is None:
            channel, claim = claim_free_channel()
            stack.enter_context(claim)
            check_policy = stack.enter_context(_policy_process(settings, channel))
        else:
            channel, check_policy = Channel(settings.channel), lambda: None
            stack.enter_context(channel.claim("sim"))
            named = "" if settings.policy == STUDENT else f" --policy {shlex.quote(str(settings.policy))}"
            options = f"--channel {channel.number}{' --lockstep' * settings.lockstep}{named}"
            say(f"on {channel}, for: rpl-sim2sim policy {options}")
        stack.enter_context(channel.claim("depth source"))

        self.robot: SimulatedRobot
        if settings.lockstep:
            baton = stack.enter_context(closing(Baton.await_policy(channel, check_policy)))
            self.robot = LockstepRobot(world, description, channel, baton)
        else:
            self.robot = RealTimeRobot(world, description, channel, say)
        stack.enter_context(closing(self.robot))
        if settings.window:
            # Importing the viewer loads GL, which a run without a window must not need.
            from rpl_sim2sim.viewers.window import Viewer

            self._displays.append(
                stack.enter_context(closing(Viewer(world, description.depth, self.window_keys.append)))
            )
        self._pacer = Pacer(description.control_period_s) if settings.lockstep else None

    def show(self, paced: bool) -> None:
        """With `paced`, lockstep goes no faster than real time."""
        for display in self._displays:
            display.show(self.robot.depth_m)
        if paced and self._pacer:
            self._pacer.wait()


def run_driven(settings: Settings, say: Callable[[str], None]) -> None:
    """Runs until interrupted."""
    with ExitStack() as stack:
        simulation = Simulation(settings, stack, say)
        robot, world = simulation.robot, simulation.robot.world
        # A policy process started from here has the terminal.
        terminal = None if settings.channel is None else stack.enter_context(closing(Terminal()))
        start = (settings.course.middle_x_m(0), 0.0, FACING_RAD[settings.direction], robot.description.joints)
        world.hang(*start)
        say(f"keys in {'the window or here' if terminal else 'the window'}: {BAND_HELP}")
        while True:
            keys = [simulation.window_keys.popleft() for _ in range(len(simulation.window_keys))]
            for key in keys + (terminal.keys() if terminal else []):
                if key == "9" and world.is_hanging:
                    world.release()
                    say("released")
                elif key == "9":
                    world.hang(*start)
                    say("hanging")
                elif key in ("7", "8") and world.is_hanging:
                    say(f"the band holds the pelvis at {world.lift(BAND_STEP_M if key == '7' else -BAND_STEP_M):.3f} m")
            robot.advance(Remote())
            simulation.show(paced=True)


@contextmanager
def _policy_process(settings: Settings, channel: Channel) -> Iterator[Callable[[], None]]:
    """Yields a check that it is still alive. It ends by itself when the sim does."""
    options = ["--lockstep", f"--channel={channel.number}", f"--policy={settings.policy}", *settings.policy_options]
    process = subprocess.Popen(
        [sys.executable, "-m", "rpl_sim2sim", "policy", *options],
        stdout=subprocess.DEVNULL,
        # Unless it needs the terminal, keep it from the terminal's Ctrl-C.
        start_new_session="--unattended" in options,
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
            process.terminate()
            process.wait()
