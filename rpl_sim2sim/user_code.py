"""Imports the Python files that a user names on the command line. No other file is ever imported for them."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType

from rpl_sim2sim.errors import InputError

IMPORTED_FILES: dict[str, Path] = {}
"""By module name, so that child processes can import them too."""


def import_file(path: Path) -> ModuleType:
    """Import a Python file under its own name, so that `NAME:function` finds what is in it."""
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"{path}: no such Python file")
    if not path.stem.isidentifier():
        raise InputError(f"{path} cannot be imported; give it a name of letters, digits and underscores")
    sys.path.insert(0, str(path.absolute().parent))
    try:
        module = importlib.import_module(path.stem)
    except ModuleNotFoundError as error:
        raise InputError(f"{path} needs {error.name}, which is not installed") from error
    if Path(module.__file__ or "").resolve() != path.resolve():
        raise InputError(f"{path} has the name of another module; rename it")
    IMPORTED_FILES[path.stem] = path.absolute()
    return module
