from dataclasses import fields
from pathlib import Path

import mujoco
import numpy as np
import pytest
from support import SHORT_COURSE

from rpl_sim2sim.course import SECTION_TYPES, Fitted, Step, Turn
from rpl_sim2sim.course.file import LIMITS, load_course
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.sim.world import World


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


def write(tmp_path, *sections, head="width = 1.1"):
    flat = '{kind="flat", length=1}'
    (tmp_path / "c.toml").write_text(f"{head}\nsection = [{flat}, {', '.join(f'{{{s}}}' for s in sections)}, {flat}]")
    return str(tmp_path / "c.toml")


def test_a_section_has_the_file_s_fittings_unless_it_has_its_own(tmp_path):
    sections = ('kind="turn", angle=-90, width=2', 'kind="step", rise=-1, walls="none", rails="left"')
    course = load_course(write(tmp_path, *sections, head='width = 1.1\nwalls = "both"\nfloor = 0'))
    assert course.sections[1:3] == (Fitted(Turn(-90, 1.05), 2, "both"), Fitted(Step(-1), 1.1, "none", "left"))
    assert course.floor == 0


def test_every_key_of_every_kind_has_limits_and_is_documented():
    page = (Path(__file__).parents[3] / "docs" / "sim2sim.md").read_text()
    for kind, section in SECTION_TYPES.items():
        keys = {field.name for field in fields(section)}
        row = next(line for line in page.split("| Kind |")[1].splitlines() if line.startswith(f"| `{kind}` |"))
        assert keys <= {*LIMITS, "open_risers"} and all(f"`{key}`" in row for key in keys)


FLIGHT = 'kind="stairs", steps=8, rise=0.17, tread=0.28'
HALF_TURN = 'kind="turn", angle=180'


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        (['kind="turn", angle=0'], "'angle' must be 1 or more"),
        (['kind="turn", angle=181'], "from -180.0 to 180.0"),
        (['kind="turn", angle=90, radius=0.55, walls="left"'], "section 2: at this width 'radius' must be 0.6 or"),
        (['kind="fanned_stairs", angle=180, steps=3, rise=0.1'], "too few 'steps'"),
        (['kind="fanned_stairs", angle=90, steps=3, rise=0.1', 'kind="gap", length=1'], "0.57 m beyond its top"),
        (['kind="gap", length=3.1'], "from 0.01 to 3.0"),
        (['kind="door", walls=true'], "'walls' must be one of none, left, right, both"),
        ([FLIGHT + ", open_risers=1"], "true or false"),
        (
            [HALF_TURN, 'kind="flat", length=1', HALF_TURN, 'kind="step", rise=0.5'],
            "section 5 is in the way of section 1",
        ),
    ],
)
def test_an_impossible_section_is_refused_by_cause(tmp_path, sections, cause):
    with pytest.raises(InputError, match=cause):
        load_course(write(tmp_path, *sections))


def test_a_stairwell_of_three_storeys_has_headroom(tmp_path):
    course = load_course(write(tmp_path, *[FLIGHT, HALF_TURN] * 5, FLIGHT, head='width = 1.1\nwalls = "both"'))
    world = World(course)
    mujoco.mj_forward(world.model, world.data)
    points_m, _ = course.route.sample(np.arange(1.013, course.route.length_m, 0.28 / 3))
    only_course = np.array([1, 0, 0, 0, 0, 0], np.uint8)
    for point_m in points_m + np.array([0, 0, 1.9]):
        assert mujoco.mj_ray(
            world.model, world.data, point_m, (0, 0, -1), only_course, True, -1, None
        ) == pytest.approx(1.9)
