"""From a command line to an exit status."""

from __future__ import annotations

import gc
import importlib.util
import shlex
import sys
import warnings
from typing import Sequence

from rpl_sim2sim.errors import InputError, exit_status, require_python_3_11

PROGRAM = "rpl-train"
INSTALL = "pip install '.[train]' && pip install --no-deps holosoma==0.0.3"
ALLOCATIONS_PER_COLLECTION = 50_000
"""At Python's 700, looking for cycles takes a sixth of the time that torch and Holosoma need to load."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, or 2 for bad input, or 130 if it was interrupted."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    return exit_status(PROGRAM, lambda: _run(arguments))


def _run(arguments: list[str]) -> None:
    require_python_3_11(PROGRAM)
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    if importlib.util.find_spec("holosoma") is None:
        raise InputError(f"training needs more packages; from RPL's checkout, run: {INSTALL}")
    _quieten_libraries()
    from rpl_training.cli import commands, parsing
    from rpl_training.config.files import to_yaml

    request = parsing.parse(PROGRAM, arguments)
    if request is None:
        return
    if getattr(request.options, "dry_run", False):
        print(to_yaml(request.config), end="")
        return
    try:
        commands.BY_OPTIONS[type(request.options)](request._replace(command=shlex.join([PROGRAM, *arguments])))
    except RuntimeError as error:
        # Torch's and Warp's words for it; Warp has no error type of its own.
        if not any(words in str(error) for words in ("out of memory", "Failed to allocate")):
            raise
        flags = [f"--{name}" for name in ("envs", "episodes") if hasattr(request.options, name)]
        raise InputError(f"out of memory; lower {' or '.join(flags)}") from error


def _quieten_libraries() -> None:
    from loguru import logger

    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    # W&B's own models draw these from pydantic at every start.
    warnings.filterwarnings("ignore", module="pydantic")
    # Holosoma scripts its helpers as it loads.
    warnings.filterwarnings("ignore", "`torch.jit.script` is")
