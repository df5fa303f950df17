"""The `rpl-train` command."""

from __future__ import annotations

import argparse
import importlib.util
import sys
from pathlib import Path
from typing import Sequence

from rpl_sim2sim.arguments import number, run_command
from rpl_sim2sim.errors import InputError
from rpl_training import budget

TEACHERS_OF_EXPERT = {"base": (), "slopes": ("slopes",), "stairs": ("stairs_up", "stairs_down"), "stones": ("stones",)}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rpl-train", description="Train RPL's experts and its depth student.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument(
            "--run", type=Path, default=Path("runs/default"), help="the run's folder (default %(default)s)"
        )
        return sub

    expert = command("expert", "Train the base expert if the run has not yet, then fork teachers from it.")
    expert.add_argument("experts", nargs="+", choices=TEACHERS_OF_EXPERT, help="stairs is two teachers, up and down")
    student = command("student", "Distil the teachers into the depth student, and export it.")
    everything = command("all", "Train every stage from random weights, and export the student.")
    for sub in (expert, student, everything):
        sub.epilog = "Ctrl-C saves. Repeat the command to resume, or with more minutes to train on."
        sub.add_argument("--envs", type=number(int, 8, 65536), help="robots (default 8192; 64 on a CPU)")
        sub.add_argument("--seed", type=number(int, 0, 2**31 - 1), help="default 1")
        sub.add_argument("--iterations", type=number(int, 1), help="also end each stage after this many iterations")
    for subs, stage, default in (
        ((expert, everything), "base", budget.BASE_MINUTES),
        ((expert, everything), "fork", budget.FORK_MINUTES),
        ((student, everything), "student", budget.STUDENT_MINUTES),
    ):
        for sub in subs:
            summary = f"training time of {'each' if stage == 'fork' else 'the'} {stage} (default %(default)s)"
            sub.add_argument(
                f"--{stage}-minutes", type=number(float, 0.001), default=default, metavar="M", help=summary
            )

    export = command("export", "Write a student checkpoint as one ONNX file.")
    export.add_argument("--checkpoint", type=Path, help="default: the run's student")
    export.add_argument("--output", type=Path, help="default: student.onnx beside the checkpoint")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(build_parser(), _dispatch, argv)


def _dispatch(options: argparse.Namespace) -> None:
    # Imports wait until here, so that --help is quick and works without the extra.
    if importlib.util.find_spec("holosoma") is None:
        raise InputError("training needs more packages; in the checkout, run: pip install -e '.[train]'")
    from loguru import logger

    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    if options.command == "export":
        _export(options)
    else:
        _train(options)


def _export(options: argparse.Namespace) -> None:
    from rpl_training import export
    from rpl_training.algorithms.files import CHECKPOINT_NAME

    checkpoint = options.checkpoint or options.run / "student" / CHECKPOINT_NAME
    output = options.output or checkpoint.with_name(export.FILE_NAME)
    if output.suffix != ".onnx":
        raise InputError(f"--output must end in .onnx, got {output}")
    export.export_student(checkpoint, output)
    print(f"The policy is {output}")


def _train(options: argparse.Namespace) -> None:
    import torch

    from rpl_training import pipeline

    options.run.mkdir(parents=True, exist_ok=True)
    run = pipeline.Run(options.run, pipeline.pick_device(), options.seed, options.envs, options.iterations)
    try:
        if options.command != "student":
            experts = options.experts if options.command == "expert" else TEACHERS_OF_EXPERT
            names = [name for expert in experts for name in TEACHERS_OF_EXPERT[expert]]
            pipeline.train_experts(run, names, options.base_minutes, options.fork_minutes)
        if options.command != "expert":
            pipeline.train_student(run, options.student_minutes)
    except torch.cuda.OutOfMemoryError as error:
        raise InputError("the GPU ran out of memory; lower --envs") from error


if __name__ == "__main__":
    sys.exit(main())
