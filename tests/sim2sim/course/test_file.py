import pytest
from support import SHORT_COURSE

from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.errors import InputError


@pytest.mark.parametrize(
    "encode", [lambda text: text.replace("\n", "\r\n").encode(), lambda text: text.encode("utf-8-sig")]
)
def test_files_from_windows_load_like_clean_ones(tmp_path, encode):
    (tmp_path / "clean.toml").write_text(SHORT_COURSE)
    (tmp_path / "saved.toml").write_bytes(encode(SHORT_COURSE))
    assert load_course(str(tmp_path / "saved.toml")) == load_course(str(tmp_path / "clean.toml"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tread =", "traed =", "section 2: unknown key 'traed'"),
        ("width", "widht", "unknown key 'widht'"),
        (", gap = 0.25", "", "section 4: 'gap' is missing"),
        ("length = 1.6", "length = -1.6", "'length' must be a number from"),
        ("length = 1.6", "length = nan", "got nan"),
        ("length = 1.6", 'length = "1.6"', "got '1.6'"),
        ("length = 1.6", "length = 0.2", "the robot starts here"),
        ("steps = 2", "steps = 2.5", "whole number"),
        ("steps = 2", "steps = true", "whole number"),
        ("steps = 2", "steps = 1000000000", "from 1 to 200"),
        ("steps = 2, rise = 0.12, tread = 0.28", "steps = 200, rise = 0.1, tread = 4", "the limit is 400 m"),
        ('"stairs"', '"steps"', "must be one of flat, slope, stairs, stones"),
        ("width = 1.5", "width = 1,5", "line 2"),
        ("width", "format_version = 2\nwidth", "format version 2"),
    ],
)
def test_a_faulty_course_is_refused_by_cause(tmp_path, old, new, cause):
    path = tmp_path / "course.toml"
    path.write_text(SHORT_COURSE.replace(old, new))
    with pytest.raises(InputError, match=cause):
        load_course(str(path))
