"""Camera rigs as TOML files, whose tables are those of a `RigConfig`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.text_files import read_toml

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1 << 16
MOST_CAMERAS = 8
RIGS_DIR = Path(__file__).parents[1] / "data" / "rigs"


def shipped_names() -> list[str]:
    """The names that `read_rig` knows."""
    return sorted(path.stem for path in RIGS_DIR.glob("*.toml"))


def read_rig(name_or_file: str) -> dict[str, Any]:
    """The tables of a shipped rig or of a file. Their values are not yet checked."""
    path = RIGS_DIR / f"{name_or_file}.toml" if name_or_file in shipped_names() else Path(name_or_file)
    if not path.is_file():
        raise InputError(f"{path}: no such rig file; the shipped rigs are {', '.join(shipped_names())}")
    tables = read_toml(path, MAX_FILE_BYTES)
    if (version := tables.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}; this release reads {FORMAT_VERSION}")
    if not isinstance(tables.get("cameras"), dict) or not 1 <= len(tables["cameras"]) <= MOST_CAMERAS:
        raise InputError(f"{path} needs from 1 to {MOST_CAMERAS} cameras, each in a table such as [cameras.front]")
    return tables
