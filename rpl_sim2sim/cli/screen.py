"""The window or the browser page in which a simulation is watched, and from which keys come."""

from __future__ import annotations

import os
import sys
import time
import warnings
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Callable, Mapping

from rpl_sim2sim.cli.options import ViewOptions
from rpl_sim2sim.cli.voice import voice
from rpl_sim2sim.control.report import read_report
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.snapshot import Snapshot
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.viewers.browser import Browser
from rpl_sim2sim.viewers.page import Page

POLL_S = 0.05


@dataclass(frozen=True)
class Screen:
    """What a driver needs of the window or the page."""

    keys: Callable[[], list[str]] = list
    """The keys pressed since the last call."""
    has_lost_driver: Callable[[], bool] = bool
    """Whether a page in which keys were pressed has closed since the last call."""


def has_screen(view: ViewOptions) -> bool:
    """Whether there is to be a page or a window. A display that does not answer is reported, and counts as none."""
    if view.web:
        return True
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    # On macOS, MuJoCo's window runs only under an interpreter of its own.
    if view.headless or not display or sys.platform == "darwin":
        return False
    # Importing this loads GL, which a run without a window must not need.
    import glfw

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", glfw.GLFWError)
        if glfw.init():
            return True
    voice("sim")(f"no window, since nothing answers on display {display}; --web needs no display")
    return False


def open_screen(
    simulation: Simulation,
    policy: Policy,
    view: ViewOptions,
    stack: ExitStack,
    keys: Mapping[str, str] | None,
    channel: Channel | None = None,
) -> Screen:
    """Let the page or the window watch, until `stack` is closed. Call it only if `has_screen`.

    `keys` are a driver's, and their purposes. Without them, this waits for the page to be opened, or a short run would
    be over by then. With a `channel`, the policy runs in another process on it, and `policy` is a spare one.
    """
    if view.web:
        page = stack.enter_context(closing(Page(simulation.model, view.port, keys)))
        voice("sim")(f"open {page.url}")
        while not keys and not page.is_watched:
            time.sleep(POLL_S)
        show = Browser(page, simulation.model, policy).show
        screen = Screen(page.keys, page.has_lost_driver)
    else:
        from rpl_sim2sim.viewers.window import Window

        window = stack.enter_context(closing(Window(simulation.model, simulation.description)))
        show = window.show
        screen = Screen(window.keys)
    simulation.watchers.append(show if channel is None else _with_policy_process(show, policy, channel))
    return screen


def _with_policy_process(
    show: Callable[[Snapshot], None], spare: Policy, channel: Channel
) -> Callable[[Snapshot], None]:
    """Adds that process's status to each snapshot, and has the spare policy prepare the depth as that process does."""
    seen_m = None

    def watch(snapshot: Snapshot) -> None:
        nonlocal seen_m
        spare.see(None if snapshot.depth_m is seen_m else snapshot.depth_m)
        seen_m = snapshot.depth_m
        report = read_report(channel)
        show(snapshot if report is None else replace(snapshot, status=report.status))

    return watch
