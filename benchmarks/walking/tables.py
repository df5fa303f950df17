"""The results page's tables, in Markdown."""

from __future__ import annotations

from typing import Any, Iterable, Sequence

from benchmarks.walking.trials import SETS

TRACKING = "tracking"


def _table(*rows: Iterable[Any]) -> str:
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body, ""])


def _counts(way: dict[str, Any] | None) -> str:
    return "" if way is None else f"{way['completed']} ({way['safe']}) of {way['trials']}"


def tables(results: Any, directions: Sequence[str]) -> str:
    """The trials, gait and tracking tables. A cell is empty where `results` lacks a set's direction."""
    rows = {name: [results.get(f"{name}, {direction}") for direction in directions] for name in SETS}
    heads = [direction.capitalize() for direction in directions]
    counts = ((name, *map(_counts, ways)) for name, ways in rows.items() if any(ways))
    parts = [_table(("Completed (safe)", *heads), *counts)]
    for name, ways in rows.items():
        if all(way and "gait" in way for way in ways):
            measures = ((f"`{key}`", *(way["gait"][key] for way in ways)) for key in ways[0]["gait"])
            parts.append(_table((f"Gait on {name}", *heads), *measures))
    if TRACKING in results:
        parts.append(_table(("Error", "Worst"), *((name, f"{value:.3f}") for name, value in results[TRACKING].items())))
    return "\n".join(parts)
