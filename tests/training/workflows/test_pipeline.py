"""Runs of tiny networks: what is recorded, what resumes, and what has to be trained anew."""

import hashlib
import shutil

import numpy as np
import pytest
import yaml
from training_support import TINY, rpl_train

import rpl_training
from rpl_training.algorithms import checkpoints, teachers
from rpl_training.config.terrain import BUILDING_KINDS
from rpl_training.motions import convert, library
from rpl_training.ops import files
from rpl_training.ops.joints import ARMS

pytestmark = pytest.mark.xdist_group("tiny_run")
STAGES = ("base", "slopes", "stairs_up", "stairs_down", "stones", "student")


def write_motions(path, angle_rad):
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    library.write(path, [library.Clip("still", 30.0, np.full((3, 14), angle_rad))], convert.JOINTS[ARMS])
    return path


def weights_of(folder, stages=STAGES):
    return {stage: files.fingerprint(files.read(folder / stage / "checkpoint.pt")["networks"]) for stage in stages}


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def succeeds(*arguments):
    result = rpl_train(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    motions = write_motions(folder / "motions.npz", 0.1)
    steps = ("--expert.steps", 60, "--forks.steps", 32, "--student.steps", 41)
    chosen = ("--rewards.progress.weight", 5, "--expert.learning-rate", 3e-4, "--motions", motions)
    succeeds("all", "--run", folder / "run", "--config", TINY, *steps, *chosen)
    return folder / "run"


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


def again(run):
    return ("--run", run, "--config", run / "config.yaml")


def test_a_stage_ends_with_the_iteration_that_reaches_its_steps(original):
    steps = [files.read(original / stage / "checkpoint.pt")["counters"]["steps"] for stage in STAGES]
    assert steps == [64, 32, 32, 32, 32, 80]


def test_the_record_has_the_command_versions_and_hashes(original):
    written = yaml.safe_load((original / "config.yaml").read_text())
    record = written["record"]
    assert (written["rewards"]["progress"]["weight"], written["expert"]["learning_rate"]) == (5, 3e-4)
    assert record["commands"][0].startswith(f"rpl-train all --run {original} ")
    assert record["versions"]["rpl"] == rpl_training.__version__ and record["versions"]["holosoma"] == "0.0.3"
    inputs = [original.with_name("motions.npz"), *(original / stage / "teacher.pt" for stage in STAGES[:-1])]
    assert record["sha256"] == {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in inputs}
    assert record["teachers"]["stones"] == str(original / "stones" / "teacher.pt") and "commit" in record


def test_the_record_reproduces_the_run(original, tmp_path):
    succeeds("all", "--run", tmp_path, "--config", original / "config.yaml")
    assert weights_of(tmp_path) == weights_of(original)
    assert (tmp_path / "student/student.onnx").read_bytes() == (original / "student/student.onnx").read_bytes()


def test_the_record_of_several_commands_reproduces_them_all(tmp_path):
    stones_only = [f"--terrain.shares.{kind}=0" for kind in ("flat", "slopes", "stairs-up", "stairs-down")]
    stones_only += [f"--terrain.shares.{kind}=0" for kind in BUILDING_KINDS]
    common = ("--run", tmp_path / "first", "--config", TINY, "--iterations", 1, *stones_only)
    succeeds("expert", "stones", *common, "--expert.learning-rate", 3e-4, "--rewards.progress.weight", 5)
    succeeds("student", *common, "--seed", 3, "--cameras", 1)
    succeeds("all", "--run", tmp_path / "second", "--config", tmp_path / "first" / "config.yaml")
    trained = ("base", "stones", "student")
    assert weights_of(tmp_path / "second", trained) == weights_of(tmp_path / "first", trained)
    assert not (tmp_path / "second" / "slopes").exists()


def test_a_finished_run_is_left_as_it_is(original, run):
    output = succeeds("all", *again(run), "--physics.contacts-per-robot", 20, "--expert.report-interval-s", 1)
    assert "afresh" not in output and weights_of(run) == weights_of(original)


@pytest.mark.parametrize(
    ("flags", "difference"),
    [
        ("--rewards.progress.weight 3", "rewards.progress.weight was 5.0, and is now 3.0"),
        ("--rewards.drift.weight 0", "rewards.drift was set, and is now unset"),
        ("--expert.learning-rate 1e-3", "expert.learning_rate was 0.0003, and is now 0.001"),
        ("--terrain.shares.stones 0.5", "terrain.shares.stones was 0.36, and is now 0.5"),
        ("--specialties.slopes.flat 0.1", "terrain.shares.flat was 0.5, and is now 0.1"),
        ("--commands.hand-forces.zero-chance 1", "commands.hand_forces.zero_chance was 0.4, and is now 1.0"),
        ("--randomization.pushes.speed-m-s 1", "randomization.pushes.speed_m_s was 0.25, and is now 1.0"),
        ("--robot.gains.knee.kp 100", "robot.gains.knee.kp was 150.0, and is now 100.0"),
        ("--seed 2", "seed was 1, and is now 2"),
        ("--rig.faults.noise-share 0", "rig.faults.noise_share was 0.02, and is now 0.0"),
    ],
)
def test_resuming_with_another_setting_shows_it_and_changes_nothing(run, flags, difference):
    before = contents_of(run)
    result = rpl_train("all", *again(run), *flags.split())
    assert result.returncode == 2 and difference in result.stderr
    assert contents_of(run) == before


def test_motions_count_by_their_content_and_not_by_their_name(original, run, tmp_path):
    other = write_motions(tmp_path / "other" / "motions.npz", 0.0)
    result = rpl_train("expert", "base", *again(run), "--motions", other)
    assert result.returncode == 2 and f"and are now {other}" in result.stderr
    renamed = shutil.copy(original.with_name("motions.npz"), tmp_path / "renamed.npz")
    succeeds("expert", "base", *again(run), "--motions", renamed)

    write_motions(renamed, 0.0)
    reproduced = rpl_train("all", "--run", tmp_path / "new", "--config", run / "config.yaml")
    assert reproduced.returncode == 2 and "is not the file that the config's run had" in reproduced.stderr


def test_what_learnt_from_a_retrained_expert_is_trained_anew_and_kept_aside(original, run):
    output = succeeds("all", *again(run), "--expert.steps", 96)
    before, after = weights_of(original), weights_of(run)
    assert all(before[stage] != after[stage] for stage in STAGES)
    assert "student starts afresh: its teachers have changed" in output
    assert (run / "student/student.onnx").read_bytes() != (original / "student/student.onnx").read_bytes()
    kept = weights_of(run / "outdated", [f"{stage}-1" for stage in STAGES[1:]])
    assert list(kept.values()) == list(before.values())[1:]


def test_a_student_follows_one_teacher_that_was_trained_on(original, run):
    succeeds("expert", "stones", *again(run), "--forks.steps", 64)
    succeeds("student", *again(run))
    before, after = weights_of(original), weights_of(run)
    assert [stage for stage in STAGES if before[stage] != after[stage]] == ["stones", "student"]
    stones = teachers.as_sources({"stones": run / "stones" / "teacher.pt"})
    assert stones.items() <= checkpoints.read(run / "student" / "checkpoint.pt")["sources"].items()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rig.cameras.front.body head", "rig.cameras.front.body: the G1 has no head"),
        ("--rig.format.camera-size 100 240", "a multiple of rig.format.input_size"),
        ("--student.recurrent.channels 2 2 2 2 2", "more layers than can halve"),
        ("--by-stage.student.robot.gains.knee.kp 99", "could not teach the student"),
        ("--rewards.torque.params.part legs", "torque.params.part: input should be 'lower' or 'upper'"),
        ("--terrain.shares.stones 0.001", "no column of stones"),
    ],
)
def test_a_fault_of_any_stage_is_found_before_the_first_trains(flags, cause, tmp_path):
    result = rpl_train("all", "--run", tmp_path, "--config", TINY, "--iterations", 1, *flags.split())
    assert result.returncode == 2 and cause in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_users_own_config_file_in_the_run_is_kept(tmp_path):
    own = shutil.copy(TINY, tmp_path / "config.yaml")
    succeeds("expert", "base", "--run", tmp_path, "--config", own, "--iterations", 1)
    assert (tmp_path / "outdated" / "config-1.yaml").read_text() == TINY.read_text()


