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
from typing import Any

import numpy as np

from rpl_sim2sim import Policy, RobotState
from rpl_sim2sim.assets import COURSES_DIR
from rpl_sim2sim.control import Controller, Mode
from rpl_sim2sim.inputs import Input
from rpl_sim2sim.robot import Button, Remote

SIM2SIM = "rpl_sim2sim"
TRAIN = "rpl_training.cli"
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


def repeated_course(name: str, times: int) -> str:
    """The text of a course file that repeats a shipped course."""
    head, sections, tail = re.split(r"(?<=section = \[)|(?=\]\s*$)", (COURSES_DIR / f"{name}.toml").read_text())
    return head + sections * times + tail


def policy_step_ms(name: str) -> np.ndarray:
    """The duration of each of many whole steps of the controller. Every fifth gets and prepares a depth frame."""
    policy = Policy(name)
    angles_rad = policy.default_pose.target_rad
    state = RobotState(np.array([1.0, 0, 0, 0]), np.zeros(3), angles_rad, np.zeros_like(angles_rad))
    depth_m = np.random.default_rng(0).uniform(0, 2.5, policy.description.depth_shape).astype(np.float32)
    controller = Controller(policy, say=lambda _: None)
    controller.step(state, depth_m, Input())
    while controller.mode is not Mode.RUNNING:
        controller.step(state, depth_m, Input(Remote(Button.START)))
    durations_s = []
    for step in range(5000):
        new_frame_m = None if step % policy.description.depth.period_steps else depth_m
        started_s = time.perf_counter()
        controller.step(state, new_frame_m, Input())
        durations_s.append(time.perf_counter() - started_s)
    return 1e3 * np.array(durations_s)


def measure() -> dict[str, Any]:
    """All the figures, on two cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    step_ms = policy_step_ms("fast")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "long.toml").write_text(repeated_course("gentle", 10))
        (folder / "tiny.toml").write_text(
            'width = 1\nsection = [{kind="flat", length=0.6}, {kind="flat", length=0.01}]'
        )
        wall_time_s(TRAIN, "student", "--run", folder, "--envs", 8, "--iterations", 1)
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        return {
            "cpu": processor[1] if processor else platform.machine(),
            "sim2sim_realtime_factor": realtime_factor("gentle", TRIALS),
            "sim2sim_realtime_factor_two_process": realtime_factor("gentle", TRIALS, "--two-process"),
            "sim2sim_realtime_factor_ten_times_as_long": realtime_factor(folder / "long.toml", trials=1),
            "policy_step_median_ms": np.median(step_ms),
            "policy_step_p99_ms": np.percentile(step_ms, 99),
            "omni_realtime_factor": realtime_factor("gentle", TRIALS, "--policy=omni", "--direction=left"),
            "omni_policy_step_p99_ms": np.percentile(policy_step_ms("omni"), 99),
            "train_help_s": wall_time_s(TRAIN, "--help")[0],
            "sim2sim_help_s": wall_time_s(SIM2SIM, "--help")[0],
            "export_s": wall_time_s(TRAIN, "export", "--run", folder)[0],
            "demo_of_one_stride_s": wall_time_s(SIM2SIM, "demo", "--headless", "--course", folder / "tiny.toml")[0],
        }
