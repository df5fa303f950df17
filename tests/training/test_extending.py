"""Follows docs/extending.md."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_support import ONE_SMALL_ITERATION, TINY, holosoma_train, rpl_train

from rpl_sim2sim.cli import main as sim2sim_main
from rpl_sim2sim.course import SECTION_TYPES
from rpl_sim2sim.policy.observation import TERMS
from rpl_training.networks.onnx_weights import read_weights

EXAMPLES = Path(__file__).parents[2] / "examples"
EXPERIMENTS, RENDERER = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/extending.md").read_text(), re.S
)


@pytest.mark.long
def test_the_example_goes_through_training_evaluation_export_and_scoring(plugin_folder, capsys):
    shutil.copy(EXAMPLES / "hurdles.py", plugin_folder)
    own = ("--import-file", "hurdles.py")
    assert rpl_train("terrain", "hurdles", "--preset", "hurdles.py:HURDLES").returncode == 0
    assert "it has FAST, HURDLES" in rpl_train("all", "--preset", "hurdles.py:hurdle").stderr
    small = ("--config", TINY, "--iterations", 1, "--envs", 16)
    result = rpl_train("all", "--preset", "hurdles.py:HURDLES", "--rewards.bouncing.weight", -1, *small)
    assert "| hurdles" in result.stdout and "Teacher for hurdles: runs/default/base/" in result.stdout, result.stderr
    assert EventAccumulator("runs/default/base").Reload().Scalars("reward/bouncing")[0].value < 0
    checkpoint, policy = Path("runs/default/student/checkpoint.pt"), Path("runs/default/student/student.onnx")
    assert read_weights(policy)["reflect.output.weight"].any()

    # As in a new process.
    del sys.modules["hurdles"], TERMS["tilt"], SECTION_TYPES["hurdle"]
    for command in (("eval", checkpoint), ("export",)):
        refused = rpl_train(*command)
        assert refused.returncode == 2 and "--import-file hurdles.py" in refused.stderr
    score = ["score", "--policy", str(policy), "--course", str(EXAMPLES / "hurdles.toml"), "--trials", "1"]
    assert sim2sim_main(score) == 2 and "--import-file" in capsys.readouterr().err
    assert "hurdles" not in sys.modules

    assert rpl_train("export", "--output", "again.onnx", *own).returncode == 0
    assert Path("again.onnx").read_bytes() == policy.read_bytes()
    assert rpl_train("eval", checkpoint, "--levels", 2, *own).returncode == 0
    (written,) = plugin_folder.glob("evaluation/*.json")
    assert json.loads(written.read_text())["terrains"]["hurdles"]["episodes"] == 4
    assert sim2sim_main([*score, *own]) == 0 and "Completed 0 of 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('register_observation("tilt"', 'register_observation("lean"', "would observe tilt, which the robot lacks"),
        ("[np.linalg.norm(sources.state.gravity_b[:2])]", "sources.state.gravity_b", "size of tilt"),
        ("@mirrored(signs(1))\ndef friction", "def friction", "friction needs @mirrored"),
        ("hurdles:ReflectiveStudent", "hurdles:Hurdle", "no subclass of Student named 'Hurdle'"),
    ],
    ids=["no twin", "twin of another size", "no mirror", "no network"],
)
def test_a_mistake_in_the_file_is_named_before_anything_trains(right, wrong, cause, plugin_folder):
    (plugin_folder / "hurdles.py").write_text((EXAMPLES / "hurdles.py").read_text().replace(right, wrong))
    result = rpl_train("all", "--preset", "hurdles.py:HURDLES", "--config", TINY, "--iterations", 1)
    assert result.returncode == 2 and cause in result.stderr and not list(plugin_folder.rglob("*.pt"))


def test_settings_become_an_experiment_for_holosomas_launcher(plugin_folder):
    shutil.copy(EXAMPLES / "hurdles.py", plugin_folder)
    (plugin_folder / "my_experiments.py").write_text(EXPERIMENTS)
    result = holosoma_train("--import-file", "my_experiments.py", "exp:hurdles-expert", *ONE_SMALL_ITERATION)
    assert "| hurdles" in result.stdout and result.returncode == 0, result.stdout + result.stderr


def test_the_renderer_works_alone():
    names = {}
    exec(RENDERER, names)
    height_m = names["data"].body("torso_link").xpos[2]
    assert names["depth_m"][:, 0, 67, 120].tolist() == pytest.approx([height_m] * 4, abs=1e-4)
    assert names["inputs"].shape == (4, 1, 27, 48)