def test_a_run_that_nobody_sized_is_short_on_a_cpu(tmp_path, monkeypatch):
    trained = []
    monkeypatch.setattr("rpl_training.workflows.pipeline.train", lambda run, _: trained.append(run.config))
    succeeds("all", "--run", tmp_path, "--student.steps", 1e6)
    succeeds("all", "--run", tmp_path, "--envs", 128)
    sizes = [(c.envs, c.expert.num_learning_iterations, c.student.num_learning_iterations) for c in trained]
    assert sizes == [(64, 20, None), (128, None, None)]


def test_a_fine_tuned_run_is_reproduced_and_resumes_without_its_first_weights(original, run, tmp_path):
    common = ("--config", TINY, "--iterations", 1, "--teachers", original, "--cameras", 4, "--seed", 5)
    tuned = tmp_path / "tuned"
    output = succeeds("student", "--run", tuned, *common, "--init", run)
    assert f"student starts from {run}/student/checkpoint.pt. Not taken over: the camera left (new)" in output
    succeeds("student", "--run", tmp_path / "again", "--config", tuned / "config.yaml")
    assert weights_of(tmp_path / "again", ["student"]) == weights_of(tuned, ["student"])

    refused = rpl_train("student", "--run", tuned, *common, "--init", "shipped")
    assert refused.returncode == 2 and f"began from {run}; to fine-tune anew, give another --run" in refused.stderr
    shutil.rmtree(run)
    output = succeeds("student", "--run", tuned, *common, "--init", run)
    assert "Resuming" in output and "starts from" not in output


@pytest.mark.parametrize(
    ("init", "cause"), [("base/teacher.pt", "has no weights for student"), ("gone", "there is no")]
)
def test_first_weights_that_are_not_there_are_refused(original, init, cause, tmp_path):
    result = rpl_train("student", "--run", tmp_path, "--config", TINY, "--init", original / init)
    assert result.returncode == 2 and cause in result.stderr
