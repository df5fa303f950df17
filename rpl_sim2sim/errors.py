"""Errors that the commands show as one line, and the exit status of each."""

from __future__ import annotations

import math
import sys
from typing import Callable


class InputError(ValueError):
    """A file or option that cannot be used. The message names the cause; the commands exit with status 2."""


class DepthError(InputError):
    """The policy has no depth, or none that is recent enough for walking."""


class OutputError(RuntimeError):
    """The network gave an action that must not reach the motors."""


class LinkError(RuntimeError):
    """The other process is gone or silent. The commands exit with status 1."""


def require_within(name: str, value: float, low: float, high: float = math.inf) -> None:
    """Raise InputError unless `value` is finite and from `low` to `high`."""
    if not low <= value <= high or value == math.inf:
        bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be {bounds}, got {value}")


def require_python_3_11(what: str) -> None:
    """Raise InputError on an older Python, which has neither MuJoCo 4.2 nor a reader of TOML."""
    if sys.version_info < (3, 11):
        raise InputError(f"{what} needs Python 3.11 or newer")


def exit_status(program: str, action: Callable[[], None]) -> int:
    """Run `action`, and return 0, or print one line and return 2 (bad input), 1 (lost link) or 130 (interrupted)."""
    try:
        action()
    except (InputError, OSError, LinkError) as error:
        print(f"{program}: error: {error}", file=sys.stderr)
        return 1 if isinstance(error, LinkError) else 2
    except KeyboardInterrupt:
        print(f"{program}: stopped", file=sys.stderr)
        return 130
    return 0
