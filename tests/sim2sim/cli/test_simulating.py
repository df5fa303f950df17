import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import read_until, run, start

from rpl_sim2sim.policy.recording import load_recording

WITHOUT_TRANSPORT = """
import sys
from pathlib import Path
from rpl_sim2sim.cli import main
from rpl_sim2sim.transport import channel
sys.modules["unitree_interface"] = sys.modules["imageio_ffmpeg"] = None
channel.SHARED_MEMORY = Path("/dev/null/none")
statuses = [main([command, "--course", sys.argv[1], "--trials", "1"]) for command in ("demo", "score")]
channel.SHARED_MEMORY = Path.cwd()
print(*statuses, main(["sim", "--transport", "far"]), main(["score", "--failure-videos", "films"]))
"""


def test_it_stops_on_the_stairs_and_goes_on(cli, short_course, tmp_path):
    result = cli("demo", "--course", short_course, "--sensors", "ideal", "--stop", 2, "--record", "walk.rec")
    assert result.stdout.splitlines()[-1].startswith("Completed 1 of 1")
    moving = load_recording(tmp_path / "walk.rec")[1]["velocity_command"][:, 0] > 0.5
    _, stopped, resumed = np.flatnonzero(np.diff(moving))
    assert resumed - stopped == pytest.approx(100, abs=1)


def test_blind_it_fails_and_the_same_seed_fails_alike(score, short_course):
    first, again, other = (score("--course", short_course, "--blind", "--seed", seed) for seed in (3, 3, 4))
    assert first["completed"] == 0 and first == again and first["failures"] != other["failures"]


def test_each_condition_changes_the_walk(score, flat):
    course = flat(0.6, 0.2)
    changes = [(), ("--friction", 0.2), ("--action-delay", 0.02), ("--motor-strength", 0.9), ("--camera-error", 2)]
    changes += [("--depth-delay", 0.1)]
    gaits = [score("--course", course, "--gait", *change)["gait"] for change in changes]
    assert len({json.dumps(gait) for gait in gaits}) == len(changes)


def test_the_gait_is_measured_and_a_push_changes_it(score, flat):
    calm, pushed = (score("--course", flat(5, 0.2), "--gait", "--push", push)["gait"] for push in (0, 0.3))
    assert 0.03 < calm["swing_clearance_m"] < 0.25 and 340 < calm["peak_foot_force_n"] < 3000
    assert pushed != calm


def test_a_speed_that_the_policy_will_limit_is_pointed_out(cli, flat):
    course = flat(0.6, 0.01)
    sideways, forward = (
        cli("demo", "--course", course, "--sensors", "ideal", "--direction", way) for way in ("right", "forward")
    )
    assert "--speed 0.7 will be limited to 0.5 m/s" in sideways.stderr and forward.stderr == ""


def test_a_robot_that_cannot_see_the_way_says_so_and_is_not_waited_for(cli, edited_policy):
    policy = edited_policy(lambda fields: fields["depth"].update(camera_size=[27, 48]))
    result = cli("demo", "--policy", policy, "--sensors", "ideal", "--dark", "front", "--json")
    (failure,) = json.loads(result.stdout)["failures"]
    assert failure["result"] == "out of time" and failure["time_s"] < 11
    assert "camera front is dark" in failure["caution"] and result.stderr.count(failure["caution"]) == 2


def test_a_robot_without_any_image_does_not_start(score, edited_policy):
    def bury_the_back_camera(fields):
        fields["depth"].update(camera_size=[27, 48])
        fields["cameras"][1].update(position_m=[0, 0, 0.2], near_m=0.5)

    policy = edited_policy(bury_the_back_camera)
    (failure,) = score("--policy", policy, "--course", "stairs", "--dark", "front")["failures"]
    assert (failure["result"], failure["caution"]) == ("did not start", "depth frames are empty")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--carry", "30x36x25"), "length of --carry, in metres, must be from 0.02 to 1"),
        (("--carry", "0.3xnanx0.2"), "width of --carry"),
        (("--carry", "0.3x0.2"), "--carry must be box, or metres"),
        (("--patch", 5), "--patch must be from 0 to 0.4"),
        (("--dark", "rear"), "it has front, back"),
        (("--dark", "back", "--blind"), "--dark would do nothing"),
    ],
)
def test_an_impossible_load_or_fault_is_refused_by_cause(cli, options, cause):
    result = cli("score", *options)
    assert result.returncode == 2 and cause in result.stderr


def test_any_number_of_jobs_prints_the_same(cli, short_course):
    command = ("score", "--course", short_course, "--blind", "--push", 0.3, "--trials", 3, "--gait", "--json")
    one, two = (cli(*command, "--jobs", jobs) for jobs in (1, 2))
    assert one == two
    assert len({failure["x_m"] for failure in json.loads(one.stdout)["failures"]}) > 1


def test_two_processes_score_as_one_does(score, flat):
    options = (
        "--course",
        flat(0.6, 0.2),
        "--trials",
        2,
        "--gait",
        "--depth-delay",
        0.1,
        "--payload",
        2,
        "--carry",
        "box",
    )
    apart = run("rpl_sim2sim", "score", "--json", "--two-process", "--jobs", 2, *options)
    assert apart.returncode == 0, apart.stderr
    assert json.loads(apart.stdout) == score(*options)


def test_demo_and_score_need_no_dds_shared_memory_or_ffmpeg(flat, tmp_path):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-c", WITHOUT_TRANSPORT, flat(0.6, 0.01)]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.stdout.count("Completed 1 of 1") == 2 and result.stdout.endswith("0 0 2 2\n")
    assert "far needs far-unitree-sdk" in result.stderr and "a video needs imageio-ffmpeg" in result.stderr


def descendants(pid):
    children = [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return [*children, *(further for child in children for further in descendants(child))]


@pytest.mark.parametrize("way", [(), ("--two-process",)])
def test_ctrl_c_leaves_no_workers(flat, way):
    options = ("--course", flat(0.6, 0.01), "--blind", "--trials", 1000, "--jobs", 2, *way)
    with start("rpl_sim2sim", "score", *options, start_new_session=True) as command:
        try:
            read_until(command.stdout, "Trial 2:")
            workers = descendants(command.pid)
            os.killpg(command.pid, signal.SIGINT)
            assert command.wait(60) == 130
        finally:
            command.kill()
        assert len(workers) == 2 + 2 * len(way) and not any(Path(f"/proc/{pid}").exists() for pid in workers)
        assert command.stderr.read() == "rpl-sim2sim: stopped\n"
