"""Runs each command. Imports wait until a command needs them, so that help and the policy start quickly."""

from __future__ import annotations

import os
import signal
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Callable, Sequence

from rpl_sim2sim.cli.options import Cameras, Check, Demo, DrawCourse, Plot, RunPolicy, Score, Sim, WithOwnCode
from rpl_sim2sim.cli.parsing import PROGRAM, parse
from rpl_sim2sim.cli.voice import voice
from rpl_sim2sim.errors import InputError, LinkError, exit_status, require_python_3_11
from rpl_sim2sim.transport.channel import LOOPBACK
from rpl_sim2sim.user_code import import_file


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, or the process's own, and return the exit status."""
    # BLAS's threads would spin between the small products here, on cores that other processes need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    def run() -> None:
        options = parse(argv)
        if isinstance(options, (Demo, Score, Sim, DrawCourse)):
            require_python_3_11("simulating or drawing a course")
        if isinstance(options, WithOwnCode) and options.import_file is not None:
            import_file(options.import_file)
        _ACTIONS[type(options)](options)

    with _signals_as_ctrl_c():
        return exit_status(PROGRAM, run)


def _signals_as_ctrl_c() -> ExitStack:
    """All of these are to end a command cleanly. A script's background job would otherwise ignore even Ctrl-C."""
    stack = ExitStack()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        under_nohup = stop == signal.SIGHUP and signal.getsignal(stop) == signal.SIG_IGN
        if not under_nohup:
            stack.callback(signal.signal, stop, signal.signal(stop, signal.default_int_handler))
    return stack


def _demo(options: Demo) -> None:
    from rpl_sim2sim.cli.simulating import run_demo

    run_demo(options)


def _score(options: Score) -> None:
    from rpl_sim2sim.cli.simulating import run_score

    run_score(options)


def _sim(options: Sim) -> None:
    from rpl_sim2sim.cli.simulating import run_sim

    run_sim(options)


def _policy(options: RunPolicy) -> None:
    from rpl_sim2sim.control.process import ProcessSettings, run_policy
    from rpl_sim2sim.policy.runner import Policy

    if (options.lockstep or options.unattended) and options.link.interface != LOOPBACK:
        raise InputError("--lockstep and --unattended are for the simulator, and cannot go with --interface")
    if options.lockstep and options.dry_run:
        raise InputError("--dry-run cannot go with --lockstep, in which the simulator waits for commands")
    settings = ProcessSettings(
        channel=options.link.open(),
        transport=options.transport,
        lockstep=options.lockstep,
        unattended=options.unattended,
        record=options.record,
        dry_run=options.dry_run,
    )
    say = (lambda _: None) if options.unattended else voice("policy")
    run_policy(Policy(options.policy, options.depth_delay), settings, say)


def _cameras(options: Cameras) -> None:
    from rpl_sim2sim.hardware.publisher import publish_depth
    from rpl_sim2sim.policy.runner import Policy

    publish_depth(options.sources, Policy(options.policy).description, options.link.open(), voice("cameras"))


def _check(options: Check) -> None:
    from rpl_sim2sim.control.preflight import Verdict
    from rpl_sim2sim.hardware.check import check_robot
    from rpl_sim2sim.policy.runner import Policy

    findings = check_robot(Policy(options.policy, options.depth_delay), options.link.open(), options.transport)
    for finding in findings:
        print(f"{finding.verdict.value:4} {finding.text}")
    if any(finding.verdict is Verdict.FAIL for finding in findings):
        raise LinkError("the robot is not ready")


def _course(options: DrawCourse) -> None:
    from rpl_sim2sim.course.file import load_course

    course = load_course(options.file, options.route)
    output = options.picture_path()
    from rpl_sim2sim.viewers.course_picture import draw_course

    draw_course(course, output)
    length_m = course.route.length_m
    rise_m = round(course.height_at_m(length_m) - course.height_at_m(0.0), 2) + 0.0
    print(f"{output}: {len(course.sections)} sections, {length_m:.2f} m long, ending {rise_m:+.2f} m up")


def _plot(options: Plot) -> None:
    if options.web:
        return _replay(options)
    from rpl_sim2sim.viewers.plots import draw_recording

    output = options.picture_path()
    draw_recording(Path(options.file), output)
    print(output)


def _replay(options: Plot) -> None:
    if options.output is not None:
        raise InputError("--output cannot go with --web, which writes no picture")
    require_python_3_11("--web")
    from rpl_sim2sim.viewers.replay import Replay

    Replay(Path(options.file), options.port).play(voice("plot"))


_ACTIONS: dict[type, Callable[[Any], None]] = {
    Demo: _demo,
    Score: _score,
    Sim: _sim,
    RunPolicy: _policy,
    Cameras: _cameras,
    Check: _check,
    DrawCourse: _course,
    Plot: _plot,
}
