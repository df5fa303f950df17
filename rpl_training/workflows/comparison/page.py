"""A comparison as one HTML file with its plots inside."""

from __future__ import annotations

import base64
import io
import math
from html import escape
from typing import Sequence

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from rpl_training.config.run import BASE, STUDENT
from rpl_training.workflows.comparison.groups import LAST_SHARE, Group, differing_settings, half_interval

SUCCESS = "success/"
LEVEL = "level/"
DRAWN = ("episode/", "student/lower_error", SUCCESS, LEVEL)
"""How the tags of the drawn figures begin."""
PANELS_PER_ROW = 4

_PAGE = """<!doctype html>
<meta charset="utf-8"><title>RPL comparison</title>
<style>
body {{ font-family: sans-serif; margin: 2em }} img {{ max-width: 100% }} table {{ border-collapse: collapse }}
td, th {{ padding: 0.3em 1em; text-align: left; border-bottom: 1px solid #ddd; overflow-wrap: anywhere }}
</style>
<h1>Comparison</h1>
<p>Runs that differ only in their seed are taken together. Intervals and bands are 95%, across seeds.</p>
<h2>Settings that differ</h2>
{settings}
<h2>Success in evaluation</h2>
{evaluated}
<h2>Success in training</h2>
<p>Over the last {last_share:.0%} of each stage, at the mean level that the curriculum had reached.</p>
{trained}
{curves}
"""
_NOT_EVALUATED = "<p>No run has one. Add it with <code>rpl-train eval POLICY --output RUN/evaluation</code>.</p>"


def page(groups: Sequence[Group]) -> str:
    """A self-contained report."""
    settings = [
        [path, *("unset" if value is None else str(value) for value in values)]
        for path, values in differing_settings(groups).items()
    ]
    stages = sorted(
        {stage for group in groups for run in group.runs for stage in run.stages},
        key=lambda stage: (stage != BASE, stage == STUDENT, stage),
    )
    evaluated = _evaluated_rows(groups)
    trained = [row for stage in stages for row in _trained_rows(groups, stage)]
    return _PAGE.format(
        settings=_table(groups, [["seeds", *(str(len(group.runs)) for group in groups)], *settings]),
        evaluated=_table(groups, evaluated) if evaluated else _NOT_EVALUATED,
        last_share=LAST_SHARE,
        trained=_table(groups, trained),
        curves="".join(_curves(groups, stage) for stage in stages),
    )


def _evaluated_rows(groups: Sequence[Group]) -> list[list[str]]:
    def cell(group: Group, kind: str) -> str:
        return _success([run.evaluated[kind] for run in group.runs if kind in run.evaluated])

    kinds = dict.fromkeys(kind for group in groups for run in group.runs for kind in run.evaluated)
    return [[kind, *(cell(group, kind) for group in groups)] for kind in kinds]


def _trained_rows(groups: Sequence[Group], stage: str) -> list[list[str]]:
    def cell(group: Group, kind: str) -> str:
        levels = group.final(stage, LEVEL + kind)
        return _success(group.final(stage, SUCCESS + kind)) + (f" at level {np.mean(levels):.1f}" if levels else "")

    kinds = [tag[len(SUCCESS) :] for tag in _tags(groups, stage, SUCCESS)]
    return [[f"{stage}: {kind}", *(cell(group, kind) for group in groups)] for kind in kinds]


def _success(by_seed: Sequence[float]) -> str:
    if len(by_seed) < 2:
        return f"{by_seed[0]:.0%}" if by_seed else "-"
    mean = np.mean(by_seed)
    half = half_interval(by_seed)
    return f"{mean:.0%} ({max(mean - half, 0):.0%} to {min(mean + half, 1):.0%})"


def _tags(groups: Sequence[Group], stage: str, start: str) -> list[str]:
    rows = (row for group in groups for run in group.runs for row in run.stages.get(stage, []))
    return sorted({tag for row in rows for tag in row if tag.startswith(start)})


def _labels(groups: Sequence[Group]) -> list[str]:
    """Each group's name as HTML, after the colour of its curves."""
    return [
        f'<span style="color: {to_hex(f"C{index}")}">&#9632;</span> {escape(group.name)}'
        for index, group in enumerate(groups)
    ]


def _table(groups: Sequence[Group], rows: Sequence[Sequence[str]]) -> str:
    heading = "".join(f"<th>{label}</th>" for label in ["", *_labels(groups)])
    body = "".join("<tr>" + "".join(f"<td>{escape(text)}</td>" for text in row) + "</tr>\n" for row in rows)
    return f"<table><tr>{heading}</tr>\n{body}</table>"


def _curves(groups: Sequence[Group], stage: str) -> str:
    tags = [tag for start in DRAWN for tag in _tags(groups, stage, start)]
    if not tags:
        return ""
    rows = math.ceil(len(tags) / PANELS_PER_ROW)
    figure = Figure(figsize=(3.3 * PANELS_PER_ROW, 2.5 * rows))
    figure.subplots_adjust(0.05, 0.16 / rows, 0.99, 1 - 0.12 / rows, wspace=0.25, hspace=0.45)
    for place, tag in enumerate(tags, start=1):
        axes = figure.add_subplot(rows, PANELS_PER_ROW, place)
        axes.set_title(tag, parse_math=False)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.locator_params(nbins=4)
        for index, group in enumerate(groups):
            steps, values = group.curves(stage, tag)
            if len(values):
                mean = values.mean(axis=0)
                axes.plot(steps, mean, ".-", color=f"C{index}", markersize=3)
            if len(values) > 1:
                half = half_interval(values)
                axes.fill_between(steps, mean - half, mean + half, color=f"C{index}", alpha=0.15, linewidth=0)
        if tag.startswith(SUCCESS):
            axes.set_ylim(-0.02, 1.02)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=90)
    picture = f'<img alt="Learning curves" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
    return f"<h2>{escape(stage)}, by steps</h2>\n<p>{' &nbsp; '.join(_labels(groups))}</p>\n{picture}\n"
