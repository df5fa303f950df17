import math
import shutil
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from training_support import (
    FULL_SIZE,
    LANES,
    LANES_AT_ANY_HEADING,
    NO_REWARDS,
    crossings_by_shipped_teachers,
    make_env,
    small,
)

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.config.terrain import OBSTACLE_KINDS
from rpl_training.ops import files
from rpl_training.presets.changes import with_params, with_tile_ranges


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content["upper"]["groups"]["proprioception"].update(frames=3), r"proprioception.*'frames': 3"),
        (lambda content: content["control"].update({"left_knee_joint.kp": 200.0}), "left_knee_joint.kp = 200.*has 150"),
        (lambda content: content["lower"]["groups"]["height_map"]["clips"].update(height_scan=(-2, 2)), r"\(-2, 2\)"),
        (
            lambda content: content["lower"]["groups"]["height_map"]["params"]["height_scan"].update(points=(8, 32)),
            r"\(8, 32\)",
        ),
        (lambda content: content["lower"].update(hidden_sizes=(512, 256, 256, 64)), r"hidden.6.weight as \(128, 256"),
    ],
)
def test_a_teacher_for_another_task_is_refused(env, teacher_file, tmp_path, change, cause):
    content = files.read(teacher_file, "teacher")
    change(content)
    torch.save(content, tmp_path / "other.pt")
    with pytest.raises(InputError, match=cause):
        teachers.read(tmp_path / "other.pt", env)


def test_teachers_are_found_in_a_folder(tmp_path):
    paths = [tmp_path / name for name in ("slopes.pt", "stairs/teacher.pt", "stairs_down.pt", "stones/teacher.pt")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert teachers.find([tmp_path], OBSTACLE_KINDS, OBSTACLE_KINDS) == dict(zip(OBSTACLE_KINDS, paths))
    paths[-1].unlink()
    with pytest.raises(InputError, match="no teacher for stones"):
        teachers.find([tmp_path], OBSTACLE_KINDS, OBSTACLE_KINDS)
    with pytest.raises(InputError, match="one each for slopes"):
        teachers.find(paths[:2], OBSTACLE_KINDS, OBSTACLE_KINDS)


def test_a_teacher_is_fetched_from_wandb(teacher_file, tmp_path, monkeypatch):
    api = mock.Mock()
    api.run().file().download = lambda root, **_: SimpleNamespace(name=shutil.copy(teacher_file, root))
    monkeypatch.setattr("wandb.Api", lambda: api)
    monkeypatch.setenv("HOLOSOMA_CACHE_DIR", str(tmp_path))
    (path,) = teachers.find(["wandb://lab/rpl/run7/teacher.pt"], ["stones"], ["stones"]).values()
    api.run.assert_called_with("lab/rpl/run7")
    assert path.read_bytes() == teacher_file.read_bytes()
    api.run.side_effect = ValueError("Could not find run")
    with pytest.raises(InputError, match=r"run8.*Could not find run"):
        teachers.find(["wandb://lab/rpl/run8/teacher.pt"], ["stones"], ["stones"])


@pytest.mark.slow
def test_the_shipped_teachers_cross_middling_terrain():
    unpaused = with_params(LANES, "command", "locomotion", crossing_pause_chance=0.0)
    env = make_env(small(unpaused, num_envs=16, levels=3, reward=NO_REWARDS, **FULL_SIZE))
    env.terrain.assign_kinds(dict.fromkeys(OBSTACLE_KINDS, 1.0))
    assert crossings_by_shipped_teachers(env) >= 15


@pytest.mark.slow
def test_the_shipped_teacher_crosses_middling_terrain_sideways():
    short = with_tile_ranges(LANES_AT_ANY_HEADING, obstacle_length_m=(1.8, 1.8), second_obstacle_share=0.0)
    env = make_env(
        small(
            with_params(short, "command", "locomotion", crossing_pause_chance=0.0),
            num_envs=16,
            levels=3,
            reward=NO_REWARDS,
            **FULL_SIZE,
        )
    )
    env.terrain.assign_kinds(dict.fromkeys(OBSTACLE_KINDS, 1.0))
    env.command.fixed_facing_rad.copy_(torch.tensor([-1, 1] * 8) * math.pi / 2)
    assert crossings_by_shipped_teachers(env, "omni.pt") >= 15
