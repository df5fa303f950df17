"""How the commands talk to the operator."""

from __future__ import annotations

import sys
from typing import Callable


def voice(name: str) -> Callable[[str], None]:
    """A function that prints a line to standard error, after the speaker's name."""
    return lambda message: print(f"{name}: {message}", file=sys.stderr, flush=True)
