import os
import shutil
import subprocess
from contextlib import closing
from operator import length_hint
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pytest
from support import NEEDS_PYGAME

from benchmarks.rig.processes import Process
from benchmarks.rig.virtual_pad import VirtualPad
from rpl_sim2sim import Conditions, Session
from rpl_sim2sim.cli.driving import drive_session, hold_for_driving
from rpl_sim2sim.cli.options import ViewOptions
from rpl_sim2sim.cli.screen import Screen, has_screen
from rpl_sim2sim.control import Mode
from rpl_sim2sim.control.report import Reporter
from rpl_sim2sim.control.status import Status
from rpl_sim2sim.robot import Button, Remote
from rpl_sim2sim.teleop import Teleop


def drive(session, channel, script, monkeypatch):
    """Runs the driving loop without a window or a clock. `script` yields the keys of each step."""
    keys = SimpleNamespace(keys=lambda: list(next(script)), close=lambda: None)
    monkeypatch.setattr("rpl_sim2sim.cli.driving.Terminal", lambda: keys)
    with pytest.raises(StopIteration):
        drive_session(session, "forward", Screen(), channel)


@pytest.fixture
def session(flat):
    return Session(course=flat(4, 1), conditions=Conditions(blind=True))


@NEEDS_PYGAME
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


def test_a_program_finds_the_session_and_reads_it_and_the_robot_stands_when_the_page_closes(session, monkeypatch):
    script = iter(["", "g", *[""] * 50, "r", "ww", "", "closed"])
    teleop = Teleop()
    reports = []

    def keys():
        reports.append(teleop.read())
        return list(next(script).replace("closed", ""))

    # A socket's path has to be short.
    with TemporaryDirectory() as folder, pytest.raises(StopIteration):
        monkeypatch.setattr("rpl_sim2sim.transport.channel.SHARED_MEMORY", Path(folder))
        monkeypatch.setattr("rpl_sim2sim.control.report.LIFETIME_S", 1e3)
        drive_session(session, "forward", Screen(keys, lambda: not length_hint(script)), None)
    assert reports[0] is None and [report.status.mode for report in reports[1:3]] == ["idle", "ramping"]
    assert reports[-2].status.speed_m_s == pytest.approx(0.2) and not reports[-1].status.is_asked_to_walk
    assert reports[-1].state.joint_position_rad == pytest.approx(session.world.state.joint_position_rad, abs=0.1)


def test_a_sims_screen_is_its_remote_which_is_never_still_and_asks_to_stand_when_the_page_closes(channel, upright):
    script = iter(["www", "", "", "closed"])
    sent = []
    simulation = SimpleNamespace(hang=lambda _: None, world=None, step=sent.append)
    screen = Screen(lambda: list(next(script).replace("closed", "")), lambda: not length_hint(script))
    with closing(Reporter(channel)) as reporter, pytest.raises(StopIteration):
        reporter.publish(upright, Status(True, True, 0.3, ""))
        hold_for_driving(simulation, "forward", screen, channel)
    assert [remote.left_y for remote in sent[:3]] == pytest.approx([0.3] * 3, abs=1e-4)
    assert len({np.float32(remote.left_y) for remote in sent[:3]}) == 3 and sent[3] == Remote(Button.R2)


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
            press = ["xdotool", "mousemove", "300", "200", "key", "9", "r"]
            subprocess.run(press, env={**os.environ, "DISPLAY": display})
            demo.expect("released")
            demo.expect("walking")
            demo.type("\x03")
            assert demo.popen.wait(30) == 130
        finally:
            demo.close()
            server.terminate()


def test_a_display_that_does_not_answer_counts_as_none(monkeypatch, capsys):
    monkeypatch.setenv("DISPLAY", ":987")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert not has_screen(ViewOptions()) and "nothing answers on display :987" in capsys.readouterr().err
