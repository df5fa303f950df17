"""Reads and checks course files."""

from __future__ import annotations

import dataclasses
import math
import re
from pathlib import Path
from typing import Any, Collection, Sequence

from rpl_sim2sim.assets import COURSES_DIR
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.kinds import SECTION_TYPES
from rpl_sim2sim.course.route import Route
from rpl_sim2sim.course.sections import Flat, Section
from rpl_sim2sim.course.sides import SIDES, Fitted, tightest_radius_m
from rpl_sim2sim.course.turns import Bend, FannedStairs
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.text_files import read_toml

FORMAT_VERSION = 1
MESH_SUFFIXES = (".obj", ".stl", ".glb", ".xml")
MAX_FILE_BYTES = 1 << 20
MAX_LENGTH_M = 400.0
MAX_BOXES = 2000
MIN_START_LENGTH_M = 0.6
LEAST_TURN_DEG = 1.0
WIDEST_FANNED_STEP_DEG = 45.0
FITTINGS = ("width", "walls", "rails")
"""Any section may have these keys. At the top of a file they are for every section that does not."""
OWN_KIND_ADVICE = "A kind of your own needs --import-file"

LIMITS: dict[str, tuple[float, float]] = {
    "width": (0.3, 20.0),
    "length": (0.01, 100.0),
    "angle": (-45.0, 45.0),
    "steps": (1, 200),
    "rise": (-0.5, 0.5),
    "tread": (0.1, 5.0),
    "count": (1, 200),
    "size": (0.05, 2.0),
    "gap": (0.0, 2.0),
    "stagger": (-1.0, 1.0),
    "floor": (0.0, 100.0),
    "radius": (0.15, 50.0),
    "nosing": (0.0, 0.05),
    "uneven": (0.0, 0.05),
    "scatter": (0.0, 0.2),
    "side_gap": (0.0, 2.0),
    "seed": (0, 2**32 - 1),
    "height": (0.01, 3.0),
    "breadth": (0.05, 20.0),
    "opening": (0.1, 20.0),
    "turn.angle": (-180.0, 180.0),
    "fanned_stairs.angle": (-180.0, 180.0),
    "step.rise": (-3.0, 3.0),
    "gap.length": (0.01, 3.0),
    "stone_field.uneven": (0.0, 0.2),
    "table.length": (0.2, 100.0),
    "table.height": (0.2, 3.0),
}
"""By key, or by kind and key where one kind differs. Keys with whole limits take whole numbers."""


def shipped_courses() -> list[str]:
    """The names that `load_course` knows."""
    return sorted(path.stem for path in COURSES_DIR.glob("*.toml"))


def load_course(name_or_file: str, route: str | Sequence[Sequence[float]] | None = None) -> Course:
    """Read a shipped course, a TOML file, or a mesh with the points of a `route` through it, such as "0,0 4,0 4,3".

    Raises InputError, naming the cause, for one that cannot be used.
    """
    path = COURSES_DIR / f"{name_or_file}.toml" if name_or_file in shipped_courses() else Path(name_or_file)
    if not path.exists():
        raise InputError(f"{path}: no such file; the shipped courses are {', '.join(shipped_courses())}")
    is_mesh = path.suffix.lower() in MESH_SUFFIXES
    if route is not None and not is_mesh:
        raise InputError(f"{path}: a route is for a mesh ({', '.join(MESH_SUFFIXES)}); a course file has its own")
    table = {} if is_mesh else read_toml(path, MAX_FILE_BYTES)
    try:
        return _mesh_course(path, route) if is_mesh else _course(table)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _mesh_course(path: Path, route: str | Sequence[Sequence[float]] | None) -> Course:
    # Only meshes need these modules' libraries.
    from rpl_sim2sim.course.mesh_file import read_mesh
    from rpl_sim2sim.course.survey import survey

    if route is None:
        raise InputError('a mesh needs a route through it, as in --route "0,0 4,0 4,3"')
    waypoints_m = _waypoints_m(route)
    length_m = Route.through(waypoints_m).length_m
    mesh = read_mesh(path)
    # After the mesh, since a route in millimetres is better explained by a mesh in millimetres.
    _require_short(length_m, "the route is")
    return survey(mesh, waypoints_m)


def _waypoints_m(route: str | Sequence[Sequence[float]]) -> list[list[float]]:
    points: Any = (
        [word.split(",") for word in re.sub(r"\s*,\s*", ",", route).split()] if isinstance(route, str) else route
    )
    waypoints_m = []
    for number, point in enumerate(points, start=1):
        try:
            waypoints_m.append([float(value) for value in point])
        except (TypeError, ValueError):
            waypoints_m.append([])
        if len(waypoints_m[-1]) not in (2, 3) or not all(map(math.isfinite, waypoints_m[-1])):
            raise InputError(f"point {number} of the route must be x,y or x,y,z in metres; got {point!r}")
    return waypoints_m


