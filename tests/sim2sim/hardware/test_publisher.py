from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from support import next_frame, read_until, start

from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.hardware.crop import Crop
from rpl_sim2sim.hardware.sources import Intrinsics
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.sim.cameras import RayCameras
from rpl_sim2sim.sim.world import World
from rpl_sim2sim.transport.frames import DepthFrames

POLICY = Path(__file__).parents[1] / "released" / "policy.onnx"
DESCRIPTION = Network(POLICY).description
FORMAT, SHAPE = DESCRIPTION.depth, DESCRIPTION.depth_shape


def test_a_wider_cameras_frames_are_published_as_the_trained_camera_sees_them(channel, tmp_path):
    world = World(load_course("gentle"))
    world.hang(1.7, 0.1, 0.3, DESCRIPTION.joints)
    wide = type(FORMAT)(camera_size=(720, 1280), horizontal_fov_deg=110.0)
    trained_m, wide_m = (
        RayCameras(world.model, DESCRIPTION.cameras, f).render(world.data.qpos) for f in (FORMAT, wide)
    )
    # Off centre, as real lenses are.
    intrinsics = (wide.focal_length_px(), wide.focal_length_px(), 639.5 - 20, 359.5 - 10)
    for name, image_m in zip(("front", "back"), wide_m):
        np.savez(tmp_path / f"{name}.npz", depth_m=image_m[None, 10:, 20:], intrinsics=intrinsics)
    sources = ("--policy", POLICY, "back=file:back.npz", "front=file:front.npz")
    with start("rpl_sim2sim", "cameras", "--channel", channel.number, *sources, cwd=tmp_path) as publisher:
        try:
            read_until(publisher.stderr, "publishing")
            with closing(DepthFrames(channel, SHAPE)) as frames:
                published_m = next_frame(frames)
        finally:
            publisher.terminate()
    assert np.abs(FORMAT.prepare(published_m) - FORMAT.prepare(trained_m)).mean() < 0.001
    assert np.mean(np.abs(published_m.clip(max=2) - trained_m.clip(max=2)) < 0.01) > 0.99


def test_a_camera_that_sees_too_little_is_refused():
    with pytest.raises(InputError, match="sees 87 x 56 degrees, and the policy was trained with 101 x 69"):
        Crop("front", Intrinsics(480, 848, 447.0, 447.0, 423.5, 239.5), FORMAT)


@pytest.mark.parametrize(
    ("lens", "cause"),
    [({"fx": -400.0}, "impossible"), ({"cy": np.nan}, "impossible"), ({"cx": 340.0}, "optical centre")],
)
def test_a_wrong_calibration_is_refused(lens, cause):
    with pytest.raises(InputError, match=cause):
        Crop("front", Intrinsics(720, 1280, 400.0, 400.0, 639.5, 359.5)._replace(**lens), FORMAT)


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (["front=file:a.npz"], "front, back"),
        (["front=file:none.npz", "back=file:a.npz"], "none.npz"),
        (["front=kinect:1", "back=kinect:2"], "is not CAMERA=zed:SERIAL"),
        (["front=file:a.npz", "back=file:a.npz"], "floating-point metres"),
    ],
)
def test_bad_sources_exit_with_2(cli, channel, tmp_path, sources, cause):
    np.savez(tmp_path / "a.npz", depth_m=np.ones((1, 9, 16), np.uint16), intrinsics=(5, 5, 8, 4))
    result = cli("cameras", "--policy", POLICY, "--channel", channel.number, *sources)
    assert result.returncode == 2 and cause in result.stderr
