from dataclasses import replace

import pytest
import torch

from rpl_sim2sim.errors import InputError
from rpl_training.ops import files


def test_a_failed_save_leaves_the_last_checkpoint(tmp_path):
    path = tmp_path / "checkpoint.pt"
    files.write(path, "teacher", {"value": 1})
    with pytest.raises(Exception, match=r"pickle|local"):
        files.write(path, "teacher", {"value": lambda: 2})
    assert files.read(path, "teacher")["value"] == 1 and list(tmp_path.iterdir()) == [path]


def test_every_read_gives_a_copy_of_what_is_in_the_file_now(tmp_path):
    path = tmp_path / "teacher.pt"
    for value in (1.0, 2.0):
        files.write(path, "teacher", {"layers": [{"weight": torch.tensor(value)}]})
        files.read(path)["layers"][0].pop("weight").zero_()
        assert files.read(path)["layers"] == [{"weight": value}]
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        files.read(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"not a checkpoint", "damaged"),
        ({"weights": replace}, "plain data"),
        ({"model": 1}, "not written by rpl-train"),
        ({"format_version": 2, "kind": "teacher"}, "format version 2"),
        ({"format_version": 1, "kind": "student checkpoint"}, "student checkpoint"),
    ],
)
def test_unusable_files_are_refused_by_cause(tmp_path, content, cause):
    path = tmp_path / "teacher.pt"
    path.write_bytes(content) if isinstance(content, bytes) else torch.save(content, path)
    with pytest.raises(InputError, match=cause):
        files.read(path, "teacher")


def test_the_last_few_versions_of_a_file_are_kept(tmp_path):
    for version in "abcd":
        files.keep_copy(tmp_path / "state.pt", 2)
        (tmp_path / "state.pt").write_text(version)
    kept = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert kept == {"state.pt": "d", "state-1.pt": "c", "state-2.pt": "b"}
