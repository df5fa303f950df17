"""The `rpl-train` command's options. Imports wait, so that --help is quick and works without the extra."""

from __future__ import annotations

import argparse
import importlib.util
import sys
import warnings
from pathlib import Path
from typing import Any, Sequence

from rpl_sim2sim.arguments import number, run_command
from rpl_sim2sim.errors import InputError
from rpl_training.config import defaults

SEED = number(int, 0, 2**31 - 1)
MINUTES = number(float, 0.001)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rpl-train", description="Train RPL's experts and its depth student.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    def option(subs: Sequence[argparse.ArgumentParser], flag: str, summary: str, **settings: Any) -> None:
        default = " (default %(default)s)" if settings.get("default") is not None else ""
        for sub in subs:
            sub.add_argument(flag, help=summary + default, **settings)

    expert = command("expert", "Train the base expert if the run has not yet, then fork teachers from it.")
    student = command("student", "Distil the teachers into the depth student, and export it.")
    everything = command("all", "Train every stage from random weights, and export the student.")
    export = command("export", "Write a student checkpoint as one ONNX file.")
    evaluate = command("eval", "Measure success per terrain, level and direction, and write it as JSON and HTML.")
    study = command("study", "Train and evaluate every arm of one of the paper's studies.")
    curves = command("curves", "Draw a run's learning curves, and write them as CSV.")
    terrain = command("terrain", "Draw a robot on a tile, with its height scan and depth images.")
    motions = command("motions", "Convert FALCON's and Holosoma's motion files into a library of arm motions.")
    training = (expert, student, everything, study)

    option([expert], "experts", "stairs is two teachers, up and down", nargs="+", choices=("base", *defaults.EXPERTS))
    option([study], "study", "rigs by tasks, or parts left out", choices=("cameras", "ablations"))
    option([*training, export, curves], "--run", "the run's folder", type=Path, default=Path("runs/default"))
    presets = {"choices": ("fast", "parity", "omni"), "default": "fast"}
    option([expert, student, everything, evaluate, terrain], "--preset", "the family of presets", **presets)
    option([student, everything, terrain], "--cameras", "the rig (default 2; 4 for omni)", type=int, choices=(1, 2, 4))
    option([expert, student, everything], "--motions", "arm motions (default: generated)", type=Path, metavar="FILE")
    summary = "a folder, or one or four files or wandb:// references (default: the run's, else the shipped ones)"
    option([student], "--teachers", summary, nargs="+", metavar="SOURCE")
    option(training, "--envs", "robots (default: the preset's; 64 on a CPU)", type=number(int, 8, 65536))
    option(training, "--seed", "default 1", type=SEED)
    option(training, "--iterations", "also end each stage after this many iterations", type=number(int, 1))
    for sub, stage, what, default, of_omni in (
        (expert, "base", "an expert that starts afresh", defaults.BASE_MINUTES, defaults.OMNI_BASE_MINUTES),
        (expert, "fork", "each fork", defaults.FORK_MINUTES, defaults.FORK_MINUTES),
        (student, "student", "a student", defaults.STUDENT_MINUTES, defaults.OMNI_STUDENT_MINUTES),
    ):
        flag, summary = f"--{stage}-minutes", f"of {what} (default {default:g}"
        option([sub, everything], flag, f"{summary}; omni {of_omni:g}; no limit for parity)", type=MINUTES, metavar="M")
        option([study], flag, f"{summary})", type=MINUTES, metavar="M")
    option([study], "--shipped-teachers", "train no experts where the shipped ones fit", action="store_true")
    for sub in training:
        sub.epilog = "Ctrl-C saves. Repeat the command to resume."

    option([export], "--checkpoint", "default: the run's student", type=Path)
    option([export], "--output", "default: student.onnx beside the checkpoint", type=Path)

    option([evaluate], "policy", "a teacher or a folder of them, a student checkpoint or an ONNX file", type=Path)
    option([evaluate, study], "--episodes", "per cell (default 100; 1 on a CPU)", type=number(int, 1, 400))
    option([evaluate, study], "--levels", "from easiest to hardest", type=number(int, 2, 10), default=10)
    option([evaluate, terrain], "--seed", "of the tiles; training's default is 1", type=SEED, default=0)
    option([evaluate], "--output", "a folder", type=Path, default=Path("evaluation"))

    option([terrain], "kind", "flat, slopes, stairs_up, stairs_down, stones, or module:function of an obstacle")
    option([terrain], "--level", "from 0 to 9", type=number(int, 0, 9), default=6)
    option([terrain], "--output", "a PNG", type=Path, default=Path("terrain.png"))

    option([motions], "sources", "Holosoma's .npz files, or FALCON's pickles", nargs="+", type=Path, metavar="FILE")
    option([motions], "--output", "an .npz file", type=Path, default=Path("motions.npz"))
    option([motions], "--unpickle", "open pickles, which can run any code", action="store_true")
    option([motions], "--fps", "the frame rate of clips that state none", type=number(float, 0))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(build_parser(), _dispatch, argv)


def _dispatch(options: argparse.Namespace) -> None:
    if importlib.util.find_spec("holosoma") is None:
        raise InputError("training needs the [train] extra; from RPL's checkout, run: pip install '.[train]'")
    from loguru import logger

    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    # W&B's own models draw these from pydantic at every start.
    warnings.filterwarnings("ignore", module="pydantic")
    from rpl_training.workflows import commands

    try:
        commands.BY_NAME[options.command](options)
    except RuntimeError as error:
        # Torch's and Warp's words for it; Warp has no error type of its own.
        if not any(words in str(error) for words in ("out of memory", "Failed to allocate")):
            raise
        flags = [f"--{name}" for name in ("envs", "episodes") if name in options]
        raise InputError(f"out of memory; lower {' or '.join(flags)}") from error


if __name__ == "__main__":
    sys.exit(main())
