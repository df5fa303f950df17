from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pytest

from rpl_sim2sim import Conditions, Session
from rpl_sim2sim.policy import DepthFormat
from rpl_sim2sim.robot import Remote
from rpl_sim2sim.viewers.depth_picture import NO_READING_RGB, depth_picture
from rpl_sim2sim.viewers.follower import Follower

pytestmark = pytest.mark.usefixtures("small_videos")


def test_the_demo_records_a_video_without_a_display(cli, flat, tmp_path):
    result = cli("demo", "--course", flat(0.8, 0.4), "--video", "run.mp4")
    assert result.stdout.splitlines()[-1].startswith("Completed 1 of 1")
    reader = imageio_ffmpeg.read_frames(str(tmp_path / "run.mp4"))
    next(reader)
    frames = np.array([np.frombuffer(frame, np.uint8) for frame in reader])
    assert len(frames) > 50 and np.abs(frames[0].astype(int) - frames[-1]).mean() > 2


def test_a_failure_is_filmed(score, short_course, tmp_path):
    result = score("--course", short_course, "--motor-strength", 0.1, "--failure-videos", "videos")
    assert result["failures"][0]["result"] == "fell"
    assert next(imageio_ffmpeg.read_frames(str(tmp_path / "videos" / "forward-seed0-trial1.mp4")))["duration"] > 1


@pytest.mark.parametrize("shape", [(1, 20, 30), (2, 135, 240), (4, 480, 848)])
def test_the_inset_shows_every_camera_whatever_their_size(shape):
    depth_m = np.full(shape, np.nan)
    depth_m[-1] = 1.05
    picture = depth_picture(depth_m, DepthFormat(), largest_size=(368, 128))
    assert picture.shape[0] <= 368 and picture.shape[1] <= 128
    assert picture[round(0.87 * len(picture)), picture.shape[1] // 2].tolist() == [127] * 3
    assert (picture == NO_READING_RGB).all(axis=2).any() == (shape[0] > 1)


def test_blocks_give_the_picture_of_a_ray_per_pixel_and_it_shows_the_box(monkeypatch):
    session = Session(conditions=Conditions(blind=True, carry_m=(0.3, 0.36, 0.25)))
    empty_handed = session.step(Remote())
    carrying = replace(empty_handed, is_carrying=True)
    without, quick = (Follower(session.model, (112, 208)).draw(snapshot) for snapshot in (empty_handed, carrying))
    monkeypatch.setattr("rpl_sim2sim.viewers.follower.BLOCK_PX", 1)
    assert (quick != Follower(session.model, (112, 208)).draw(carrying)).any(axis=2).mean() < 0.003
    assert [(picture[..., 0] / 2 > picture[..., 1]).sum() > 100 for picture in (without, quick)] == [False, True]
