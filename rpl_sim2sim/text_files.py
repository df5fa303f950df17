"""Reads the text files that users write: courses, rigs, settings and tables."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from rpl_sim2sim.errors import InputError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read_text(path: Path, max_bytes: int) -> str:
    """A UTF-8 file's text, without the byte order mark that Windows puts first."""
    with path.open("rb") as file:
        content = file.read(max_bytes + 1)
    if len(content) > max_bytes:
        limit = f"{max_bytes >> 20} MiB" if max_bytes >> 20 else f"{max_bytes >> 10} KiB"
        raise InputError(f"{path} is larger than the limit of {limit}")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text, at line {line}; save it as UTF-8") from None


def read_toml(path: Path, max_bytes: int) -> dict[str, Any]:
    """A TOML file's tables."""
    try:
        return tomllib.loads(read_text(path, max_bytes))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
