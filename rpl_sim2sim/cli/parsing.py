"""Parses a command line with tyro, and refuses a bad one in one line."""

from __future__ import annotations

import io
import re
from contextlib import redirect_stderr
from typing import Any, Sequence

import tyro

from rpl_sim2sim.cli.options import COMMANDS
from rpl_sim2sim.errors import InputError

PROGRAM = "rpl-sim2sim"


def parse(argv: Sequence[str] | None) -> Any:
    """One of the dataclasses in COMMANDS. Help is printed, and exits."""
    complaint = io.StringIO()
    try:
        with redirect_stderr(complaint):
            return tyro.extras.subcommand_cli_from_dict(
                COMMANDS,
                prog=PROGRAM,
                description="Run an RPL policy on a G1, in MuJoCo or for real.",
                args=argv,
                config=(tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff),
            )
    except SystemExit as stop:
        if not stop.code:
            raise
        raise InputError(f"{_first_paragraph(complaint.getvalue())}; see --help") from None


def _first_paragraph(box: str) -> str:
    """tyro draws a box: a title in its top edge, then the cause, a rule, and advice."""
    cause = re.split(r"─{3,} *│|╰", box.partition("\n")[2])[0]
    return " ".join(cause.replace("│", " ").split()).rstrip(".")
