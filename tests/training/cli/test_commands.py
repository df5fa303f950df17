"""What `rpl-train` and its launchers do, from their arguments to their files."""

import csv
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from matplotlib.image import imread
from support import SHORT_COURSE, read_until, run, start
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_support import TINY, rpl_train

import rpl_training
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import teachers
from rpl_training.ops import files

SHORT = ("--iterations", 2, "--terrain.tiles-per-cell", 1, "--expert.rollout-steps", 4)
SHORT_STUDENT = ("--student.minibatches", 1, "--student.rollout-frames", 2)


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    result = rpl_train("all", "--run", folder, "--envs", 16, *SHORT, *SHORT_STUDENT)
    assert result.returncode == 0, result.stderr
    return folder, result.stdout


@pytest.mark.xdist_group("whole_run")
def test_every_stage_trains_and_reports(whole_run):
    folder, output = whole_run
    assert output.index("will not learn to walk") < output.index("base 0:")
    assert "left |" in output and "/s | flat" in output
    assert {path.name for path in folder.iterdir() if path.is_dir()} == {"base", "student"}
    assert "buildings" in output and f"Teacher for stones: {folder / 'base' / 'teacher.pt'}" in output
    for stage in ("base", "student"):
        events = EventAccumulator(str(folder / stage)).Reload()
        assert events.Scalars("speed/steps_per_s")[-1].value > 0


@pytest.mark.xdist_group("whole_run")
def test_the_exported_file_runs_through_both_processes(whole_run, tmp_path):
    policy, course = tmp_path / "exported.onnx", tmp_path / "short.toml"
    course.write_text(SHORT_COURSE)
    assert rpl_train("export", "--run", whole_run[0], "--output", policy).returncode == 0
    assert policy.read_bytes() == (whole_run[0] / "student" / "student.onnx").read_bytes()
    result = run(
        "rpl_sim2sim", "score", "--course", course, "--policy", policy, "--trials", 2, "--json", "--two-process"
    )
    score = json.loads(result.stdout)
    assert (result.returncode, score["trials"], score["completed"]) == (0, 2, 0)
    assert [(failure["result"], failure["section"]) for failure in score["failures"]] == [("fell", 1)] * 2


@pytest.mark.xdist_group("whole_run")
def test_a_run_is_not_resumed_with_other_settings(whole_run):
    checkpoint = whole_run[0] / "base" / files.CHECKPOINT_NAME
    before = checkpoint.read_bytes()
    for options, cause in (
        (("--envs", 24), "envs was 16, and is now 24"),
        (("--envs", 16, "--preset", "omni"), "crosses_at_any_heading was False"),
    ):
        result = rpl_train("expert", "base", "--run", whole_run[0], *options, *SHORT)
        assert result.returncode == 2 and cause in result.stderr
    assert checkpoint.read_bytes() == before
    result = rpl_train("student", "--run", whole_run[0], "--envs", 16, "--teachers", teachers.SHIPPED_DIR)
    assert result.returncode == 2 and "--teachers unset" in result.stderr


@pytest.mark.xdist_group("whole_run")
def test_curves_and_terrain_are_drawn(whole_run, tmp_path):
    assert rpl_train("curves", "--run", whole_run[0]).returncode == 0
    with (whole_run[0] / "curves.csv").open() as file:
        assert {row["stage"]: row["steps"] for row in csv.DictReader(file)}["student"] == str(2 * 10 * 16)
    assert rpl_train("terrain", "stones", "--output", tmp_path / "stones.png").returncode == 0
    assert imread(whole_run[0] / "curves.png").std() > 0.05 and imread(tmp_path / "stones.png").std() > 0.2


@pytest.mark.long
def test_ctrl_c_saves_and_the_time_limit_counts_across_resumes(tmp_path):
    command = ("student", "--run", tmp_path, "--config", TINY, "--student.report-interval-s", 0, "--student-minutes")
    with start("rpl_training.cli", *command, 100) as process:
        read_until(process.stdout, "left |")
        second = rpl_train(*command, 100)
        assert second.returncode == 2 and "another rpl-train" in second.stderr
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
        checkpoint = tmp_path / "student" / files.CHECKPOINT_NAME
        assert f"Saved {checkpoint} after" in process.stdout.read()
    stopped = files.read(checkpoint, "student checkpoint")["counters"]
    assert rpl_train(*command, stopped["elapsed_s"] / 60 + 1e-5).returncode == 0
    assert files.read(checkpoint, "student checkpoint")["counters"]["iterations"] == stopped["iterations"] + 1
    assert files.read(checkpoint.with_name("checkpoint-1.pt"))["counters"] == stopped
    assert (tmp_path / "student" / "student.onnx").exists()


def test_the_launchers_train_a_parity_expert_and_distil_it(tmp_path, monkeypatch):
    """The launchers' PYTHON prints its arguments, and the command that they make up then runs in this process."""
    monkeypatch.chdir(tmp_path)
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    python.chmod(0o755)

    def launch(script, *arguments, **variables):
        environment = {**os.environ, "PYTHON": str(python), "RUN": str(tmp_path), "PRESET": "parity", **variables}
        command = [Path(rpl_training.__file__).with_name("scripts") / script, *map(str, arguments)]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        if result.returncode:
            return result
        words = result.stdout.splitlines()
        assert words[:2] == ["-m", "rpl_training.cli"]
        return rpl_train(*words[2:])

    short = ("--config", TINY, "--iterations", 1)
    assert "EXPERT" in launch("train_expert.sh").stderr
    assert "stairs is done" in launch("train_expert.sh", *short, EXPERT="stairs").stdout
    output = launch("distill.sh", *short, "--cameras", 1).stdout
    assert output.count(f"{tmp_path}/stairs/teacher.pt") == 2 and output.count(str(teachers.SHIPPED_DIR)) == 2
    assert launch("export.sh", "--output", "one.onnx").returncode == 0
    assert [camera.name for camera in Network(tmp_path / "one.onnx").description.cameras] == ["down"]
    assert "stairs_down   0%" in launch("evaluate.sh", "--levels", 2).stdout


@pytest.mark.parametrize("arguments", [("all", "--envs", "0"), ("student", "--student-minutes", "nan"), ("export",)])
def test_bad_input_exits_with_2(arguments, tmp_path):
    result = rpl_train(*arguments, "--run", tmp_path)
    assert result.returncode == 2 and "error:" in result.stderr and "Traceback" not in result.stderr
