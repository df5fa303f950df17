"""Trains and tests a study's variants. Stages and results are saved as they finish, so a repeated command goes on."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Mapping

import numpy as np
from matplotlib.figure import Figure

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.config.run import STUDENT, RunConfig
from rpl_training.config.terrain import OBSTACLE_KINDS
from rpl_training.ops import files, ranks
from rpl_training.workflows import curves, pipeline
from rpl_training.workflows.evaluation import Sample, evaluate, report, task_of_config
from rpl_training.workflows.stages import Run, stages_for
from rpl_training.workflows.studies.variants import Study, Variant

FORMAT_VERSION = 1
SECTION_OF_STAGE = {"base": "expert", "fork": "forks", "student": "student"}
"""The stages as a study's file names them, and where a `RunConfig` has each one's budget."""


def run_study(name: str, study: Study, run: Run, sample: Sample, shipped_teachers: bool = False) -> None:
    """Every variant gets the robots, seed and budgets of `run.config`, and a folder within the run's."""
    if ranks.count() > 1:
        raise InputError("a study runs in one process; start it without torchrun")
    budget = _budget(run.config, sample, shipped_teachers)
    path = run.folder / f"{name}.json"
    results: dict[str, Any] = {"format_version": FORMAT_VERSION, "budget": budget, "arms": {}}
    if path.exists():
        results = json.loads(path.read_text())
    if results["budget"] != budget:
        raise InputError(f"every variant needs the same budget, and {path} began with {results['budget']}")

    def save() -> None:
        with files.replacing(path) as file:
            file.write(json.dumps(results).encode())

    save()
    for variant_name, variant in study.variants.items():
        config = variant.config.changed(_common_settings(run.config))
        uses_shipped = shipped_teachers and variant.experts_are_shipped
        experts = teachers.shipped(config.student) if uses_shipped else run.folder / f"{variant.experts}-experts"
        student = replace(run, folder=run.folder / variant_name, config=config.changed({"teachers": [str(experts)]}))
        if variant_name not in results["arms"]:
            if not uses_shipped and not all(teachers.in_folder(experts, kind) for kind in OBSTACLE_KINDS):
                pipeline.train(replace(run, folder=experts, config=config), stages_for(config))
            results["arms"][variant_name] = _train_student(student, variant)

        policy = student.checkpoint(STUDENT) if variant.is_student else experts
        tested = results["arms"][variant_name]["tests"]
        for test, test_config in study.tests.items():
            if test not in tested:
                task = task_of_config(test_config or config, test)
                tested[test] = evaluate(policy, task, sample, run.device)["terrains"]
                save()
    report.print_table(_table(results))
    _plot(results).savefig(path.with_suffix(".png"), dpi=90)
    print(f"Wrote {path} and {path.with_suffix('.png')}")


def _common_settings(config: RunConfig) -> dict[str, Any]:
    settings = {"envs": config.envs, "seed": config.seed}
    for section in SECTION_OF_STAGE.values():
        for limit in ("steps", "minutes", "num_learning_iterations"):
            settings[f"{section}.{limit}"] = getattr(getattr(config, section), limit)
    return settings


def _budget(config: RunConfig, sample: Sample, shipped_teachers: bool) -> dict[str, Any]:
    """What has to stay the same for a study to go on. Keys without a value are left out."""
    budgets = {stage: getattr(config, section) for stage, section in SECTION_OF_STAGE.items()}
    optional = {
        "minutes": {stage: budget.minutes for stage, budget in budgets.items() if budget.minutes},
        "steps": {stage: budget.steps for stage, budget in budgets.items() if budget.steps},
        "shipped_teachers": shipped_teachers,
    }
    return {
        "iterations": config.student.num_learning_iterations,
        "num_envs": config.envs,
        "seed": config.seed,
        "sample": asdict(sample),
        **{key: value for key, value in optional.items() if value},
    }


def minutes_begun_with(path: Path) -> dict[str, float]:
    """The budgets in minutes of the study whose results are in `path`, by their section of a `RunConfig`."""
    minutes = json.loads(path.read_text())["budget"].get("minutes", {}) if path.exists() else {}
    return {SECTION_OF_STAGE[stage]: value for stage, value in minutes.items()}


def _train_student(run: Run, variant: Variant) -> dict[str, Any]:
    """Train the variant's student, if it has one. Returns the variant's entry in the results, without any test."""
    last_report: Mapping[str, float] = {}
    if variant.is_student:
        pipeline.train(run, [STUDENT])
        last_report = curves.read_scalars(run.folder / STUDENT)[-1]
    return {
        "training_loss": last_report.get("student/lower_error"),
        "steps": last_report.get("steps"),
        "paper_levels": variant.paper_levels,
        "tests": {},
    }


def _loss(variant: dict[str, Any]) -> str:
    return "" if variant["training_loss"] is None else f"{variant['training_loss']:.4f}"


def _table(results: dict[str, Any]) -> list[list[str]]:
    """A cell is success, the mean level, and the paper's if it gives one."""
    rows = [["variant", "test", "training loss", *OBSTACLE_KINDS]]
    for name, variant in results["arms"].items():
        papers = [f" ({level})" if level else "" for level in variant["paper_levels"] or [None] * len(OBSTACLE_KINDS)]
        for test, terrains in variant["tests"].items():
            cells = (
                f"{t['rate']:.0%}, {t['paper_mean_level']:.1f}{paper}" for t, paper in zip(terrains.values(), papers)
            )
            rows.append([name, test, _loss(variant), *cells])
    return rows


def _plot(results: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(12, 9), layout="constrained")
    variants = results["arms"]
    for row, kind in enumerate(OBSTACLE_KINDS, start=1):
        axes = figure.add_subplot(len(OBSTACLE_KINDS), 1, row, ylabel=f"success on {kind}", ylim=(0, 1))
        for index, (name, variant) in enumerate(variants.items()):
            rates = [terrains[kind] for terrains in variant["tests"].values()]
            places = np.arange(len(rates)) + 0.8 * ((index + 0.5) / len(variants) - 0.5)
            spread = np.abs([np.subtract(rate["interval"], rate["rate"]) for rate in rates]).T
            label = f"{name} (loss {_loss(variant)})" if _loss(variant) else name
            axes.bar(places, [rate["rate"] for rate in rates], 0.8 / len(variants), yerr=spread.tolist(), label=label)
            axes.set_xticks(range(len(rates)), variant["tests"])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
