import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from rpl_sim2sim.cli.parsing import parse
from rpl_sim2sim.policy.recording import load_recording
from rpl_sim2sim.sim import Conditions

ROOT = Path(__file__).parents[3]
RELEASED_POLICY = ROOT / "tests" / "sim2sim" / "released" / "policy.onnx"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Expected one of {demo, score"),
        (("score", "--trails", "3"), "--trails"),
        (("score", "--trials", "many"), "--trials"),
        (("score", "--direction", "up"), "'forward', 'backward', 'left', 'right'"),
        (("score", "--course", "gentel"), "shipped courses are building, gentle, paper"),
        (("score", "--policy", "missing.onnx"), "no such policy file"),
        (("score", "--payload", "-1"), "--payload"),
        (("score", "--push", "nan"), "--push"),
        (("score", "--policy", RELEASED_POLICY, "--depth-delay", "0.05"), "in steps of 0.1 s"),
        (("score", "--depth-delay", "nan"), "depth delay"),
        (("score", "--trials", "0"), "--trials"),
        (("score", "--jobs", "0"), "--jobs"),
        (("score", "--blind", "--camera-error", "2"), "--camera-error would do nothing"),
        (("score", "--blind", "--depth-delay", "0.1"), "--depth-delay would do nothing"),
        (("score", "--stop", "2", "--course", "flat.toml"), "this course has none"),
        (("score", "--headless"), "--headless"),
        (("policy", "--interface", "no-such-port"), "no network interface"),
        (("policy", "--interface", "no-such-port", "--unattended"), "for the simulator"),
        (("policy", "--interface", "no-such-port", "--channel", "3"), "cannot go with --interface"),
        (("policy", "--channel", "200"), "--channel must be from 0 to 199"),
        (("demo", "--drive"), "a display"),
        (("demo", "--drive", "--push", "1"), "--push is for the autopilot's trials"),
        (("demo", "--channel", "3"), "needs --drive"),
        (("sim", "--speed", "0.5"), "--speed is for the autopilot's trials"),
        (("sim", "--video", "run.mp4"), "add --lockstep"),
        (("plot", __file__), "not a recording"),
        (("course", "gentle", "--output", "gentle.jpg"), "ends in .png"),
        (("demo", "--video", "run.avi"), ".mp4 or .gif"),
        (("demo", "--video", "missing/run.mp4"), "No such file"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(cli, flat, arguments, cause):
    flat(1, 1)
    result = cli(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("rpl-sim2sim: error: ") and cause in line


def test_every_documented_command_line_parses():
    text = "\n".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    lines = re.findall(r"(?:^|`)(?:rpl-sim2sim|\./run(?= demo)) (\w+ [^`\n#]+)", text, re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        parse(shlex.split(line))


def test_options_reach_the_conditions_and_the_plan():
    words = "--payload 2 --friction 0.5 --action-delay 0.25 --motor-strength 0.9 --camera-error -2 --push 0.3"
    options = parse(f"score {words} --speed 0.4 --stop 3 --seed 7 --gait --direction=left".split())
    assert options.world.conditions(options.trial.push) == Conditions(2, 0.5, 0.25, 0.9, -2, 0.3)
    assert list(vars(options.trial.plan(options.world.direction)).values())[:7] == ["left", 0.4, 3, 20, 7, True, None]


def test_the_default_is_loopback_whatever_interfaces_there_are(monkeypatch):
    monkeypatch.setattr("socket.if_nameindex", lambda: [(1, "eth0"), (2, "lo")])
    config = parse(["policy"]).link.open().dds_config
    assert '<NetworkInterface name="lo"/>' in config and "<AllowMulticast>false" in config


def test_a_run_is_recorded_and_plotted_and_never_overwritten(cli, flat, tmp_path):
    demo = ("demo", "--course", flat(1, 1), "--record", "walk.rec")
    assert cli(*demo).returncode == 0
    recorded = (tmp_path / "walk.rec").read_bytes()
    assert cli(*demo).returncode == 2 and (tmp_path / "walk.rec").read_bytes() == recorded
    # As a crash would leave it.
    (tmp_path / "walk.rec").write_bytes(recorded[:-100])
    steps = load_recording(tmp_path / "walk.rec")[1]
    assert steps["velocity_command"][-1, 0] == pytest.approx(0.7) and np.nanstd(steps["depth"][-1]) > 0.05
    assert steps["time_s"][100] == pytest.approx(2.0)
    for command, file in (("plot", "walk.rec"), ("course", "flat.toml")):
        assert cli(command, file).returncode == 0
        assert imread((tmp_path / file).with_suffix(".png")).std() > 0.05
