"""Reads runs' settings, curves and evaluations, and sums up those that differ only in their seed."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np
from scipy import stats

from rpl_sim2sim.errors import InputError
from rpl_training.config import files, tree
from rpl_training.workflows.curves import read_stages

EVALUATION_FOLDER = "evaluation"
LAST_SHARE = 0.1
"""Of a stage's steps: the reports over which its final figures are averaged."""


class RunLog(NamedTuple):
    """What one run has written."""

    folder: Path
    stages: dict[str, list[dict[str, float]]]
    """Each stage's reports, with their `steps`."""
    evaluated: dict[str, float]
    """Success by terrain, in the newest evaluation in the run's folder."""

    def curve(self, stage: str, tag: str) -> np.ndarray:
        """One figure over time, as [report, (steps, value)]."""
        rows = self.stages.get(stage, [])
        return np.array([(row["steps"], row[tag]) for row in rows if tag in row]).reshape(-1, 2)


class Group(NamedTuple):
    """Runs whose settings are the same but for the seed."""

    settings: dict[str, Any]
    """By path, without the seed."""
    runs: list[RunLog]

    @property
    def name(self) -> str:
        """The runs' folder, or each one's if they share none."""
        folders = [run.folder for run in self.runs]
        parent = folders[0].parent
        if len(folders) > 1 and all(folder.parent == parent and folder.name.startswith("seed-") for folder in folders):
            return str(parent)
        return ", ".join(map(str, folders))

    def final(self, stage: str, tag: str) -> list[float]:
        """Each run's mean over the end of a stage."""
        curves = [curve for run in self.runs if len(curve := run.curve(stage, tag))]
        return [curve[curve[:, 0] >= (1 - LAST_SHARE) * curve[-1, 0], 1].mean() for curve in curves]

    def curves(self, stage: str, tag: str) -> tuple[np.ndarray, np.ndarray]:
        """Steps, and the values there as [run, step], as far as all the runs that have the figure have come."""
        curves = [curve for run in self.runs if len(curve := run.curve(stage, tag))]
        steps = min((curve[:, 0] for curve in curves), key=lambda own: own[-1], default=np.zeros(0))
        return steps, np.array([np.interp(steps, *curve.T) for curve in curves])


def half_interval(values: Any) -> Any:
    """Half the width of Student's 95% interval for the mean over the first axis, which has two or more values."""
    return stats.t.ppf(0.975, len(values) - 1) * stats.sem(values, axis=0)


def read_groups(folders: Sequence[Path]) -> list[Group]:
    """Each folder is a run's, or holds the runs of `--seeds`."""
    groups: list[Group] = []
    runs = {run.resolve(): run for folder in folders for run in _runs_in(folder)}
    for folder in runs.values():
        file = files.read(folder / files.FILE_NAME)
        settings = tree.leaves(tree.plain({**file.settings, "init": file.record.get("init", {})}))
        settings.pop("seed", None)
        group = next((group for group in groups if group.settings == settings), None)
        if group is None:
            groups.append(group := Group(settings, []))
        group.runs.append(RunLog(folder, read_stages(folder), _newest_evaluation(folder)))
    return groups


def differing_settings(groups: Sequence[Group]) -> dict[str, list[Any]]:
    """Each group's value of the settings that are not the same in all. None stands for one that a group lacks."""
    paths = dict.fromkeys(path for group in groups for path in group.settings)
    values = {path: [group.settings.get(path) for group in groups] for path in paths}
    return {path: own for path, own in values.items() if any(value != own[0] for value in own)}


def _runs_in(folder: Path) -> list[Path]:
    records = [*folder.glob(files.FILE_NAME), *sorted(folder.glob(f"seed-*/{files.FILE_NAME}"))]
    if not records:
        raise InputError(f"{folder} is not a run's folder: it has no {files.FILE_NAME}, nor seed-N/{files.FILE_NAME}")
    return [record.parent for record in records]


def _newest_evaluation(folder: Path) -> dict[str, float]:
    newest = max(folder.glob(f"{EVALUATION_FOLDER}/*.json"), key=os.path.getmtime, default=None)
    if newest is None:
        return {}
    try:
        return {kind: float(own["rate"]) for kind, own in json.loads(newest.read_bytes())["terrains"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{newest} was not written by rpl-train eval") from error
