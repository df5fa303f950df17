import json
import signal
from importlib.metadata import entry_points

import pytest
from holosoma.config_values.experiment import EXPERIMENT_REGISTRY
from holosoma.utils.config_registry import load_plugins
from support import SHORT_COURSE, read_until, run, start
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from rpl_training.algorithms import files, teachers
from rpl_training.terrain.tiles import OBSTACLE_KINDS

TRAIN = "rpl_training.cli"


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    result = run(TRAIN, "all", "--run", folder, "--envs", 16, "--iterations", 2)
    assert result.returncode == 0, result.stderr
    return folder, result.stdout


def test_every_stage_trains_and_reports(whole_run):
    folder, output = whole_run
    assert output.index("will not learn to walk") < output.index("base 0:")
    assert "left |" in output and "/s | flat" in output
    stones, base = (
        files.read(folder / name / "teacher.pt", "teacher")["lower"]["weights"] for name in ("stones", "base")
    )
    assert 0 < (stones["mlp.output.weight"] - base["mlp.output.weight"]).abs().max() < 0.1
    for stage in ("base", *OBSTACLE_KINDS, "student"):
        events = EventAccumulator(str(folder / stage)).Reload()
        assert events.Scalars("speed/steps_per_s")[-1].value > 0


def test_the_exported_file_runs_through_both_processes(whole_run, tmp_path):
    policy, course = tmp_path / "exported.onnx", tmp_path / "short.toml"
    course.write_text(SHORT_COURSE)
    assert run(TRAIN, "export", "--run", whole_run[0], "--output", policy).returncode == 0
    assert policy.read_bytes() == (whole_run[0] / "student" / "student.onnx").read_bytes()
    result = run("rpl_sim2sim", "score", "--course", course, "--policy", policy, "--trials", 2, "--json")
    score = json.loads(result.stdout)
    assert (result.returncode, score["trials"], score["completed"]) == (0, 2, 0)
    assert [(failure["result"], failure["section"]) for failure in score["failures"]] == [("fell", 1)] * 2


def test_a_run_is_not_resumed_with_other_settings(whole_run):
    checkpoint = whole_run[0] / "base" / files.CHECKPOINT_NAME
    before = checkpoint.read_bytes()
    result = run(TRAIN, "expert", "base", "--run", whole_run[0], "--envs", 24)
    assert result.returncode == 2 and "num_envs = 16" in result.stderr
    assert checkpoint.read_bytes() == before


def test_ctrl_c_saves_and_the_time_limit_counts_across_resumes(tmp_path):
    command = (TRAIN, "student", "--run", tmp_path, "--envs", 16, "--student-minutes")
    with start(*command, 100) as process:
        read_until(process.stdout, "left |")
        second = run(*command, 100)
        assert second.returncode == 2 and "another rpl-train" in second.stderr
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    checkpoint = tmp_path / "student" / files.CHECKPOINT_NAME
    stopped = files.read(checkpoint, "student checkpoint")["counters"]
    assert run(*command, stopped["elapsed_s"] / 60 + 1e-5).returncode == 0
    assert files.read(checkpoint, "student checkpoint")["counters"]["iterations"] == stopped["iterations"] + 1
    assert (tmp_path / "student" / "student.onnx").exists()


def test_holosomas_launcher_finds_and_runs_the_presets(tmp_path):
    load_plugins()
    ours = [point.name for point in entry_points(group="holosoma.config.experiment") if point.name.startswith("rpl")]
    assert len(ours) == 6 and set(ours) <= set(EXPERIMENT_REGISTRY)
    overrides = ("--training.num-envs", 8, "--algo.config.num-learning-iterations", 1, "--logger.base-dir", tmp_path)
    result = run("holosoma.train_agent", "exp:rpl-fast-stones", "logger:wandb-offline", *overrides)
    assert result.returncode == 0, result.stdout + result.stderr
    (offline_run,) = tmp_path.rglob("offline-run-*")
    assert files.read(offline_run / "files" / teachers.FILE_NAME, "teacher")["lower"]["hidden_sizes"][0] == 512
    assert b"speed/steps_per_s" in next(offline_run.glob("*.wandb")).read_bytes()


@pytest.mark.parametrize("arguments", [("all", "--envs", "0"), ("student", "--student-minutes", "nan"), ("export",)])
def test_bad_input_exits_with_2(arguments, tmp_path):
    result = run(TRAIN, *arguments, "--run", tmp_path)
    assert result.returncode == 2 and "error:" in result.stderr and "Traceback" not in result.stderr
