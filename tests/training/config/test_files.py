from dataclasses import fields

import pytest
import yaml

from rpl_sim2sim.errors import InputError
from rpl_training.config import RunConfig, files, tree
from rpl_training.presets import FAST, PARITY, PRESETS

CLEAN = """\
expert:
  learning_rate: 3e-4
rewards:
  progress: {weight: 5}
  yaw_rate: {params: {variance: 1e-1}}
"""


def changes_in(tmp_path, content, preset=FAST):
    path = tmp_path / "mine.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return tree.changes_between(preset, preset.changed(files.read(path).changes_to(preset)))


@pytest.mark.parametrize("name", PRESETS)
def test_a_written_file_gives_the_same_settings_back(name, tmp_path):
    text = files.to_yaml(PRESETS[name], {"commands": ["rpl-train all"]})
    (tmp_path / "config.yaml").write_text(text)
    file = files.read(tmp_path / "config.yaml")
    assert file.is_whole and file.record == {"commands": ["rpl-train all"]}
    assert tree.plain(file.whole()) == tree.plain(PRESETS[name])
    assert yaml.safe_load(text)["student"]["final_learning_rate"] == PRESETS[name].student.final_learning_rate
    assert set(files.SECTIONS) == {field.name for field in fields(RunConfig)}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        f"---\n# Mine\n{CLEAN}\nrig:\n  # cameras: later\n\n",
        "expert.learning_rate: 0.0003\nrewards.progress.weight: 5\nrewards.yaw_rate.params.variance: 0.1",
    ],
    ids=["clean", "windows", "comments", "paths"],
)
def test_a_file_changes_only_what_it_names_however_it_is_saved(content, tmp_path):
    expected = {"expert.learning_rate": 3e-4, "rewards.progress.weight": 5, "rewards.yaw_rate.params.variance": 0.1}
    assert changes_in(tmp_path, content) == expected


def test_a_file_adds_and_removes_entries_and_sets_one_stage(tmp_path):
    head = "{body: torso_link, position_m: [0, 0, 0.4], yaw_deg: 0, pitch_down_deg: 48}"
    assert list(changes_in(tmp_path, f"rig: {{cameras: {{back: null, head: {head}}}}}")["rig.cameras"]) == [
        "front",
        "head",
    ]
    assert changes_in(tmp_path, "by_stage: {student: {envs: 64}}", PARITY) == {"by_stage.student.envs": 64}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("expert: {learning_rat: 1}", "the nearest is expert.learning_rate"),
        ("rewards: {progres: {weight: 1}}", "rewards.progres; the nearest is rewards.progress"),
        ("seed: 1\nseed: 2", "duplicate key"),
        ("seed: [1", "not YAML"),
        ("", "settings by name"),
        ("- seed", "settings by name"),
        ("format_version: 2", "format version 2"),
        ("seed: !!python/object/apply:os.getpid []", "not YAML"),
        ("seed: 1".encode("utf-16"), "UTF-8"),
        ("#" * (2 << 20), "limit of 1 MiB"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_by_cause(content, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        changes_in(tmp_path, content)


def test_a_whole_file_that_has_lost_its_end_is_refused(tmp_path):
    (tmp_path / "cut.yaml").write_text(files.to_yaml(PARITY).partition("\nphysics:")[0])
    with pytest.raises(InputError, match="it lacks physics, by_stage"):
        files.read(tmp_path / "cut.yaml").whole()
