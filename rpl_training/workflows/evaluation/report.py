"""An evaluation as a table for the console, and as one HTML file with its plot inside."""

from __future__ import annotations

import base64
import html
import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

_PAGE = """<!doctype html>
<meta charset="utf-8"><title>RPL evaluation</title>
<style>body {{ font-family: sans-serif; margin: 2em }} td, th {{ padding: 0.3em 1em; text-align: right }}</style>
<h1>{policy}</h1>
<p>Success over all levels, with 95% intervals. Seed {seed}.</p>
<table>{rows}</table>
<p>The paper's mean level is not monotonic in skill: of ten levels, a flawless policy gets 6.0,
and a worse one can get more.</p>
<img alt="Success by level" src="data:image/png;base64,{picture}">
"""


def table(result: dict[str, Any]) -> list[list[str]]:
    def cell(rate: dict[str, Any]) -> str:
        return "{:.0%} ({:.0%} to {:.0%})".format(rate["rate"], *rate["interval"])

    directions = next(iter(result["terrains"].values()))["directions"]
    rows = [["terrain", "success", *directions, "paper's mean level"]]
    for kind, terrain in result["terrains"].items():
        rows.append(
            [kind, cell(terrain), *map(cell, terrain["directions"].values()), f"{terrain['paper_mean_level']:.1f}"]
        )
    return rows


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) + 3 for column in zip(*rows)]
    for row in rows:
        print("".join(map(str.ljust, row, widths)).rstrip())


def page(result: dict[str, Any]) -> str:
    rows = "".join(
        "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in row) + "</tr>"
        for tag, row in zip(["th", *["td"] * len(result["terrains"])], table(result))
    )
    return _PAGE.format(policy=html.escape(result["policy"]), seed=result["seed"], rows=rows, picture=_picture(result))


def _picture(result: dict[str, Any]) -> str:
    figure = Figure(figsize=(12, 3.2), layout="constrained")
    for column, (kind, terrain) in enumerate(result["terrains"].items(), start=1):
        axes = figure.add_subplot(1, len(result["terrains"]), column, title=kind, xlabel="level", ylim=(-0.02, 1.02))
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
