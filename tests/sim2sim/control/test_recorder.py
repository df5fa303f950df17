import json
import resource
import threading
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from rpl_sim2sim import Command, InputError, Policy
from rpl_sim2sim.control import Controller
from rpl_sim2sim.control.recorder import Recorder
from rpl_sim2sim.policy.recording import load_recording, robot_time_s
from rpl_sim2sim.robot import Telemetry


@pytest.fixture
def controller(recurrent_policy):
    return Controller(Policy(recurrent_policy()), print)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "walk.rec"


@contextmanager
def disk_of(size_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_the_whole_command_and_the_motors_readings_are_recorded_and_plotted(controller, upright, path, cli):
    policy = controller.policy
    depth_m = np.array([np.full((54, 96), 1.15), np.zeros((54, 96))])
    with closing(Recorder(path, policy.description)) as recorder:
        for step, tick_s in enumerate([0, 500.0, 500.01, 500.02, 3.0, np.nan]):
            command = policy.step(upright, depth_m, Command((0.2, 0, 0), arms_rad={"left_elbow_joint": 9}))
            controller.telemetry = Telemetry(np.arange(29), np.full(29, 60), battery_percent=80, tick_s=tick_s)
            recorder.add(0.02 * step, upright, command, controller)
    steps = load_recording(path)[1]
    last = steps[-1]
    assert last["torque_nm"].tolist() == list(range(29)) and (last["casing_c"][0], last["battery_percent"]) == (60, 80)
    assert last["walk_command"] and last["arm_command_rad"] == pytest.approx(policy.intent.arms_rad)
    assert last["camera_is_dark"].tolist() == [False, True]
    assert np.isnan(last["depth"][1]).all() and not last["depth"][0].any()
    assert robot_time_s(steps) == pytest.approx([0, 0.02, 0.03, 0.04, 0.06, 0.08])
    assert cli("plot", path).stdout == "walk.png\n"
    files = {file: file.read_bytes() for file in path.parent.iterdir()}
    with disk_of(1000):
        assert "walk.png: File too large" in cli("plot", path).stderr
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == files


def test_a_full_disk_ends_only_the_recording_and_keeps_its_steps(controller, upright, path):
    said = []
    with disk_of(40_000), closing(Recorder(path, controller.policy.description, said.append)) as recorder:
        while not said:
            recorder.add(1.5, upright, None, controller)
            time.sleep(0.001)
        recorder.add(2.5, upright, None, controller)
    assert said == [f"{path}: the recording ended early: File too large"]
    assert load_recording(path)[1]["time_s"].tolist() == [1.5] * 4


@pytest.mark.parametrize("size_bytes", [100, 10_000])
def test_a_disk_without_room_for_a_step_is_named_and_leaves_no_file(controller, upright, path, size_bytes):
    expectation = pytest.raises(InputError, match="File too large")
    with expectation, disk_of(size_bytes), closing(Recorder(path, controller.policy.description)) as recorder:
        recorder.add(0.0, upright, None, controller)
    assert not path.exists()


def test_a_disk_that_hangs_holds_up_no_step(controller, upright, path, monkeypatch):
    said = []
    wakes = threading.Event()
    write = Recorder._write
    monkeypatch.setattr("rpl_sim2sim.control.recorder.MAX_BACKLOG_BYTES", 100_000)
    with closing(Recorder(path, controller.policy.description, said.append)) as recorder:
        monkeypatch.setattr(Recorder, "_write", lambda *arguments: wakes.wait() and write(*arguments))
        for step in range(50):
            recorder.add(step, upright, None, controller)
        wakes.set()
    times_s = load_recording(path)[1]["time_s"].tolist()
    assert "does not keep up" in said[0] and len(times_s) > 10 and times_s == list(range(len(times_s)))


def test_a_recording_with_an_impossible_description_is_refused(controller, path):
    text = controller.policy.description.to_json().replace('"input_size": [27,', '"input_size": [-27,')
    path.write_text(json.dumps({"recording_version": 2, "policy": text}) + "\n" + 10_000 * " ")
    with pytest.raises(InputError, match=r"walk\.rec: the policy's depth\.input_size must be"):
        load_recording(path)
