import json
import subprocess
import sys

import imageio_ffmpeg
import numpy as np
import pytest
from support import SHORT_COURSE, run

SIM2SIM = "rpl_sim2sim"


@pytest.fixture
def course(tmp_path):
    path = tmp_path / "short.toml"
    path.write_text(SHORT_COURSE)
    return path


def score(*arguments):
    result = run(SIM2SIM, "score", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_shipped_student_crosses_a_short_course(course, direction):
    result = score("--course", course, "--direction", direction, "--payload", 2, "--trials", 2)
    assert (result["trials"], result["completed"], result["failures"]) == (2, 2, [])


def test_blind_it_fails_and_the_same_seed_fails_alike(course):
    first, again, other = (score("--course", course, "--blind", "--trials", 1, "--seed", seed) for seed in (3, 3, 4))
    assert first["completed"] == 0 and first == again and first["failures"] != other["failures"]


@pytest.mark.parametrize("direction", ["left", "right"])
def test_sideways_on_flat_ground(tmp_path, direction):
    path = tmp_path / "flat.toml"
    path.write_text('width = 2\nsection = [{kind="flat", length=2}, {kind="flat", length=1}]')
    assert score("--course", path, "--direction", direction, "--speed", 0.4, "--trials", 1)["completed"] == 1


def test_the_demo_records_a_video_without_a_display(tmp_path):
    (tmp_path / "flat.toml").write_text('width = 2\nsection = [{kind="flat", length=0.8}, {kind="flat", length=0.4}]')
    result = run(SIM2SIM, "demo", "--course", tmp_path / "flat.toml", "--video", tmp_path / "run.mp4")
    assert result.stdout.splitlines()[-1].startswith("Completed 1 of 1")
    reader = imageio_ffmpeg.read_frames(str(tmp_path / "run.mp4"))
    next(reader)
    frames = np.array([np.frombuffer(frame, np.uint8) for frame in reader])
    assert len(frames) > 50 and np.abs(frames[0].astype(int) - frames[-1]).mean() > 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("score", "--course", "gentel"), "shipped courses are gentle, paper"),
        (("score", "--policy", "missing.onnx"), "no such policy file"),
        (("score", "--payload", "-1"), "--payload"),
        (("score", "--trials", "0"), "--trials"),
        (("demo", "--video", "run.avi"), ".mp4 or .gif"),
        (("demo", "--video", "missing/run.mp4"), "No such file"),
    ],
)
def test_bad_input_exits_with_2(arguments, cause, tmp_path):
    result = run(SIM2SIM, *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr.splitlines()[-1] and "Traceback" not in result.stderr


def test_sim2sim_needs_nothing_of_training():
    code = "import sys, rpl_sim2sim.sim.process, rpl_sim2sim.policy.process; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "mujoco" in loaded and not loaded & {"torch", "warp", "holosoma", "rpl_training", "scipy"}
