"""An evaluation as a table for the console, and as one HTML file with its plot inside."""

from __future__ import annotations

import base64
import hashlib
import html
import io
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

CHARTS_PER_ROW = 4
_PAGE = """<!doctype html>
<meta charset="utf-8"><title>RPL evaluation</title>
<style>body {{ font-family: sans-serif; margin: 2em }} td, th {{ padding: 0.3em 1em; text-align: right }}</style>
<h1>{policy}</h1>
<p>Success over all levels, with 95% intervals. Seed {seed}. The task is {task}.</p>
<table>{rows}</table>
<p>The paper's mean level is not monotonic in skill: of ten levels, a flawless policy gets 6.0,
and a worse one can get more.</p>
<img alt="Success by level" src="data:image/png;base64,{picture}">
"""


def table(result: dict[str, Any]) -> list[list[str]]:
    """A heading, and a row for each terrain."""

    def cell(rate: dict[str, Any]) -> str:
        return "{:.0%} ({:.0%} to {:.0%})".format(rate["rate"], *rate["interval"])

    directions = next(iter(result["terrains"].values()))["directions"]
    rows = [["terrain", "success", *directions, "paper's mean level"]]
    for kind, terrain in result["terrains"].items():
        ways = [cell(terrain["directions"][name]) if name in terrain["directions"] else "" for name in directions]
        rows.append([kind, cell(terrain), *ways, f"{terrain['paper_mean_level']:.1f}"])
    return rows


def print_table(rows: list[list[str]]) -> None:
    """Print rows of text in aligned columns."""
    widths = [max(map(len, column)) + 3 for column in zip(*rows)]
    for row in rows:
        print("".join(map(str.ljust, row, widths)).rstrip())


def write(result: dict[str, Any], folder: Path) -> Path:
    """Write an evaluation as JSON and HTML, and return the first.

    Runs name their files alike, so the name ends in a hash of all that was evaluated. Only a repeat replaces it.
    """
    policy = Path(result["policy"]).resolve()
    evaluated = [str(policy), *(result[key] for key in ("policy_sha256", "task_sha256", "seed", "episodes"))]
    digest = hashlib.sha256(json.dumps(evaluated).encode()).hexdigest()[:8]
    name = "-".join([*policy.parent.parts[1:][-2:], policy.stem, digest])
    (folder / f"{name}.json").write_text(json.dumps(result, indent=1))
    (folder / f"{name}.html").write_text(page(result), encoding="utf-8")
    return folder / f"{name}.json"


def page(result: dict[str, Any]) -> str:
    """A self-contained HTML report."""
    rows = "".join(
        "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in row) + "</tr>"
        for tag, row in zip(["th", *["td"] * len(result["terrains"])], table(result))
    )
    task = html.escape(result.get("task", "not recorded"))
    return _PAGE.format(
        policy=html.escape(result["policy"]), task=task, seed=result["seed"], rows=rows, picture=_picture(result)
    )


def _picture(result: dict[str, Any]) -> str:
    rows = math.ceil(len(result["terrains"]) / CHARTS_PER_ROW)
    figure = Figure(figsize=(12, 3.2 * rows), layout="constrained")
    for column, (kind, terrain) in enumerate(result["terrains"].items(), start=1):
        axes = figure.add_subplot(rows, CHARTS_PER_ROW, column, title=kind, xlabel="level", ylim=(-0.02, 1.02))
        for name, direction in terrain["directions"].items():
            levels = np.arange(len(direction["levels"]))
            axes.plot(levels, [level["rate"] for level in direction["levels"]], "o-", label=name)
            axes.fill_between(levels, *np.transpose([level["interval"] for level in direction["levels"]]), alpha=0.15)
        axes.set_xticks(levels)
    figure.axes[0].set_ylabel("success")
    figure.axes[0].legend(loc="lower left")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=90)
    return base64.b64encode(png.getvalue()).decode()
