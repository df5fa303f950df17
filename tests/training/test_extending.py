"""Follows docs/extending.md."""

import re
from pathlib import Path

import pytest
from support import run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_support import ONE_SMALL_ITERATION, holosoma_train, rpl_train

from rpl_sim2sim.policy.network import Network

PLUGIN, RENDERER = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/extending.md").read_text(), re.S
)


def test_a_terrain_a_reward_and_a_camera_come_from_outside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_rpl.py").write_text(PLUGIN)
    assert rpl_train("terrain", "my_rpl:hurdle").returncode == 0

    def train(preset, *options):
        result = holosoma_train("--import-file", "my_rpl.py", preset, *ONE_SMALL_ITERATION, *options)
        assert "| hurdles" in result.stdout and result.returncode == 0, result.stdout + result.stderr

    train("exp:my-expert")
    (teacher,) = tmp_path.rglob("teacher.pt")
    assert EventAccumulator(str(teacher.parent)).Reload().Scalars("reward/bouncing")[0].value < 0
    train("exp:my-student", "--training.teacher-checkpoint", teacher)
    (policy,) = tmp_path.rglob("student.onnx")
    assert [camera.name for camera in Network(policy).description.cameras] == ["front", "back", "head"]
    assert "Completed 0 of 1" in run("rpl_sim2sim", "score", "--policy", policy, "--trials", 1).stdout


def test_the_renderer_works_alone():
    names = {}
    exec(RENDERER, names)
    height_m = names["data"].body("torso_link").xpos[2]
    assert names["depth_m"][:, 0, 67, 120].tolist() == pytest.approx([height_m] * 4, abs=1e-4)
    assert names["inputs"].shape == (4, 1, 27, 48)
