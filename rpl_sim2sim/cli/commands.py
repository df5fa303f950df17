"""The `rpl-sim2sim` command. Imports wait until a command needs them, so that --help and the policy start quickly."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
from dataclasses import asdict, fields
from pathlib import Path
from typing import Callable, Sequence

from rpl_sim2sim.arguments import number, run_command
from rpl_sim2sim.assets import policy_path
from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.sim.conditions import NOMINAL, Conditions
from rpl_sim2sim.transport.channel import CHANNELS, LOOPBACK, Channel

CONDITION_OPTIONS = {
    "--payload": ("payload_kg", 0, 20, "KG", "mass, split between the hands"),
    "--friction": ("friction", 0.05, 2, "MU", "of the course"),
    "--action-delay": ("action_delay_s", 0, 0.1, "S", "until a command reaches the motors"),
    "--motor-strength": ("motor_strength", 0.1, 2, "SHARE", "scales torques and their limits"),
    "--camera-error": ("camera_error_deg", -20, 20, "DEG", "pitches the cameras further down"),
    "--push": ("push_m_s", 0, 3, "M_S", "a shove in a random direction, every 3 s of a trial"),
}
TRIAL_OPTIONS = {
    "--push": "push_m_s",
    **{f"--{name}": name for name in ("speed", "stop", "trials", "seed", "gait", "json")},
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rpl-sim2sim", description="Run an RPL policy on a G1, in MuJoCo or for real."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, action: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(action=action, default_of=sub.get_default)
        return sub

    demo = command("demo", _simulate, "Start both processes and let the autopilot walk a course, or drive yourself.")
    score = command("score", _simulate, "Count how many trials of a course the policy completes, in lockstep.")
    sim = command("sim", _simulate, "Run the simulator, for a policy process started separately.")
    policy = command("policy", _policy, "Run the policy, for a simulator or a robot.")
    cameras = command("cameras", _cameras, "Publish real cameras' depth for the policy.")
    check = command("check", _check, "Verify link, rates, robot variant and cameras, without moving anything.")
    course = command("course", _course, "Draw a course to a PNG.")
    plot = command("plot", _plot, "Draw a recording to a PNG.")

    for sub in (demo, score, sim, policy, cameras, check):
        summary = "fast (the default), omni (four cameras, any direction) or an ONNX file"
        sub.add_argument("--policy", type=policy_path, default="fast", metavar="NAME_OR_FILE", help=summary)
    for sub, trials in ((demo, 1), (score, 20), (sim, 1)):
        add = sub.add_argument
        add("--course", default="gentle", metavar="NAME_OR_FILE", help="gentle (the default), paper or a TOML file")
        add("--direction", default="forward", choices=("forward", "backward", "left", "right"))
        for flag, (field, low, high, unit, summary) in CONDITION_OPTIONS.items():
            default = getattr(NOMINAL, field)
            add(
                flag,
                dest=field,
                type=number(float, low, high),
                default=default,
                metavar=unit,
                help=f"{summary} (default {default:g})",
            )
        add("--speed", type=number(float, 0.1, 1.0), default=0.7, metavar="M_S", help="the autopilot's (default 0.7)")
        add(
            "--stop", type=number(float, 0.5, 60), default=0.0, metavar="S", help="stand this long halfway along stairs"
        )
        add("--trials", type=number(int, 1, 10000), default=trials, metavar="N", help="default %(default)s")
        add("--seed", type=number(int, 0), default=0, metavar="N", help="of the starting poses (default 0)")
        add("--blind", action="store_true", help="feed the policy a constant depth image")
        add("--gait", action="store_true", help="also measure clearance, foot force and time at limits")
        add("--json", action="store_true", help="print the result as one JSON object")
    demo.add_argument("--drive", action="store_true", help="drive with a pad or the keyboard instead")
    sim.add_argument("--autopilot", dest="drive", action="store_false", help="run trials instead of being driven")
    for sub in (demo, sim):
        sub.add_argument("--headless", action="store_true", help="open no window, even with a display")
        sub.add_argument("--video", type=Path, metavar="FILE", help="film the run as .mp4 or .gif")
    for sub in (sim, policy):
        sub.add_argument("--lockstep", action="store_true", help="take turns instead of real time; give it to both")
    for sub in (sim, policy, cameras, check):
        place = sub.add_mutually_exclusive_group()
        place.add_argument("--channel", type=number(int, 0, CHANNELS - 1), default=0, metavar="N", help="default 0")
        if sub is not sim:
            place.add_argument("--interface", default=LOOPBACK, help="a REAL robot's network interface, such as eth0")
    for sub in (demo, policy):
        sub.add_argument("--record", type=Path, metavar="FILE", help="save state, commands and depth, for `plot`")
    for sub in (demo, score, policy):
        summary = "added to the trained delay, in whole frames; negative makes up for a slow camera"
        sub.add_argument("--depth-delay", type=number(float, -1, 1), default=0.0, metavar="S", help=summary)
    score.add_argument("--failure-videos", type=Path, metavar="FOLDER", help="film the last 4 s of each failed trial")
    policy.add_argument("--transport", default="far", choices=("far", "sdk2py"), help="the DDS binding (default far)")
    policy.add_argument("--unattended", action="store_true", help="obey only the remote on DDS, and print nothing")
    cameras.add_argument("sources", nargs="+", metavar="CAMERA=KIND:WHICH", help="such as front=zed:12345678")
    course.add_argument("file", metavar="NAME_OR_FILE")
    plot.add_argument("file")
    for sub in (course, plot):
        sub.add_argument("--output", type=Path, metavar="PNG", help="default: its name with .png, in this folder")
    demo.set_defaults(lockstep=True, channel=None, failure_videos=None)
    sim.set_defaults(record=None, failure_videos=None, depth_delay=0.0)
    score.set_defaults(lockstep=True, channel=None, headless=True, video=None, drive=False, record=None)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # All end a process cleanly. A script's background job would otherwise ignore Ctrl-C.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        under_nohup = stop == signal.SIGHUP and signal.getsignal(stop) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(stop, signal.default_int_handler)
    # BLAS's threads would spin between the small products here, on cores that the other process needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return run_command(build_parser(), lambda options: options.action(options), argv)


def _voice(name: str) -> Callable[[str], None]:
    return lambda message: print(f"{name}: {message}", file=sys.stderr, flush=True)


def _policy(options: argparse.Namespace) -> None:
    from rpl_sim2sim.control.process import Settings, run_policy
    from rpl_sim2sim.policy.network import Network

    if (options.lockstep or options.unattended) and options.interface != LOOPBACK:
        raise InputError("--lockstep and --unattended are for the simulator, and cannot go with --interface")
    channel = Channel(options.channel, options.interface)
    settings = Settings(channel, options.transport, options.lockstep, options.unattended, options.record)
    network = Network(options.policy)
    network.description = network.description.with_depth_delay(options.depth_delay)
    run_policy(network, settings, (lambda _: None) if options.unattended else _voice("policy"))


def _simulate(options: argparse.Namespace) -> None:
    from rpl_sim2sim.cli.scoring import Plan, score
    from rpl_sim2sim.cli.simulation import Settings, run_driven
    from rpl_sim2sim.control.recorder import refuse_existing
    from rpl_sim2sim.course.file import load_course
    from rpl_sim2sim.policy.network import Network

    window = not options.headless and bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    if options.video and not options.lockstep:
        raise InputError("--video is too slow for real time; add --lockstep")
    if options.command == "demo" and options.drive and not window:
        raise InputError("--drive needs the window, and so a display")
    for flag, field in TRIAL_OPTIONS.items():
        if options.drive and getattr(options, field) != options.default_of(field):
            raise InputError(f"{flag} is for the autopilot's trials, and would do nothing while you drive")
    conditions = Conditions(**{field.name: getattr(options, field.name) for field in fields(Conditions)})
    policy_options = [f"--depth-delay={options.depth_delay}", *([] if options.drive else ["--unattended"])]
    description = Network(options.policy).description.with_depth_delay(options.depth_delay)
    if options.record:
        refuse_existing(options.record)
        policy_options.append(f"--record={options.record}")
    settings = Settings(
        course=load_course(options.course),
        policy=options.policy,
        description=description,
        direction=options.direction,
        conditions=conditions,
        lockstep=options.lockstep,
        channel=options.channel,
        policy_options=policy_options,
        window=window,
        video=options.video,
    )
    if options.drive:
        run_driven(settings, _voice("sim"))
        return

    def report(line: str) -> None:
        print(line, file=sys.stderr if options.json else sys.stdout, flush=True)

    plan = Plan(options.speed, options.stop, options.trials, options.seed, options.gait, options.failure_videos)
    result = score(settings, plan, _voice("sim"), report)
    if options.json:
        asked = {
            name: getattr(options, name) for name in ("course", "direction", "speed", "stop", "seed", "depth_delay")
        }
        print(json.dumps({**result, **asked, **asdict(conditions)}))
        return
    for name, value in result.get("gait", {}).items():
        print(f"{name}: {value}")
    task = f"{options.course}, {options.direction}, {options.payload_kg:g} kg"
    print(f"Completed {result['completed']} of {options.trials}: {task}")


def _cameras(options: argparse.Namespace) -> None:
    from rpl_sim2sim.hardware.publisher import publish_depth
    from rpl_sim2sim.policy.network import Network

    channel = Channel(options.channel, options.interface)
    publish_depth(options.sources, Network(options.policy).description, channel, _voice("cameras"))


def _check(options: argparse.Namespace) -> None:
    from rpl_sim2sim.hardware.check import check_robot
    from rpl_sim2sim.policy.network import Network

    findings = check_robot(Network(options.policy).description, Channel(options.channel, options.interface))
    for finding in findings:
        print(f"{'ok  ' if finding.ok else 'FAIL'} {finding.text}")
    if not all(finding.ok for finding in findings):
        raise LinkError("the robot is not ready")


def _course(options: argparse.Namespace) -> None:
    from rpl_sim2sim.course.file import load_course

    course, output = load_course(options.file), _picture_path(options)
    from rpl_sim2sim.viewers.plots import draw_course

    draw_course(course, output)
    rise_m = course.boundaries_z_m[-1]
    print(
        f"{output}: {len(course.sections)} sections, {course.boundaries_x_m[-1]:.2f} m long, ending {rise_m:+.2f} m up"
    )


def _plot(options: argparse.Namespace) -> None:
    from rpl_sim2sim.viewers.plots import draw_recording

    output = _picture_path(options)
    draw_recording(Path(options.file), output)
    print(output)


def _picture_path(options: argparse.Namespace) -> Path:
    output: Path = options.output or Path(f"{Path(options.file).stem}.png")
    if output.suffix.lower() != ".png" or output.resolve() == Path(options.file).resolve():
        raise InputError(f"{output}: the picture needs a name of its own that ends in .png")
    return output
