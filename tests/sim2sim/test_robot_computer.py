"""What runs on the robot's own computer, which has no MuJoCo. `./run test-robot` runs this on its Python."""

import importlib
import pkgutil
import signal
import sys
import time

import pytest
from support import read_until, run, start

import rpl_sim2sim
from rpl_sim2sim.policy import load_recording
from rpl_sim2sim.teleop import Teleop

pytestmark = pytest.mark.skipif(sys.version_info >= (3, 11), reason="for the robot's Python")


@pytest.mark.parametrize("layer", ["policy", "transport", "inputs", "control", "hardware"])
def test_every_module_imports(layer):
    names = [module.name for module in pkgutil.iter_modules([f"{rpl_sim2sim.__path__[0]}/{layer}"])]
    assert names and all(importlib.import_module(f"rpl_sim2sim.{layer}.{name}") for name in set(names) - {"sdk2py"})


def test_the_policy_process_hears_teleoperation_and_its_recording_is_plotted(channel, tmp_path, cli):
    with start("rpl_sim2sim", "policy", "--channel", channel.number, "--record", tmp_path / "run") as process:
        try:
            read_until(process.stderr, "Nothing is sent")
            assert Teleop(channel.number).send(velocity=(0.1, 0, 0))
            while process.poll() is None and (tmp_path / "run").stat().st_size < 50_000:
                time.sleep(0.05)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 130, process.stderr.read()
    assert not load_recording(tmp_path / "run")[1]["mode"].any()
    assert cli("plot", "run").stdout == "run.png\n"


def test_the_check_says_that_there_is_no_robot(channel):
    result = run("rpl_sim2sim", "check", "--channel", channel.number)
    assert result.returncode == 1 and "FAIL link" in result.stdout


@pytest.mark.parametrize("arguments", [["demo"], ["score"], ["sim"], ["course", "gentle"]])
def test_simulating_is_refused_by_cause(cli, arguments):
    assert "needs Python 3.11" in cli(*arguments).stderr
