"""The results page's tables, in Markdown."""

from __future__ import annotations

from typing import Any, Iterable, Sequence

from benchmarks.walking.trials import SETS

TRACKING = "tracking"


def _table(*rows: Iterable[Any]) -> str:
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body, ""])


def tables(results: dict[str, Any], directions: Sequence[str]) -> str:
    """The trials, gait and tracking tables, of the sets that `results` has in every direction."""
    keys = {name: [f"{name}, {direction}" for direction in directions] for name in SETS}
    whole = {name: [results[key] for key in row] for name, row in keys.items() if set(row) <= set(results)}
    counts = ((name, *(f"{way['completed']} of {way['trials']}" for way in ways)) for name, ways in whole.items())
    heads = [direction.capitalize() for direction in directions]
    parts = [_table(("Trials", *heads), *counts)]
    for name, ways in whole.items():
        if "gait" in ways[0]:
            measures = ((f"`{key}`", *(way["gait"][key] for way in ways)) for key in ways[0]["gait"])
            parts.append(_table((f"Gait on {name}", *heads), *measures))
    if TRACKING in results:
        parts.append(_table(("Error", "Worst"), *((name, f"{value:.3f}") for name, value in results[TRACKING].items())))
    return "\n".join(parts)
