"""What each command of `rpl-train` does with its options. Each imports only what it needs."""

from __future__ import annotations

import json
from argparse import Namespace
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Iterator

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.locks import lock_folder

if TYPE_CHECKING:
    from rpl_training.presets.families import Family
    from rpl_training.workflows.pipeline import Run

CPU_NOTICE = """\
No CUDA GPU was found, so this runs on the CPU at several hundred steps a second.
That checks the pipeline, but it will not learn to walk: that takes hundreds of millions of steps.
To see trained weights, run: rpl-sim2sim demo"""


def _family(options: Namespace) -> Family:
    from rpl_training.presets import changes, families, observations

    family = families.FAMILIES[options.preset]
    if getattr(options, "motions", None):
        motions = str(options.motions.absolute())
        family = family.changed(lambda preset: changes.with_params(preset, "command", "arm_reference", motions=motions))
    if getattr(options, "cameras", None):
        family = replace(family, student=changes.with_depth(family.student, cameras=observations.RIGS[options.cameras]))
    return family


@contextmanager
def _locked_run(options: Namespace) -> Iterator[Run]:
    from rpl_training.ops import ranks
    from rpl_training.workflows import pipeline

    with ranks.joined() as device, ExitStack() as stack:
        if device == "cpu":
            ranks.say(CPU_NOTICE)
        if ranks.rank() == 0:
            stack.enter_context(
                lock_folder(options.run, f"another rpl-train is using {options.run}; pick another --run")
            )
        yield pipeline.Run(options.run, device, options.seed, options.envs, options.iterations)


def _require_suffix(output: Path, suffix: str) -> None:
    if output.suffix != suffix:
        raise InputError(f"--output must end in {suffix}, got {output}")


def _episodes(options: Namespace, device: str) -> int:
    return options.episodes or (1 if device == "cpu" else 100)


def train(options: Namespace) -> None:
    from rpl_training.config import defaults
    from rpl_training.workflows import pipeline

    family = _family(options)
    with _locked_run(options) as run:
        if options.command != "student":
            experts = getattr(options, "experts", defaults.EXPERTS)
            pipeline.train_experts(run, family, experts, options.base_minutes, options.fork_minutes)
        if options.command != "expert":
            pipeline.train_student(
                run, family.student, options.student_minutes, getattr(options, "teachers", None) or ()
            )


def export(options: Namespace) -> None:
    from rpl_training.networks.export import FILE_NAME, export_student
    from rpl_training.ops.files import CHECKPOINT_NAME

    checkpoint = options.checkpoint or options.run / "student" / CHECKPOINT_NAME
    output = options.output or checkpoint.with_name(FILE_NAME)
    _require_suffix(output, ".onnx")
    export_student(checkpoint, output)
    print(f"The policy is {output}")


def evaluate(options: Namespace) -> None:
    from rpl_training.ops.ranks import pick_device
    from rpl_training.workflows.evaluation import episodes, report

    device = pick_device()
    options.output.mkdir(parents=True, exist_ok=True)
    if device == "cpu":
        print("No CUDA GPU was found. Expect about a minute per --episodes for a teacher, and more for a student.")
    sample = episodes.Sample(_episodes(options, device), options.levels, options.seed)
    result = episodes.evaluate(options.policy, _family(options), sample, device)
    report.print_table(report.table(result))
    # Stages name their files alike, so the folder is part of the name.
    name = f"{options.policy.absolute().parent.name}-{options.policy.stem}"
    (options.output / f"{name}.json").write_text(json.dumps(result, indent=1))
    (options.output / f"{name}.html").write_text(report.page(result), encoding="utf-8")
    print(f"Wrote {options.output / name}.json and .html")


def study(options: Namespace) -> None:
    from rpl_training.workflows.evaluation.episodes import Sample
    from rpl_training.workflows.studies import arms, runner

    with _locked_run(options) as run:
        given = {stage: getattr(options, f"{stage}_minutes") for stage in ("base", "fork", "student")}
        minutes = runner.Minutes(**{stage: minutes for stage, minutes in given.items() if minutes})
        sample = Sample(_episodes(options, run.device), options.levels, seed=0)
        runner.run_study(options.study, arms.STUDIES[options.study](), run, minutes, sample, options.shipped_teachers)


def curves(options: Namespace) -> None:
    from rpl_training.workflows.curves import write_curves

    print("Wrote {} and {}".format(*write_curves(options.run)))


def terrain(options: Namespace) -> None:
    from rpl_training.workflows.tile_picture import draw_tile

    _require_suffix(options.output, ".png")
    draw_tile(_family(options).student, options.kind, options.level, options.seed, options.output)
    print(f"Wrote {options.output}")


def motions(options: Namespace) -> None:
    from rpl_training.motions.convert import convert

    _require_suffix(options.output, ".npz")
    clips = convert(options.sources, options.output, options.unpickle, options.fps)
    duration_s = sum(len(clip.angles_rad) / clip.frame_rate_hz for clip in clips)
    print(f"Wrote {options.output}: {len(clips)} clips, {duration_s:.1f} s in all")


BY_NAME = {
    **dict.fromkeys(("expert", "student", "all"), train),
    "eval": evaluate,
    **{command.__name__: command for command in (export, study, curves, terrain, motions)},
}
