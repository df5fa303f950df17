"""Errors that the commands show as one line, and the exit status of each."""

from __future__ import annotations

import sys
from typing import Callable


class InputError(ValueError):
    """A file or option that cannot be used. The message names the cause; the commands exit with status 2."""


class LinkError(RuntimeError):
    """The other process is gone or silent. The commands exit with status 1."""


def exit_status(program: str, action: Callable[[], None]) -> int:
    """Run `action`, and return 0, or print one line and return 2 (bad input), 1 (lost link) or 130 (interrupted)."""
    try:
        if sys.version_info < (3, 11):
            raise InputError("MuJoCo 4.2 needs Python 3.11 or newer")
        action()
    except (InputError, OSError, LinkError) as error:
        print(f"{program}: error: {error}", file=sys.stderr)
        return 1 if isinstance(error, LinkError) else 2
    except KeyboardInterrupt:
        print(f"{program}: stopped", file=sys.stderr)
        return 130
    return 0
