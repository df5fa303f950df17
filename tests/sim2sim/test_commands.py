import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from matplotlib.image import imread
from support import SHORT_COURSE, run

from benchmarks.rig.processes import Process
from rpl_sim2sim.cli.commands import build_parser
from rpl_sim2sim.policy.recording import load_recording
from rpl_sim2sim.transport.channel import Channel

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


@pytest.mark.parametrize("direction", ["forward", "backward", "left", "right"])
def test_the_omni_student_crosses_it_in_each_direction(course, direction):
    result = score("--course", course, "--policy", "omni", "--direction", direction, "--payload", 2, "--trials", 1)
    assert result["completed"] == 1


def test_it_stops_on_the_stairs_and_goes_on(course, tmp_path):
    result = run(SIM2SIM, "demo", "--course", course, "--stop", 2, "--record", tmp_path / "walk.rec")
    assert result.stdout.splitlines()[-1].startswith("Completed 1 of 1")
    moving = load_recording(tmp_path / "walk.rec")[1]["velocity_command"][:, 0] > 0.5
    _, stopped, resumed = np.flatnonzero(np.diff(moving))
    assert resumed - stopped == pytest.approx(100, abs=1)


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
        (("score", "--depth-delay", "0.05"), "in steps of 0.1 s"),
        (("score", "--trials", "0"), "--trials"),
        (("policy", "--interface", "no-such-port"), "no network interface"),
        (("policy", "--interface", "no-such-port", "--unattended"), "for the simulator"),
        (("demo", "--drive"), "a display"),
        (("sim", "--speed", "0.5"), "--speed is for the autopilot's trials"),
        (("plot", __file__), "not a recording"),
        (("demo", "--video", "run.avi"), ".mp4 or .gif"),
        (("demo", "--video", "missing/run.mp4"), "No such file"),
    ],
)
def test_bad_input_exits_with_2(arguments, cause, tmp_path):
    result = run(SIM2SIM, *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr.splitlines()[-1] and "Traceback" not in result.stderr


def test_sim2sim_needs_nothing_of_training():
    code = "import sys, rpl_sim2sim.cli.scoring, rpl_sim2sim.control.process; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "mujoco" in loaded and not loaded & {"torch", "warp", "holosoma", "rpl_training", "scipy"}


def test_a_run_is_recorded_and_plotted_and_never_overwritten(tmp_path):
    (tmp_path / "flat.toml").write_text('width = 2\nsection = [{kind="flat", length=1}, {kind="flat", length=1}]')
    demo = (SIM2SIM, "demo", "--course", "flat.toml", "--record", "walk.rec")
    assert run(*demo, cwd=tmp_path).returncode == 0
    recorded = (tmp_path / "walk.rec").read_bytes()
    assert run(*demo, cwd=tmp_path).returncode == 2 and (tmp_path / "walk.rec").read_bytes() == recorded
    # As a crash would leave it.
    (tmp_path / "walk.rec").write_bytes(recorded[:-100])
    steps = load_recording(tmp_path / "walk.rec")[1]
    assert steps["velocity_command"][-1, 0] == pytest.approx(0.7) and steps["depth"][-1].std() > 0.05
    for command, file in (("plot", "walk.rec"), ("course", "flat.toml")):
        assert run(SIM2SIM, command, file, cwd=tmp_path).returncode == 0
        assert imread((tmp_path / file).with_suffix(".png")).std() > 0.05


def test_the_default_is_loopback_whatever_interfaces_there_are(monkeypatch):
    monkeypatch.setattr("socket.if_nameindex", lambda: [(1, "eth0"), (2, "lo")])
    options = build_parser().parse_args(["policy"])
    config = Channel(options.channel, options.interface).dds_config
    assert '<NetworkInterface name="lo"/>' in config and "<AllowMulticast>false" in config


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
def test_driving_from_one_terminal_with_the_viewer():
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24"], stdout=subprocess.PIPE) as server:
        display = f":{int(server.stdout.readline())}"
        demo = Process("injector", "demo", "--drive", display=display)
        try:
            demo.expect("releases the band")
            demo.press_until("g", "policy: running")
            subprocess.run(["xdotool", "mousemove", "300", "200", "key", "9"], env={**os.environ, "DISPLAY": display})
            demo.expect("released")
            demo.type("r")
            demo.expect("walking")
            demo.type("\x03")
            assert demo.popen.wait(30) == 130
        finally:
            demo.close()
            server.terminate()


def test_each_condition_changes_the_walk_and_the_gait_is_measured(tmp_path):
    path = tmp_path / "flat.toml"
    path.write_text('width = 2\nsection = [{kind="flat", length=5}, {kind="flat", length=0.2}]')
    changes = [(), ("--friction", 0.2), ("--action-delay", 0.02), ("--motor-strength", 0.9), ("--camera-error", 2)]
    changes += [("--depth-delay", -0.1), ("--push", 0.3)]
    gaits = [score("--course", path, "--trials", 1, "--gait", *change)["gait"] for change in changes]
    assert len({json.dumps(gait) for gait in gaits}) == len(changes)
    assert 0.03 < gaits[0]["swing_clearance_m"] < 0.25 and 340 < gaits[0]["peak_foot_force_n"] < 3000


def test_a_failure_is_filmed(course, tmp_path):
    result = score("--course", course, "--motor-strength", 0.1, "--trials", 1, "--failure-videos", tmp_path / "videos")
    assert result["failures"][0]["result"] == "fell"
    assert next(imageio_ffmpeg.read_frames(str(tmp_path / "videos" / "forward-seed0-trial1.mp4")))["duration"] > 1


def test_the_walking_benchmark_resumes_and_keeps_to_one_policy(tmp_path):
    command = ("benchmarks.walking", "--output", tmp_path / "walking.json", "--only", "0.60 m at 0.9", "--trials")
    first, again, other = (run(*command, trials, cwd=Path(__file__).parents[2]) for trials in (1, 1, 2))
    assert "| Gaps of 0.60 m at 0.9 m/s | 1 of 1 | 1 of 1 |" in first.stdout
    assert (again.stdout, again.stderr) == (first.stdout, "")
    assert other.returncode == 2 and "another --output" in other.stderr
