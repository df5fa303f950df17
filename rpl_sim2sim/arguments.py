"""What the two commands share: checked numbers, and errors as one line with an exit status."""

from __future__ import annotations

import argparse
import math
from typing import Callable, Sequence

from rpl_sim2sim.errors import exit_status


def number(kind: type, low: float, high: float = math.inf) -> Callable[[str], float]:
    """An argparse type for a finite number within bounds."""

    def parse(text: str) -> float:
        value = kind(text)
        if not low <= value <= high or value == math.inf:
            bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"must be {bounds}, got {text}")
        return value

    parse.__name__ = kind.__name__
    return parse


def run_command(
    parser: argparse.ArgumentParser, action: Callable[[argparse.Namespace], None], argv: Sequence[str] | None
) -> int:
    options = parser.parse_args(argv)
    return exit_status(parser.prog, lambda: action(options))
