"""Helpers for the tests of both packages."""

import importlib.util
import os
import subprocess
import sys
import time

import numpy as np
import pytest

NEEDS_PYGAME = pytest.mark.skipif(not importlib.util.find_spec("pygame"), reason="the pad extra is not installed")
SHORT_COURSE = """
width = 1.5
section = [
  { kind = "flat", length = 1.6 },
  { kind = "stairs", steps = 2, rise = 0.12, tread = 0.28 },
  { kind = "flat", length = 1.2 },
  { kind = "stones", count = 2, size = 0.3, gap = 0.25 },
  { kind = "flat", length = 1.2 },
]
"""


def start(module, *arguments, **options):
    """A command as a user without a display would run it."""
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        **options,
    )


def run(module, *arguments, **options):
    with start(module, *arguments, **options) as process:
        try:
            stdout, stderr = process.communicate(timeout=600)
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def read_until(stream, text):
    seen = []
    for line in stream:
        seen.append(line)
        if text in line:
            return line
    raise AssertionError(f"the output ended without {text!r}:\n{''.join(seen)}")


def quat_wxyz(rotation):
    return np.roll(rotation.as_quat(), 1, axis=-1)


def flat_course(*lengths_m):
    """The text of a course of flat sections."""
    sections = ", ".join(f'{{kind="flat", length={length_m}}}' for length_m in lengths_m)
    return f"width = 2\nsection = [{sections}]"


def next_frame(frames):
    """Waits for a frame of a `DepthFrames`."""
    deadline_s = time.monotonic() + 30
    while (frame := frames.read_new()) is None:
        assert time.monotonic() < deadline_s
    return frame
