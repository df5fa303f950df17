"""Follows docs/extending.md."""

import json
import re
from pathlib import Path

import pytest
from support import run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_support import ONE_SMALL_ITERATION, TINY, holosoma_train, rpl_train

from rpl_sim2sim.policy.network import Network

PLUGIN, EXPERIMENTS, RENDERER = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/extending.md").read_text(), re.S
)


def test_a_terrain_a_reward_and_a_camera_go_through_training_evaluation_and_scoring(plugin_folder):
    (plugin_folder / "my_rpl.py").write_text(PLUGIN)
    assert rpl_train("terrain", "hurdles", "--preset", "my_rpl.py:hurdles").returncode == 0
    assert "it has FAST, hurdles" in rpl_train("all", "--preset", "my_rpl.py:hurdle").stderr
    small = ("--config", TINY, "--iterations", 1)
    result = rpl_train("all", "--preset", "my_rpl.py:hurdles", "--rewards.bouncing.weight", -1, *small)
    assert "| hurdles" in result.stdout and "Teacher for hurdles: runs/default/base/" in result.stdout, result.stderr
    assert EventAccumulator("runs/default/base").Reload().Scalars("reward/bouncing")[0].value < 0
    policy = Path("runs/default/student/student.onnx")
    assert [camera.name for camera in Network(policy).description.cameras] == ["front", "back", "head"]
    assert "Completed 0 of 1" in run("rpl_sim2sim", "score", "--policy", policy, "--trials", 1).stdout

    refused = rpl_train("eval", policy, "--levels", 2)
    assert refused.returncode == 2 and "--import-file my_rpl.py" in refused.stderr
    assert rpl_train("eval", policy, "--levels", 2, "--import-file", "my_rpl.py").returncode == 0
    (written,) = plugin_folder.glob("evaluation/*.json")
    assert json.loads(written.read_text())["terrains"]["hurdles"]["episodes"] == 4


def test_settings_become_an_experiment_for_holosomas_launcher(plugin_folder):
    (plugin_folder / "my_rpl.py").write_text(PLUGIN)
    (plugin_folder / "my_experiments.py").write_text(EXPERIMENTS)
    result = holosoma_train("--import-file", "my_experiments.py", "exp:hurdles-expert", *ONE_SMALL_ITERATION)
    assert "| hurdles" in result.stdout and result.returncode == 0, result.stdout + result.stderr


def test_the_renderer_works_alone():
    names = {}
    exec(RENDERER, names)
    height_m = names["data"].body("torso_link").xpos[2]
    assert names["depth_m"][:, 0, 67, 120].tolist() == pytest.approx([height_m] * 4, abs=1e-4)
    assert names["inputs"].shape == (4, 1, 27, 48)
