"""A run's learning curves, from what its stages logged for TensorBoard."""

from __future__ import annotations

import csv
from pathlib import Path

from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from rpl_sim2sim.errors import InputError

TIME = "speed/elapsed_s"
PANELS = {
    "success/": "Success",
    "level/": "Mean level",
    "student/lower_error": "Lower body's loss",
    "lower/action_std": "Action noise",
}


def read_scalars(stage: Path) -> list[dict[str, float]]:
    """One row per report, with its `steps`."""
    events = EventAccumulator(str(stage), size_guidance={"scalars": 0}).Reload()
    rows: dict[int, dict[str, float]] = {}
    for tag in events.Tags()["scalars"]:
        for event in events.Scalars(tag):
            rows.setdefault(event.step, {"steps": event.step})[tag] = event.value
    return [rows[step] for step in sorted(rows)]


def read_stages(run: Path) -> dict[str, list[dict[str, float]]]:
    """The reports of each stage in a run's folder."""
    return {folder.name: read_scalars(folder) for folder in sorted({path.parent for path in run.glob("*/events.*")})}


def write_curves(run: Path) -> tuple[Path, Path]:
    """Write `curves.png` and `curves.csv` into a run's folder, and return their paths."""
    stages = read_stages(run)
    if not any(stages.values()):
        raise InputError(f"{run} holds no stage that has reported yet")
    table = [
        {"stage": stage, **{k: f"{v:.4g}" for k, v in row.items()}, "steps": row["steps"]}
        for stage, rows in stages.items()
        for row in rows
    ]
    with (run / "curves.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in table for name in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(table)

    # A fork is too short for a curve.
    drawn = {stage: rows for stage, rows in stages.items() if len(rows) > 1} or stages
    figure = Figure(figsize=(12, 3 * len(drawn)), layout="constrained")
    for line, (stage, rows) in enumerate(drawn.items()):
        tags = {prefix: sorted({tag for row in rows for tag in row if tag.startswith(prefix)}) for prefix in PANELS}
        for column, prefix in enumerate(prefix for prefix in PANELS if tags[prefix]):
            axes = figure.add_subplot(len(drawn), 3, 3 * line + column + 1, title=f"{stage}: {PANELS[prefix]}")
            for tag in tags[prefix]:
                axes.plot(*zip(*((row[TIME] / 60, row[tag]) for row in rows if tag in row)), label=tag.split("/")[1])
            axes.set(xlabel="minutes", ylim=(0, None))
            if len(tags[prefix]) > 1:
                axes.legend(loc="lower right")
    figure.savefig(run / "curves.png", dpi=80)
    return run / "curves.png", run / "curves.csv"
