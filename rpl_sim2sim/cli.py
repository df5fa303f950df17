"""The `rpl-sim2sim` command."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Sequence

from rpl_sim2sim.arguments import number, run_command
from rpl_sim2sim.assets import STUDENT
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.transport.channel import CHANNELS, Channel


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rpl-sim2sim", description="Run an RPL policy on a G1 in MuJoCo.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("--policy", type=Path, default=STUDENT, metavar="FILE", help="default: the shipped student")
        return sub

    demo = command("demo", "Start both processes and let the autopilot walk a course.")
    score = command("score", "Count how many trials of a course the policy completes, in lockstep.")
    sim = command("sim", "Run the simulator and its autopilot, for a policy process started separately.")
    policy = command("policy", "Run the policy, for a simulator started separately.")

    for sub, trials in ((demo, 1), (score, 20), (sim, 1)):
        add = sub.add_argument
        add("--course", default="gentle", metavar="NAME_OR_FILE", help="gentle (the default), paper or a TOML file")
        add("--direction", default="forward", choices=("forward", "backward", "left", "right"))
        add("--payload", type=number(float, 0, 20), default=0.0, metavar="KG", help="mass, split between the hands")
        add("--speed", type=number(float, 0.1, 1.0), default=0.7, metavar="M_S", help="default %(default)s")
        add("--trials", type=number(int, 1, 10000), default=trials, metavar="N", help="default %(default)s")
        add("--seed", type=number(int, 0), default=0, metavar="N", help="of the starting poses (default %(default)s)")
        add("--blind", action="store_true", help="feed the policy a constant depth image")
        add("--json", action="store_true", help="print the result as one JSON object")
    for sub in (demo, sim):
        sub.add_argument("--headless", action="store_true", help="open no window, even with a display")
        sub.add_argument("--video", type=Path, metavar="FILE", help="record the run as .mp4 or .gif")
    for sub in (sim, policy):
        sub.add_argument("--lockstep", action="store_true", help="take turns instead of real time; give it to both")
        sub.add_argument("--channel", type=number(int, 0, CHANNELS - 1), default=0, metavar="N", help="default 0")
    policy.add_argument("--quiet", action="store_true", help="do not report changes of mode")
    demo.set_defaults(lockstep=True, channel=None)
    score.set_defaults(lockstep=True, channel=None, headless=True, video=None)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # Both processes clean up on SIGTERM as they do on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # BLAS's threads would spin between the small products here, on cores that the other process needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return run_command(build_parser(), _dispatch, argv)


def _dispatch(options: argparse.Namespace) -> None:
    # Imports wait until they are needed: --help stays quick, and the policy process never loads MuJoCo.
    if options.command == "policy":
        _policy(options)
    else:
        _trials(options)


def _policy(options: argparse.Namespace) -> None:
    from rpl_sim2sim.policy.network import Network
    from rpl_sim2sim.policy.process import run_policy

    def say(message: str) -> None:
        if not options.quiet:
            print(f"policy: {message}", file=sys.stderr, flush=True)

    run_policy(Network(options.policy), Channel(options.channel), options.lockstep, say)


def _trials(options: argparse.Namespace) -> None:
    if options.video and not options.lockstep:
        raise InputError("--video is too slow for real time; add --lockstep")
    from rpl_sim2sim.course.file import load_course
    from rpl_sim2sim.sim.process import Settings, run_trials

    settings = Settings(
        course=load_course(options.course),
        policy=options.policy,
        direction=options.direction,
        speed_m_s=options.speed,
        payload_kg=options.payload,
        trials=options.trials,
        seed=options.seed,
        blind=options.blind,
        lockstep=options.lockstep,
        channel=options.channel,
        window=not options.headless and bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")),
        video=options.video,
    )
    failures = []
    for trial, outcome in enumerate(run_trials(settings), start=1):
        where = f"in section {outcome.section} ({outcome.kind}) at {outcome.x_m:.1f} m, after {outcome.time_s:.1f} s"
        print(f"Trial {trial}: {outcome.result} {where}", file=sys.stderr if options.json else sys.stdout, flush=True)
        if outcome.result != "completed":
            failures.append({"trial": trial, **asdict(outcome)})
    completed = options.trials - len(failures)
    if options.json:
        asked = {name: getattr(options, name) for name in ("course", "direction", "payload", "speed", "seed", "blind")}
        print(json.dumps({**asked, "trials": options.trials, "completed": completed, "failures": failures}))
    else:
        print(
            f"Completed {completed} of {options.trials}: {options.course}, {options.direction}, {options.payload:g} kg"
        )
