"""The real processes, in real time. How fast they react is a benchmark's business; here they only have to.

A sim takes most of a core for as long as it lives, so it is launched last unless the order matters.
"""

import functools
import importlib.util
import os
import signal
import time
from contextlib import closing

import numpy as np
import pytest
from support import NEEDS_PYGAME

from benchmarks.rig.faults import FAULTS
from benchmarks.rig.processes import Rig
from benchmarks.safety import OPEN_GROUND
from rpl_sim2sim.policy.recording import load_recording
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.teleop import Teleop
from rpl_sim2sim.transport.bindings import DEFAULT_TRANSPORT

NO_SDK = pytest.mark.skipif(not importlib.util.find_spec("unitree_sdk2py"), reason="unitree_sdk2py is not installed")
pytestmark = pytest.mark.parametrize("transport", [DEFAULT_TRANSPORT, pytest.param("sdk2py", marks=NO_SDK)])
ATTEMPTS = 5
CONTROLLERS_OWN = ("NaN from the network", "fall", "damping key")
"""These take the same way to the wire as NaN in the state, and the controller's tests have them."""
STALLS = (
    "damping: the control loop stalled",
    "damping: no state is arriving",
    "damping: no valid commands",
    "no depth frames",
    "guard process has ended",
)


def on_a_rig(test):
    """A busy machine can stall a process, which rightly damps the robot. Only then is a test tried again."""

    def attempt(transport, tmp_path, case):
        for tries_left in reversed(range(ATTEMPTS)):
            with closing(Rig(transport)) as rig:
                try:
                    (folder := tmp_path / str(tries_left)).mkdir()
                    return test(rig, folder, *case)
                except (AssertionError, TimeoutError):
                    said = [line for process in rig.processes for line in process.lines]
                    if not tries_left or not any(stall in line for line in said for stall in STALLS):
                        raise

    def plain(transport, tmp_path):
        attempt(transport, tmp_path, ())

    def with_case(transport, tmp_path, case):
        attempt(transport, tmp_path, (case,))

    wrapper = with_case if "case" in test.__code__.co_varnames[: test.__code__.co_argcount] else plain
    del functools.update_wrapper(wrapper, test).__wrapped__
    return wrapper


def open_ground(folder):
    (folder / "open.toml").write_text(OPEN_GROUND)
    return folder / "open.toml"


def finished_recording(rig, path):
    rig.policy.type("\x03")
    assert rig.policy.popen.wait(30) == 130
    return load_recording(path)[1]


@pytest.mark.parametrize("case", [case for case in FAULTS if case not in CONTROLLERS_OWN])
@on_a_rig
def test_a_fault_ends_in_damping(rig, folder, case):
    rig.listen()
    rig.launch_policy()
    rig.launch_sim()
    rig.start()
    rig.wire.expect("stiff")
    assert rig.wire.lines[-1] == "stiff"
    FAULTS[case].cause(rig)
    rig.wire.expect("damping")
    if FAULTS[case].message:
        rig.policy.expect(FAULTS[case].message)
    time.sleep(0.3)
    assert rig.wire.lines == ["silent", "stiff", "damping"]


@on_a_rig
def test_nothing_is_sent_before_both_state_and_start(rig, folder):
    rig.listen()
    rig.launch_policy()
    rig.policy.press_until("g", "not starting")
    rig.launch_sim()
    rig.policy.expect("state is arriving")
    time.sleep(0.5)
    assert rig.wire.lines == ["silent"]
    rig.start()
    rig.wire.expect("stiff")


@on_a_rig
def test_no_terminal_never_means_start(rig, folder):
    rig.listen()
    rig.launch_sim()
    rig.launch_policy(terminal=False).expect("state is arriving")
    time.sleep(1.0)
    rig.policy.popen.terminate()
    assert rig.policy.popen.wait(30) == 130 and rig.wire.lines == ["silent"]


@on_a_rig
def test_either_process_restarts_and_motion_waits_for_start(rig, folder):
    rig.listen()
    rig.launch_policy()
    rig.launch_sim()
    for victim in ("sim", "policy"):
        rig.start()
        getattr(rig, victim).popen.kill()
        rig.wire.expect("damping")
        rig.launch_sim() if victim == "sim" else rig.launch_policy()
        rig.policy.expect("state is arriving")
        time.sleep(0.5)
        assert rig.wire.lines[-1] == "damping"
    rig.start()


@on_a_rig
def test_the_sim_damps_when_commands_stop(rig, folder):
    rig.launch_policy()
    rig.launch_sim()
    rig.start()
    guard_pid = rig.guard_pid
    rig.policy.popen.send_signal(signal.SIGSTOP)
    os.kill(guard_pid, signal.SIGKILL)
    rig.sim.expect("damping: no valid commands")


@on_a_rig
def test_short_pauses_and_a_stopped_terminal_are_ridden_through(rig, folder):
    rig.listen()
    rig.launch_policy()
    rig.launch_sim()
    rig.start()
    rig.policy.order("mute")
    for process in (rig.sim, rig.policy):
        rig.policy.type("r")
        process.popen.send_signal(signal.SIGSTOP)
        time.sleep(0.06)
        process.popen.send_signal(signal.SIGCONT)
        time.sleep(0.3)
    rig.policy.order("mend")
    rig.policy.type("x")
    rig.policy.expect("damping")
    assert [line for line in rig.policy.lines if "policy: damping" in line] == [
        "policy: damping: the operator asked for it"
    ]


