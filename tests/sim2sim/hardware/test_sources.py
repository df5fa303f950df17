"""The cameras' SDKs are stand-ins, written from their makers' sources."""

import os
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from support import next_frame, read_until, start

from rpl_sim2sim.policy import Camera
from rpl_sim2sim.transport.frames import DepthFrames

STAND_INS = Path(__file__).with_name("stand_ins")
HEAD = Camera("head", "torso_link", (0.06, 0.02, 0.43), 0.0, 49.0, horizontal_fov_deg=87.0)


@pytest.fixture
def cameras(channel, tmp_path, monkeypatch):
    """Runs `cameras`, and gives its process and its frames."""
    monkeypatch.setenv("PYTHONPATH", str(STAND_INS), prepend=os.pathsep)

    @contextmanager
    def run(policy, *sources):
        arguments = ("cameras", "--policy", policy, "--channel", channel.number, *sources)
        with start("rpl_sim2sim", *arguments, cwd=tmp_path) as process:
            try:
                read_until(process.stderr, "publishing")
                with closing(DepthFrames(channel, (len(sources), 54, 96))) as frames:
                    yield process, frames
            finally:
                process.terminate()
            assert "Traceback" not in process.stderr.read()

    return run


def test_a_realsense_feeds_a_head_camera_and_says_how_old_its_images_are(cameras, recurrent_policy):
    with cameras(recurrent_policy(cameras=(HEAD,)), "head=realsense:1") as (_, frames):
        (image_m,) = next_frame(frames)
    assert np.isposinf(image_m[:27]).all() and image_m[28:] == pytest.approx(1.25)
    assert 0.049 < frames.ages_s[0] < 30


def test_a_realsense_is_refused_for_a_wider_camera(channel, recurrent_policy, monkeypatch, tmp_path):
    # The command forks, which the tests' own process has too many threads for.
    monkeypatch.setenv("PYTHONPATH", str(STAND_INS), prepend=os.pathsep)
    arguments = ("--policy", recurrent_policy(), "--channel", channel.number, "front=realsense:1", "back=realsense:2")
    with start("rpl_sim2sim", "cameras", *arguments, cwd=tmp_path) as process:
        assert process.wait(60) == 2 and "camera 'front' sees 90 x 59 degrees" in process.stderr.read()


def test_warnings_are_survived_and_a_lost_camera_returns_while_the_other_goes_on(cameras, recurrent_policy, tmp_path):
    def await_depths_m(*wanted_m):
        while (depths_m := tuple(next_frame(frames)[:, 0, 0])) != wanted_m:
            assert 9 not in depths_m

    with cameras(recurrent_policy(), "front=zed:1", "back=zed:2") as (process, frames):
        await_depths_m(1, 2)
        (tmp_path / "unplugged-2").touch()
        read_until(process.stderr, "camera back is lost")
        while not (tmp_path / "opening").exists():
            await_depths_m(1, 0)
        for _ in range(5):
            await_depths_m(1, 0)
        (tmp_path / "unplugged-2").unlink()
        read_until(process.stderr, "camera back is back")
        await_depths_m(1, 2)
    assert (tmp_path / "closed-1").exists()
