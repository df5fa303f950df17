"""From flags, files and presets to the settings that a dry run prints."""

import subprocess
import sys

import pytest
import yaml
from training_support import rpl_train

from rpl_training.cli import flags, parsing, usage
from rpl_training.config import tree
from rpl_training.presets import FAST, OMNI


def dry_run(*arguments):
    result = rpl_train(*arguments, "--dry-run")
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)


def test_flags_beat_the_file_which_beats_the_preset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.yaml").write_text("seed: 7\nrewards: {progress: {weight: 4}}\nexpert: {learning_rate: 5e-4}")
    given = ("--rewards.progress.weight", 5, "--rewards.drift.weight=-2", "--terrain.ranges.tread_m", 0.25, 0.3)
    settings = dry_run("all", "--preset", "omni", "--config", "mine.yaml", *given, "--student.steps", "1e6")
    assert (settings["seed"], settings["expert"]["learning_rate"], settings["student"]["steps"]) == (7, 5e-4, 10**6)
    assert (settings["rewards"]["progress"]["weight"], settings["rewards"]["drift"]["weight"]) == (5, -2)
    assert settings["terrain"]["ranges"]["tread_m"] == [0.25, 0.3]
    assert list(settings["rig"]["cameras"]) == ["front", "back", "left", "right"]
    assert [path.name for path in tmp_path.iterdir()] == ["mine.yaml"]


def test_the_short_options_set_their_settings():
    settings = dry_run("all", "--envs", 32, "--iterations", 3, "--fork-minutes", 0.5, "--cameras", 1)
    assert [settings[section]["num_learning_iterations"] for section in ("expert", "forks", "student")] == [3] * 3
    assert (settings["envs"], settings["forks"]["minutes"], settings["forks"]["steps"]) == (32, 0.5, None)
    assert list(settings["rig"]["cameras"]) == ["down"]


def test_a_dry_run_is_a_whole_config_file(tmp_path):
    printed = rpl_train("all", "--preset", "parity", "--by-stage.stairs.rewards.stumble.weight", -7, "--dry-run").stdout
    (tmp_path / "whole.yaml").write_text(printed)
    again = dry_run("all", "--config", tmp_path / "whole.yaml")
    assert again == yaml.safe_load(printed) and again["by_stage"]["stairs"]["rewards.stumble.weight"] == -7
    assert "leave out --preset" in rpl_train("all", "--config", tmp_path / "whole.yaml", "--preset", "omni").stderr


@pytest.mark.parametrize("section", usage.SUMMARIES)
def test_every_setting_has_a_flag_that_reads_its_value(section):
    settings = tree.leaves(getattr(OMNI, section), section)
    words = []
    for path, value in settings.items():
        words += [flags.flag_of(path), *map(str, flags._flattened(value))]
    assert tree.leaves(flags.parse_section(OMNI, section, words)) == settings


def test_the_help_is_by_section():
    overview = rpl_train("student", "--help").stdout
    assert "--teachers" in overview and "\n  rig " in overview and "\n  forks " not in overview
    assert "--rig.faults" not in overview
    rig = rpl_train("student", "--preset", "omni", "--help", "rig").stdout
    assert "--rig.faults.noise-share" in rig and "--rig.cameras.left.yaw-deg" in rig and "--rewards" not in rig
    assert set(tree.branches(FAST)) - set(usage.SUMMARIES) == {"project", "seed", "envs", "teachers", "by_stage"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("all --rewards.progres.weight 5", "the nearest is --rewards.progress.weight"),
        ("all --expert.learningrate 1e-4", "the nearest is --expert.learning-rate"),
        ("all --sed 2", "the nearest is --seed"),
        ("all --expert.learning-rate fast", "--expert.learning-rate takes a value like 0.001, got fast"),
        ("all --terrain.ranges.tread-m 0.3", "like 0.2 0.42, got 0.3"),
        ("all --student.steps 0.5", "student.steps"),
        ("all --rig.format.far-m inf", "rig.format.far_m"),
        ("all --preset fsat", "no preset fsat"),
        ("all --preset gone.py:mine", "gone.py: no such Python file"),
        ("all --motions gone.npz", "gone.npz: no such motion file"),
        ("all --preset parity --fork-minutes 1", "no forks"),
        (
            "expert base --curriculum.random-levels.hard-bias 1",
            "no effect, since curriculum.levels_are_random is False",
        ),
        ("expert stones --preset parity --terrain.shares.stones 1", "no effect, since each expert has"),
        ("student --expert.learning-rate 1e-4", "no effect on rpl-train student"),
        ("expert stones --rig.format.far-m 3", "no effect on rpl-train expert"),
        ("expert hurdles", "no expert hurdles; they have base, slopes"),
        ("expert stones --terrain.shares.stones 0", "no expert stones"),
        ("eval policy.onnx --terrain.ranges.rough-share 0", "--preset or --config"),
        ("student --student.network.width 32", "no effect, since the student is recurrent"),
        ("student --preset parity --rig.stereo.drop-chance 0", "no effect, since the student is a Transformer"),
        ("student --student.architecture transformer", "as in --preset fast-transformer"),
        ("student --rig head --cameras 2", "not both"),
        ("student --rig gone.toml", "the shipped rigs are down, fast, head, omni"),
        ("walk", "the first word is a command"),
    ],
)
def test_bad_settings_are_refused_in_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = rpl_train(*arguments.split())
    assert result.returncode == 2 and cause in result.stderr and result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_a_misspelt_param_in_a_file_is_refused_in_a_dry_run(tmp_path):
    (tmp_path / "mine.yaml").write_text("rewards: {yaw_rate: {params: {varianse: 0.1}}}")
    result = rpl_train("all", "--config", tmp_path / "mine.yaml", "--dry-run")
    assert result.returncode == 2 and "the nearest is rewards.yaw_rate.params.variance" in result.stderr


def test_only_what_the_user_gives_counts_as_chosen():
    request = parsing.parse("rpl-train", ["all", "--preset", "omni", "--by-stage.student.envs", "64"])
    assert request.chose("envs") and not request.chose("expert.steps")


def test_help_dry_runs_and_refusals_load_neither_torch_nor_holosoma():
    commands = [["all", "--help"], ["all", "--help", "rig"], ["all", "--dry-run"], ["all", "--sed", "2"]]
    code = f"import sys; from rpl_training.cli import main; [main(c) for c in {commands}]; print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    loaded = set(output.splitlines()[-1].split())
    assert "tyro" in loaded and not loaded & {"torch", "warp", "mujoco", "holosoma", "onnxruntime"}
