"""The `rpl-train` command."""

from __future__ import annotations

import argparse
import importlib.util
import json
import sys
from pathlib import Path
from typing import Sequence

from rpl_sim2sim.arguments import number, run_command
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.locks import lock_folder
from rpl_training import budget

CPU_NOTICE = """\
No CUDA GPU was found, so this runs on the CPU at several hundred steps a second.
That checks the pipeline, but it will not learn to walk: that takes hundreds of millions of steps.
To see trained weights, run: rpl-sim2sim demo"""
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

    summary = "Measure success per terrain, level and direction, and write it as JSON and HTML."
    evaluate = commands.add_parser("eval", help=summary, description=summary)
    evaluate.add_argument("policy", type=Path, help="a teacher, a student checkpoint or an ONNX file")
    evaluate.add_argument("--episodes", type=number(int, 1, 400), help="per cell (default 100; 1 on a CPU)")
    evaluate.add_argument("--levels", type=number(int, 2, 10), default=10, help="from easiest to hardest (default 10)")
    evaluate.add_argument(
        "--seed", type=number(int, 0, 2**31 - 1), default=0, help="default 0, so not the tiles of training"
    )
    evaluate.add_argument("--output", type=Path, default=Path("evaluation"), help="a folder (default %(default)s)")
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
    try:
        {"export": _export, "eval": _evaluate}.get(options.command, _train)(options)
    except RuntimeError as error:
        # Torch's and Warp's words for it; Warp has no error type of its own.
        if not any(words in str(error) for words in ("out of memory", "Failed to allocate")):
            raise
        raise InputError(f"out of memory; lower {'--episodes' if options.command == 'eval' else '--envs'}") from error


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
    from rpl_training import pipeline

    run = pipeline.Run(options.run, pipeline.pick_device(), options.seed, options.envs, options.iterations)
    if run.device == "cpu":
        print(CPU_NOTICE, flush=True)
    with lock_folder(run.folder, f"another rpl-train is using {run.folder}; pick another --run"):
        if options.command != "student":
            experts = options.experts if options.command == "expert" else TEACHERS_OF_EXPERT
            names = [name for expert in experts for name in TEACHERS_OF_EXPERT[expert]]
            pipeline.train_experts(run, names, options.base_minutes, options.fork_minutes)
        if options.command != "expert":
            pipeline.train_student(run, options.student_minutes)


def _evaluate(options: argparse.Namespace) -> None:
    from rpl_training.evaluation import episodes, report
    from rpl_training.pipeline import pick_device

    device = pick_device()
    options.output.mkdir(parents=True, exist_ok=True)
    if device == "cpu":
        print("No CUDA GPU was found. Expect about a minute per --episodes for a teacher, and more for a student.")
    count = options.episodes or (1 if device == "cpu" else 100)
    result = episodes.evaluate(options.policy, count, options.levels, options.seed, device)
    for row in report.table(result):
        print("".join(f"{text:22}" for text in row).rstrip())
    # Stages name their files alike, so the folder is part of the name.
    name = f"{options.policy.absolute().parent.name}-{options.policy.stem}"
    (options.output / f"{name}.json").write_text(json.dumps(result, indent=1))
    (options.output / f"{name}.html").write_text(report.page(result), encoding="utf-8")
    print(f"Wrote {options.output / name}.json and .html")


if __name__ == "__main__":
    sys.exit(main())