def _require_short(length_m: float, what: str) -> None:
    if length_m > MAX_LENGTH_M:
        raise InputError(f"{what} {length_m:.0f} m long; the limit is {MAX_LENGTH_M:.0f} m")


def _course(table: dict[str, Any]) -> Course:
    version = table.get("format_version", 1)
    if version != FORMAT_VERSION:
        raise InputError(f"format version {version!r}; this release reads {FORMAT_VERSION}")
    _check_keys(table, required=("width", "section"), optional=("format_version", "walls", "rails", "floor"))
    shared = {key: _value(key, table[key]) for key in FITTINGS if key in table}
    entries = table["section"]
    if not isinstance(entries, list) or len(entries) < 2:
        raise InputError("'section' must be a list of at least two tables")
    sections = []
    for number, entry in enumerate(entries, start=1):
        try:
            sections.append(_section(entry, shared))
        except InputError as error:
            raise InputError(f"section {number}: {error}") from None

    if sections[0].kind != Flat.kind or sections[0].length < MIN_START_LENGTH_M:
        raise InputError(f"section 1: the robot starts here, so it must be flat and {MIN_START_LENGTH_M} m or longer")
    course = Course(shared["width"], tuple(sections), _value("floor", table["floor"]) if "floor" in table else None)
    _require_short(course.boundaries_m[-1], "the course is")
    if len(course.boxes(base_z_m=0.0)) > MAX_BOXES:
        raise InputError(f"more than the limit of {MAX_BOXES} boxes: flats, steps, stones, walls and the like")
    course.require_clear_lanes()
    return course


def _section(entry: Any, shared: dict[str, Any]) -> Section | Fitted:
    if not isinstance(entry, dict):
        raise InputError(f"must be a table, got {entry!r}")
    section_type: Any = SECTION_TYPES.get(str(entry.get("kind")))
    if section_type is None:
        found = repr(entry["kind"]) if "kind" in entry else f"only the keys {', '.join(map(repr, entry))}"
        raise InputError(f"'kind' must be one of {', '.join(SECTION_TYPES)}; got {found}. {OWN_KIND_ADVICE}")
    fields = dataclasses.fields(section_type)
    required = [field.name for field in fields if field.default is dataclasses.MISSING and field.name != "radius"]
    optional = [field.name for field in fields if field.name not in required]
    _check_keys(entry, ["kind", *required], [*optional, *FITTINGS])
    values = {key: _value(key, value, section_type.kind) for key, value in entry.items() if key != "kind"}
    fittings = {**shared, **{key: values.pop(key) for key in FITTINGS if key in values}}
    if issubclass(section_type, Bend):
        values.setdefault("radius", tightest_radius_m(fittings["width"]))
    section = section_type(**values)
    if isinstance(section, Bend) and abs(section.angle) < LEAST_TURN_DEG:
        raise InputError(f"'angle' must be {LEAST_TURN_DEG:g} or more to either side, got {section.angle!r}")
    if isinstance(section, FannedStairs) and abs(section.angle) > WIDEST_FANNED_STEP_DEG * section.steps:
        raise InputError(f"too few 'steps': each may turn by {WIDEST_FANNED_STEP_DEG:g} degrees at most")
    return section if fittings == {"width": shared["width"]} else Fitted(section, **fittings)


def _check_keys(table: dict[str, Any], required: Collection[str], optional: Collection[str]) -> None:
    known = [*required, *optional]
    for key in table:
        if key not in known:
            raise InputError(f"unknown key {key!r}; the keys here are {', '.join(known)}")
    for key in required:
        if key not in table:
            raise InputError(f"{key!r} is missing")


def _value(key: str, value: Any, section_kind: str = "") -> Any:
    if key in ("walls", "rails"):
        if not isinstance(value, str) or value not in SIDES:
            raise InputError(f"{key!r} must be one of {', '.join(SIDES)}; got {value!r}")
        return value
    if key == "open_risers":
        if not isinstance(value, bool):
            raise InputError(f"{key!r} must be true or false, got {value!r}")
        return value
    if not SECTION_TYPES.get(section_kind, Flat).__module__.startswith("rpl_sim2sim.") and key not in FITTINGS:
        return _own_value(key, value)
    low, high = LIMITS.get(f"{section_kind}.{key}", LIMITS[key])
    kind = type(low)
    if type(value) not in (int, float) or not low <= value <= high or kind(value) != value:
        raise InputError(f"{key!r} must be a {'whole ' * (kind is int)}number from {low} to {high}, got {value!r}")
    return kind(value)


def _own_value(key: str, value: Any) -> Any:
    """A field of a user's own kind of section, whose limits only that section knows."""
    if key == "length":
        return _value(key, value)
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{key!r} must be a finite number, got {value!r}")
    return value
