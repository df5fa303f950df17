"""The results page's tables, in Markdown."""

from __future__ import annotations

from collections import Counter
from typing import Any, Iterable, Sequence

from benchmarks.walking.buildings import HELD_SETS
from benchmarks.walking.trials import SETS

TRACKING = "tracking"
EXTREMES = "top speed and squat"


def _table(*rows: Iterable[Any]) -> str:
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body, ""])


def _counts(way: dict[str, Any] | None) -> str:
    return "" if way is None else f"{way['completed']} ({way['safe']}) of {way['trials']}"


def _ends(way: dict[str, Any] | None) -> str:
    """How the trials with a held stick ended, and how far the pelvis stopped short of the obstacle."""
    if way is None:
        return ""
    ends = Counter(trial["result"] for trial in way["failures"]) + Counter(crossed=way["completed"])
    text = ", ".join(f"{count} {end}" for end, count in ends.most_common()) + f" of {way['trials']}"
    short_m = [trial["short_by_m"] for trial in way["failures"] if trial["result"] == "stopped"]
    return f"{text}; {min(short_m):.2f} to {max(short_m):.2f} m short" if short_m else text


def tables(results: Any, directions: Sequence[str]) -> str:
    """The trials, gait and tracking tables. A cell is empty where `results` lacks a set's direction."""
    rows = {name: [results.get(f"{name}, {direction}") for direction in directions] for name in SETS}
    heads = [direction.capitalize() for direction in directions]
    counts = [(name, *map(_counts, ways)) for name, ways in rows.items() if any(ways) and name not in HELD_SETS]
    ends = [(name, *map(_ends, rows[name])) for name in HELD_SETS if any(rows[name])]
    parts = [
        _table((title, *heads), *body) for title, body in (("Completed (safe)", counts), ("Stick held", ends)) if body
    ]
    for name, ways in rows.items():
        if all(way and "gait" in way for way in ways):
            measures = ((f"`{key}`", *(way["gait"][key] for way in ways)) for key in ways[0]["gait"])
            parts.append(_table((f"Gait on {name}", *heads), *measures))
    errors = {**results.get(TRACKING, {}), **results.get(EXTREMES, {})}
    if errors:
        parts.append(_table(("Error", "Worst"), *((name, f"{value:.3f}") for name, value in errors.items())))
    return "\n".join(parts)
