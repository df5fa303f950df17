"""The commands that run MuJoCo: each puts a simulation, its viewers, and the autopilot or a driver together."""

from __future__ import annotations

import shlex
from contextlib import ExitStack, closing, nullcontext
from functools import partial

from rpl_sim2sim.cli.driving import KEYS, drive_session, hold_for_driving
from rpl_sim2sim.cli.options import Demo, LinkOptions, Score, Sim, ViewOptions
from rpl_sim2sim.cli.screen import Screen, has_screen, open_screen
from rpl_sim2sim.cli.trials import Trials
from rpl_sim2sim.cli.voice import voice
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.errors import InputError, require_within
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.sim.conditions import Conditions
from rpl_sim2sim.sim.feed import require_fitting_cameras
from rpl_sim2sim.sim.linked import LockstepSimulation, RealTimeSimulation
from rpl_sim2sim.sim.session import Session
from rpl_sim2sim.sim.simulation import Simulation
from rpl_sim2sim.sim.two_process import open_two_process
from rpl_sim2sim.sim.workers import usable_cores
from rpl_sim2sim.transport.timing import Pacer
from rpl_sim2sim.viewers.video import Video, film_failure, require_ffmpeg, require_video_path


def run_score(options: Score) -> None:
    """Run trials on several cores, with nothing to watch."""
    jobs = usable_cores() if options.jobs is None else options.jobs
    require_within("--jobs", jobs, 1)
    if options.two_process and options.trial.fault is not None:
        raise InputError("--fault cannot go with --two-process")
    conditions = options.world.conditions(options.trial.push, options.depth_delay)
    course = load_course(options.world.course, options.world.route)
    policy = Policy(options.policy, options.depth_delay)
    require_fitting_cameras(policy.description, conditions)
    trials = Trials(options.world, options.trial, policy, course)
    on_failure = None
    if options.failure_videos is not None:
        require_ffmpeg()
        options.failure_videos.mkdir(parents=True, exist_ok=True)
        on_failure = partial(film_failure, options.failure_videos, trials.plan)
    opener = open_two_process if options.two_process else _open_session
    open_simulation = partial(opener, options.policy, course, conditions, options.depth_delay)
    trials.run(open_simulation, conditions, jobs, on_failure)


def _open_session(policy: str, course: Course, conditions: Conditions, depth_delay_s: float) -> Session:
    return Session(Policy(policy, depth_delay_s), course, conditions)


def run_demo(options: Demo) -> None:
    """Run a session in this process, for the autopilot or a driver."""
    is_watched = has_screen(options.view)
    if options.drive:
        options.trial.refuse_any()
        if not is_watched:
            raise InputError("--drive needs the window, and so a display, or --web")
    elif options.channel is not None:
        raise InputError("--channel is for teleoperation, which needs --drive")
    channel = options.teleoperation_channel()
    conditions = options.world.conditions(options.trial.push, options.depth_delay)
    course = load_course(options.world.course, options.world.route)
    policy = Policy(options.policy, options.depth_delay)
    require_fitting_cameras(policy.description, conditions)
    trials = None if options.drive else Trials(options.world, options.trial, policy, course)
    if options.view.video is not None:
        require_video_path(options.view.video)

    with ExitStack() as stack:
        say = voice("policy") if options.drive else lambda _: None
        session = stack.enter_context(Session(policy, course, conditions, options.record, say))
        _attach_video(session, options.view, trials, stack)
        if is_watched:
            screen = open_screen(session, policy, options.view, stack, KEYS if options.drive else None)
            _keep_to_real_time(session)
        if trials is not None:
            trials.tell_cautions(session)
            trials.run(lambda: nullcontext(session), conditions)
        else:
            drive_session(session, options.world.direction, screen, channel)


def run_sim(options: Sim) -> None:
    """Be the robot on a channel, for a policy process that is started separately."""
    if options.trial.fault is not None:
        raise InputError("--fault is for score and demo")
    if not options.autopilot:
        options.trial.refuse_any()
    if options.view.video is not None:
        if not options.lockstep:
            raise InputError("--video is too slow for real time; add --lockstep")
        require_video_path(options.view.video)
    channel = LinkOptions(options.channel).open()
    conditions = options.world.conditions(options.trial.push)
    course = load_course(options.world.course, options.world.route)
    policy = Policy(options.policy)
    require_fitting_cameras(policy.description, conditions)
    trials = Trials(options.world, options.trial, policy, course) if options.autopilot else None

    with ExitStack() as stack:
        stack.enter_context(channel.claim("sim"))
        say = voice("sim")
        say(f"on {channel}, for: {_policy_command(options)}")
        simulation: Simulation
        setting = (policy.description, course, conditions, channel)
        if options.lockstep:
            simulation = stack.enter_context(LockstepSimulation(*setting, options.transport))
            simulation.await_policy()
        else:
            simulation = stack.enter_context(RealTimeSimulation(*setting, say, options.transport))
        _attach_video(simulation, options.view, trials, stack)
        screen = None
        if has_screen(options.view):
            screen = open_screen(simulation, policy, options.view, stack, None if trials else KEYS, channel)
        if options.lockstep and (screen is not None or trials is None):
            _keep_to_real_time(simulation)
        if trials is not None:
            trials.run(lambda: nullcontext(simulation), conditions)
        else:
            hold_for_driving(simulation, options.world.direction, screen or Screen(), channel)


def _policy_command(options: Sim) -> str:
    """The command line of a policy process that fits this sim."""
    words = ["rpl-sim2sim", "policy", "--channel", str(options.channel)]
    if options.transport == "memory":
        words += ["--transport", options.transport]
    if options.lockstep:
        words.append("--lockstep")
    if options.policy != Sim.policy:
        words += ["--policy", options.policy]
    return shlex.join(words)


def _attach_video(simulation: Simulation, view: ViewOptions, trials: Trials | None, stack: ExitStack) -> None:
    """Let a video watch, if one is wanted. `stack` closes it."""
    if view.video is None:
        return
    video = stack.enter_context(closing(Video(view.video, simulation.model, simulation.description)))
    simulation.watchers.append(video.show)
    if trials is not None:
        # Like the encoder, the bar's library is needed only for a video.
        from rpl_sim2sim.viewers.progress import ProgressBar

        bar = stack.enter_context(closing(ProgressBar(simulation.course)))
        simulation.watchers.append(bar.show)
        trials.make_room = bar.clear


def _keep_to_real_time(simulation: Simulation) -> None:
    pacer = Pacer(simulation.description.control_period_s)
    simulation.watchers.append(lambda _: pacer.wait())
