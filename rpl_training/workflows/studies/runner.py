"""Trains and tests a study's arms. Stages and results are saved as they finish, so a repeated command goes on."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.config import defaults
from rpl_training.ops import files, ranks
from rpl_training.terrain.tiles import OBSTACLE_KINDS
from rpl_training.workflows import curves, pipeline
from rpl_training.workflows.evaluation import episodes, report
from rpl_training.workflows.studies.arms import Study

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Minutes:
    base: float = defaults.BASE_MINUTES
    fork: float = defaults.FORK_MINUTES
    student: float = defaults.STUDENT_MINUTES


def run_study(
    name: str,
    study: Study,
    run: pipeline.Run,
    minutes: Minutes,
    sample: episodes.Sample,
    shipped_teachers: bool = False,
) -> None:
    if ranks.count() > 1:
        raise InputError("a study runs in one process; start it without torchrun")
    first = next(iter(study.arms.values())).family.student
    budget = {
        "minutes": asdict(minutes),
        "iterations": run.iterations,
        **{key: getattr(run.configure(first, None).training, key) for key in ("num_envs", "seed")},
        "sample": asdict(sample),
        **({"shipped_teachers": True} if shipped_teachers else {}),
    }
    path = run.folder / f"{name}.json"
    results: dict[str, Any] = {"format_version": FORMAT_VERSION, "budget": budget, "arms": {}}
    if path.exists():
        results = json.loads(path.read_text())
    if results["budget"] != budget:
        raise InputError(f"every arm needs the same budget, and {path} began with {results['budget']}")

    def save() -> None:
        with files.replacing(path) as file:
            file.write(json.dumps(results).encode())

    save()
    for arm_name, arm in study.arms.items():
        experts, student = run.folder / f"{arm.experts}-experts", run.folder / arm_name
        uses_shipped = shipped_teachers and arm.experts_are_shipped
        if uses_shipped:
            experts = teachers.shipped(arm.family.student.algo.config)
        if arm_name not in results["arms"]:
            if not uses_shipped and not all(teachers.in_folder(experts, kind) for kind in OBSTACLE_KINDS):
                pipeline.train_experts(
                    replace(run, folder=experts), arm.family, defaults.EXPERTS, minutes.base, minutes.fork
                )
            if arm.is_student:
                pipeline.train_student(replace(run, folder=student), arm.family.student, minutes.student, [experts])
            last = curves.read_scalars(student / "student")[-1] if arm.is_student else {}
            trained = {"training_loss": last.get("student/lower_error"), "steps": last.get("steps")}
            results["arms"][arm_name] = {**trained, "paper_levels": arm.paper_levels, "tests": {}}
        tested = results["arms"][arm_name]["tests"]
        for test in (test for test in study.tests if test not in tested):
            policy = student / "student" / files.CHECKPOINT_NAME if arm.is_student else experts
            tested[test] = episodes.evaluate(policy, study.tests[test] or arm.family, sample, run.device)["terrains"]
            save()
    report.print_table(_table(results))
    _plot(results).savefig(path.with_suffix(".png"), dpi=90)
    print(f"Wrote {path} and {path.with_suffix('.png')}")


def _loss(arm: dict[str, Any]) -> str:
    return "" if arm["training_loss"] is None else f"{arm['training_loss']:.4f}"


def _table(results: dict[str, Any]) -> list[list[str]]:
    """A cell is success, the mean level, and the paper's if it gives one."""
    rows = [["arm", "test", "training loss", *OBSTACLE_KINDS]]
    for name, arm in results["arms"].items():
        papers = [f" ({level})" if level else "" for level in arm["paper_levels"] or [None] * len(OBSTACLE_KINDS)]
        for test, terrains in arm["tests"].items():
            cells = (
                f"{t['rate']:.0%}, {t['paper_mean_level']:.1f}{paper}" for t, paper in zip(terrains.values(), papers)
            )
            rows.append([name, test, _loss(arm), *cells])
    return rows


def _plot(results: dict[str, Any]) -> Figure:
    figure, arms = Figure(figsize=(12, 9), layout="constrained"), results["arms"]
    for row, kind in enumerate(OBSTACLE_KINDS, start=1):
        axes = figure.add_subplot(len(OBSTACLE_KINDS), 1, row, ylabel=f"success on {kind}", ylim=(0, 1))
        for index, (name, arm) in enumerate(arms.items()):
            rates = [terrains[kind] for terrains in arm["tests"].values()]
            places = np.arange(len(rates)) + 0.8 * ((index + 0.5) / len(arms) - 0.5)
            spread = np.abs([np.subtract(rate["interval"], rate["rate"]) for rate in rates]).T
            label = f"{name} (loss {_loss(arm)})" if _loss(arm) else name
            axes.bar(places, [rate["rate"] for rate in rates], 0.8 / len(arms), yerr=spread.tolist(), label=label)
            axes.set_xticks(range(len(rates)), arm["tests"])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