@on_a_rig
def test_duplicates_are_refused_and_pairs_do_not_hear_each_other(rig, folder):
    rig.launch_policy()
    rig.launch_sim()
    for role in ("sim", "policy"):
        second = rig.launch(role)
        second.expect(f"a {role} is already running")
        assert second.popen.wait(30) == 2
    with closing(Rig()) as other:
        other.listen()
        other.launch_policy()
        rig.start()
        other.policy.press_until("g", "not starting: no state")
        assert other.wire.lines == ["silent"]


@on_a_rig
def test_without_depth_the_robot_stands(rig, folder):
    rig.launch_policy("--record", folder / "run")
    rig.launch_sim("--course", open_ground(folder))
    rig.walk()
    rig.policy.type("wwww")
    time.sleep(1.0)
    rig.sim.order("no-depth")
    rig.policy.expect("standing: no depth frames are arriving")
    rig.policy.type("r")
    rig.policy.expect("standing: no depth frames are arriving")
    rig.sim.order("mend")
    time.sleep(2.0)
    steps = finished_recording(rig, folder / "run")
    assert steps["velocity_command"][:, 0].max() == pytest.approx(0.4)
    assert not steps["velocity_command"][-75:].any() and steps["kp"][-1].all()
    assert np.abs(steps["joint_velocity_rad_s"][-10:]).mean() < 0.1


@NEEDS_PYGAME
@on_a_rig
def test_a_pad_drives_and_losing_it_stands(rig, folder):
    def press(control, down=1, up=0):
        for value in (down, up):
            rig.policy.order(f"pad {control} {value}")
            time.sleep(0.1)

    rig.launch_sim("--course", open_ground(folder))
    rig.launch_policy("--record", folder / "run").expect("state is arriving")
    rig.policy.order("plug")
    rig.policy.expect("a gamepad is connected")
    time.sleep(1.0)
    press("start")
    rig.policy.expect("policy: running", patience_s=5)
    rig.sim.type("9")
    press("righttrigger", up=-1)
    rig.policy.expect("walking")
    rig.policy.order("pad lefty -0.575")
    time.sleep(1.0)
    rig.policy.order("unplug")
    rig.policy.expect("standing: the gamepad is gone")
    time.sleep(1.0)
    steps = finished_recording(rig, folder / "run")
    assert steps["velocity_command"].max(axis=0) == pytest.approx([0.5, 0, 0], abs=1e-3)
    assert not steps["velocity_command"][-25:].any() and steps["kp"][-1].all()


@on_a_rig
def test_teleoperation_moves_the_body_and_its_silence_stands(rig, folder):
    teleop = Teleop(rig.channel.number)
    assert not teleop.send()
    rig.launch_policy("--record", folder / "run")
    rig.launch_sim("--course", open_ground(folder))
    rig.start()
    rig.sim.type("9")
    arms_rad = teleop.reach("left", (0.3, 0.22, 0.15)).arms_rad

    def keep_sending(duration_s, **targets):
        for _ in range(round(duration_s / 0.05)):
            teleop.send(**targets)
            time.sleep(0.05)

    keep_sending(2.5, velocity=(0.3, 9.0, 0), base_height_m=0.6, waist_yaw_rad=0.5, arms_rad=arms_rad)
    rig.policy.type("r")
    keep_sending(1.0, velocity=(0.3, 9.0, 0))
    rig.policy.expect("standing: teleoperation has gone silent")
    steps = finished_recording(rig, folder / "run")
    first_stride = np.flatnonzero(steps["velocity_command"].any(axis=1))[0]
    assert steps["velocity_command"][first_stride] == pytest.approx([0.3, 0.5, 0])
    angles_rad = dict(zip(MOTOR_JOINTS, steps["joint_position_rad"][first_stride - 1]))
    assert angles_rad["left_knee_joint"] > 1.2
    for name, wanted_rad in {**arms_rad, "waist_yaw_joint": 0.5}.items():
        assert angles_rad[name] == pytest.approx(wanted_rad, abs=0.1)


@on_a_rig
def test_the_autopilot_works_the_remote_in_real_time(rig, folder):
    (folder / "flat.toml").write_text('width = 2\nsection = [{kind="flat", length=2}, {kind="flat", length=1}]')
    rig.launch_policy(terminal=False)
    rig.launch("sim", "--autopilot", "--course", folder / "flat.toml").expect("Completed 1 of 1", patience_s=20)


@on_a_rig
def test_check_and_a_dry_run_pass_a_sound_robot_and_send_nothing(rig, folder):
    rig.listen()
    alone = rig.launch("check")
    alone.expect("FAIL link")
    assert alone.popen.wait(30) == 1
    rig.launch_sim()
    check = rig.launch("check")
    check.expect("ok   camera order")
    assert check.popen.wait(30) == 0
    dry_run = rig.launch_policy("--dry-run")
    rig.start()
    dry_run.popen.terminate()
    assert dry_run.popen.wait(30) == 130 and rig.wire.lines == ["silent"]
    rig.launch_policy()
    rig.start()
    rig.launch("check").expect("FAIL other controllers")
    rig.policy.popen.send_signal(signal.SIGHUP)
    rig.wire.expect("damping")
