import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from benchmarks.rig.processes import Process
from benchmarks.rig.virtual_pad import VirtualPad
from rpl_sim2sim import Conditions, Session
from rpl_sim2sim.cli.driving import drive_session
from rpl_sim2sim.control import Mode
from rpl_sim2sim.robot import Remote
from rpl_sim2sim.teleop import Teleop


def drive(session, channel, script, monkeypatch):
    """Runs the driving loop without a window or a clock. `script` yields the keys of each step."""
    keys = SimpleNamespace(keys=lambda: list(next(script)), close=lambda: None)
    monkeypatch.setattr("rpl_sim2sim.cli.driving.Terminal", lambda: keys)
    with pytest.raises(StopIteration):
        drive_session(session, "forward", SimpleNamespace(keys=list), channel)


@pytest.fixture
def session(flat):
    return Session(course=flat(4, 1), conditions=Conditions(blind=True))


def test_keyboard_teleoperation_and_pad_drive_a_session(session, channel, monkeypatch):
    monkeypatch.setattr("rpl_sim2sim.transport.targets.LIFETIME_S", 1e3)
    snapshots = []
    session.watchers.append(snapshots.append)

    def script():
        yield from ["", "g", *[""] * 50, "9", "r", "www"]
        assert snapshots[-1].intent.velocity == pytest.approx([0.3, 0, 0]) and not snapshots[-1].is_hanging
        assert Teleop(channel.number).send(velocity=(0.0, 0.2, 0.0))
        yield " "
        assert snapshots[-1].intent.velocity == pytest.approx([0, 0.2, 0])
        pad = VirtualPad()
        try:
            yield from [""] * 3
            pad.set("rightx", -1)
            yield from [""] * 2
            assert snapshots[-1].intent.velocity == pytest.approx([0, 0, 1])
        finally:
            pad.unplug()
        yield "x"

    drive(session, channel, script(), monkeypatch)
    assert snapshots[-1].mode is Mode.DAMPING


def test_driving_goes_on_without_shared_memory(session, tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr("rpl_sim2sim.transport.channel.SHARED_MEMORY", tmp_path / "file" / "none")
    drive(session, None, iter(["", "g", *[""] * 50, "7"]), monkeypatch)
    said = capsys.readouterr().err
    assert "no teleoperation" in said and "pelvis at 0.785 m" in said
    assert session.step(Remote()).mode is Mode.RUNNING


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
