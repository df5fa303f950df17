"""Reads a table of numbers from a CSV file, as a program or a spreadsheet saves it."""

from __future__ import annotations

import csv
import io
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.text_files import read_text

MAX_FILE_BYTES = 256 << 20
SEPARATORS = "\t;, "
"""The first that the last line has counts. With an earlier one, a comma is a decimal comma."""
AS_IN_PYTHON = str.maketrans({",": ".", "\N{MINUS SIGN}": "-"})


class Table(NamedTuple):
    """Rows of numbers."""

    names: list[str]
    """The last row of text above the numbers, if there is one."""
    values: np.ndarray
    """As [row, column]."""
    lines: list[int]
    """Each row's line in the file."""


def read_table(path: Path) -> Table:
    """Titles and headers above the numbers are skipped, and so are empty rows and empty cells at a row's end."""
    text = read_text(path, MAX_FILE_BYTES)
    last_line = text.rstrip().rpartition("\n")[2]
    separator = next((mark for mark in SEPARATORS if mark in last_line), ",")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    names: list[str] = []
    rows: dict[int, list[float]] = {}
    try:
        for cells in map(_trimmed, reader):
            if cells and not rows and sum(map(_is_number, cells)) <= len(cells) // 2:
                names = cells
            elif cells:
                rows[reader.line_num] = _numbers(cells, expected=len(next(iter(rows.values()), cells)))
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    if not rows:
        raise InputError(f"{path} has no rows of numbers")
    return Table(names, np.array(list(rows.values())), list(rows))


def _trimmed(cells: Sequence[str]) -> list[str]:
    trimmed = [cell.strip() for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed


def _numbers(cells: Sequence[str], expected: int) -> list[float]:
    if len(cells) != expected:
        raise InputError(f"it has {len(cells)} values, and the first row has {expected}")
    try:
        return [float(cell.translate(AS_IN_PYTHON)) for cell in cells]
    except ValueError:
        column = [_is_number(cell) for cell in cells].index(False)
        raise InputError(f"column {column + 1} is {cells[column][:40]!r}, which is not a number") from None


def _is_number(cell: str) -> bool:
    try:
        float(cell.translate(AS_IN_PYTHON))
    except ValueError:
        return False
    return True
