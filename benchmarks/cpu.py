"""What needs no GPU: sim2sim's speed, the policy's step, and what users wait for. Run it on two idle cores."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

import imageio_ffmpeg
import numpy as np
import trimesh

from rpl_sim2sim import Command, Policy, RobotState, Session
from rpl_sim2sim.assets import COURSES_DIR
from rpl_sim2sim.control import Controller, Mode
from rpl_sim2sim.course import load_course
from rpl_sim2sim.course.boxes import rotation
from rpl_sim2sim.inputs import Input
from rpl_sim2sim.robot import Button, Remote

SIM2SIM = "rpl_sim2sim"
TRAIN = "rpl_training.cli"
WALKING = Command(velocity=(0.5, 0.0, 0.0))
WALK_STEPS = 250
MESH_TRIANGLES = 500_000
REPLAYS = 20
TRIALS = 6
"""An even number, so that two jobs share them equally."""


def wall_time_s(module: str, *arguments: Any) -> tuple[float, str]:
    """How long a command takes, and what it prints."""
    started_s = time.monotonic()
    output = subprocess.check_output([sys.executable, "-m", module, *map(str, arguments)], text=True)
    return time.monotonic() - started_s, output


def realtime_factor(course: str | Path, trials: int, *options: str) -> float:
    """Walking time over the whole command's time, so starting up and standing up count against it."""
    duration_s, output = wall_time_s(SIM2SIM, "score", "--course", course, "--trials", trials, *options)
    return sum(map(float, re.findall(r"after ([\d.]+) s", output))) / duration_s


def on_one_core(course: str | Path, trials: int, *options: str) -> float:
    """The `realtime_factor` of a command that may use only one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:1])
    try:
        return realtime_factor(course, trials, *options)
    finally:
        os.sched_setaffinity(0, cores)


def video_cpu_s_per_s(path: Path) -> float:
    """The CPU time of `demo --video`, with its encoder's, for each second of the film."""
    before_s = sum(os.times()[2:4])
    wall_time_s(SIM2SIM, "demo", "--headless", "--video", path)
    return float((sum(os.times()[2:4]) - before_s) / imageio_ffmpeg.count_frames_and_secs(path)[1])


def write_mesh(name: str, path: Path) -> str:
    """Write a shipped straight course as a mesh of MESH_TRIANGLES or a few more, and return its route."""
    course = load_course(name)
    boxes = course.boxes(min(course.boundaries_z_m) - 1.5)
    poses = [np.block([[rotation(box), np.c_[list(box.centre_m)]], [np.eye(4)[3]]]) for box in boxes]
    mesh = trimesh.util.concatenate(
        [trimesh.creation.box(2 * np.array(b.half_size_m), p) for b, p in zip(boxes, poses)]
    )
    while len(mesh.faces) < MESH_TRIANGLES:
        largest = np.argsort(-mesh.area_faces)[: min(len(mesh.faces) // 4, (MESH_TRIANGLES - len(mesh.faces)) // 3 + 1)]
        mesh = mesh.subdivide(largest)
    mesh.export(path)
    return f"{course.start_m},0 {course.goal_m},0"


def repeated_course(name: str, times: int) -> str:
    """The text of a course file that repeats a shipped course."""
    head, sections, tail = re.split(r"(?<=section = \[)|(?=\]\s*$)", (COURSES_DIR / f"{name}.toml").read_text())
    return head + sections * times + tail


def step_times_ms(name: str) -> dict[str, float]:
    """How long a step of the `Policy` and of the whole controller takes, on the readings of a walk that is replayed."""
    with Session(name, "gentle") as session:
        session.reset()
        walk = [session.step(WALKING) for _ in range(WALK_STEPS)]
    policy = Policy(name)
    period = policy.description.depth.period_steps
    readings = [(seen.state, None if step % period else seen.depth_m) for step, seen in enumerate(walk)]

    def durations_ms(step: Callable[[RobotState, Any], object]) -> np.ndarray:
        durations_s = []
        for state, depth_m in readings * REPLAYS:
            started_s = time.perf_counter()
            step(state, depth_m)
            durations_s.append(time.perf_counter() - started_s)
        return 1e3 * np.array(durations_s)

    policy_ms = durations_ms(lambda state, depth_m: policy.step(state, depth_m, WALKING))
    controller = Controller(policy, say=lambda _: None)
    for step, (state, depth_m) in enumerate(readings):
        controller.step(state, depth_m, Input(Remote(Button.START if step == period else Button.NONE)))
    controller_ms = durations_ms(lambda state, depth_m: controller.step(state, depth_m, Input(command=WALKING)))
    if controller.mode is not Mode.RUNNING:
        raise RuntimeError(f"the controller was {controller.mode.value}, so its time says nothing")
    prefix = "" if name == "fast" else f"{name}_"
    return {
        f"{prefix}policy_step_median_ms": float(np.median(policy_ms)),
        f"{prefix}policy_step_p99_ms": float(np.percentile(policy_ms, 99)),
        f"{prefix}controller_step_p99_ms": float(np.percentile(controller_ms, 99)),
    }


def measure() -> dict[str, Any]:
    """All the figures, on two cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "long.toml").write_text(repeated_course("gentle", 10))
        (folder / "tiny.toml").write_text(
            'width = 1\nsection = [{kind="flat", length=0.6}, {kind="flat", length=0.01}]'
        )
        wall_time_s(TRAIN, "student", "--run", folder, "--envs", 8, "--iterations", 1)
        route = write_mesh("gentle", folder / "gentle.stl")
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        return {
            "cpu": processor[1] if processor else platform.machine(),
            "sim2sim_realtime_factor": realtime_factor("gentle", TRIALS),
            "score_realtime_factor_per_core": on_one_core("gentle", TRIALS),
            "score_realtime_factor_per_core_on_a_mesh": on_one_core(folder / "gentle.stl", TRIALS, "--route", route),
            "score_realtime_factor_per_core_in_a_building": on_one_core("building", TRIALS),
            "video_cpu_s_per_s": video_cpu_s_per_s(folder / "demo.mp4"),
            "sim2sim_realtime_factor_two_process": realtime_factor("gentle", TRIALS, "--two-process"),
            "sim2sim_realtime_factor_ten_times_as_long": realtime_factor(folder / "long.toml", trials=1),
            **{key: value for policy in ("fast", "head", "omni") for key, value in step_times_ms(policy).items()},
            "omni_realtime_factor": realtime_factor("gentle", TRIALS, "--policy=omni", "--direction=left"),
            "train_help_s": wall_time_s(TRAIN, "--help")[0],
            "sim2sim_help_s": wall_time_s(SIM2SIM, "--help")[0],
            "export_s": wall_time_s(TRAIN, "export", "--run", folder)[0],
            "demo_of_one_stride_s": wall_time_s(SIM2SIM, "demo", "--headless", "--course", folder / "tiny.toml")[0],
        }
