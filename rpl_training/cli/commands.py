"""What each command does with its request. Each imports only what it needs."""

from __future__ import annotations

import math
import shlex
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Callable, ContextManager, Iterator, Mapping, Sequence

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.locks import lock_folder
from rpl_sim2sim.user_code import import_file
from rpl_training.cli import options
from rpl_training.cli.parsing import Request, parse
from rpl_training.config.run import BUDGET_SECTIONS, STUDENT
from rpl_training.presets import PRESETS

if TYPE_CHECKING:
    from rpl_training.workflows.evaluation import EvaluationTask
    from rpl_training.workflows.stages import Run

VIDEO_S = 20.0
CPU_ENVS = 64
CPU_ITERATIONS = 20
CPU_NOTICE = """\
No CUDA GPU was found, so this runs on the CPU at several hundred steps a second.
That checks the pipeline, but it will not learn to walk: that takes hundreds of millions of steps.
To see trained weights, run: rpl-sim2sim demo"""


def _chose_budget(request: Request, section: str) -> bool:
    return request.chose(*(f"{section}.{limit}" for limit in ("steps", "minutes", "num_learning_iterations")))


def _lock(folder: Path) -> ContextManager:
    from rpl_training.ops import ranks

    if ranks.rank() > 0:
        return nullcontext()
    return lock_folder(folder, f"another rpl-train is using {folder}; pick another --run")


@contextmanager
def _locked_run(request: Request) -> Iterator[Run]:
    """The request's run, on this process's device. On a CPU it is made small, unless the user has sized it."""
    from rpl_training.ops import ranks
    from rpl_training.workflows.stages import Run

    folder = request.options.run
    config = request.config
    with ranks.joined() as device, ExitStack() as stack:
        if device == "cpu":
            ranks.say(CPU_NOTICE)
        if device == "cpu" and not request.chose("envs"):
            unlimited = [section for section in BUDGET_SECTIONS if not _chose_budget(request, section)]
            limits = {f"{section}.num_learning_iterations": CPU_ITERATIONS for section in unlimited}
            config = config.changed({"envs": CPU_ENVS, **limits})
            ranks.say(
                f"It has {CPU_ENVS} robots, and a stage without a budget of yours gets {CPU_ITERATIONS} iterations."
            )
        stack.enter_context(_lock(folder))
        hashes = request.source.record.get("sha256", {})
        yield Run(folder, config, device, request.command, request.source.code_files, hashes)


def _keeping_minutes(run: Run, request: Request, begun_with: Mapping[str, float]) -> Run:
    """What was begun with a budget in minutes keeps that, unless the user gives another in steps or minutes."""
    kept = {
        f"{section}.minutes": minutes
        for section, minutes in begun_with.items()
        if not request.chose(f"{section}.steps", f"{section}.minutes")
    }
    return replace(run, config=run.config.changed(kept))


def _keeping_papers_task(request: Request) -> Request:
    """A run that was begun on lanes or with a Transformer, as all of release 0.4 were, goes on with that preset."""
    from rpl_training.algorithms import checkpoints
    from rpl_training.ops.files import CHECKPOINT_NAME

    earlier_preset = f"{request.options.preset or 'fast'}-transformer"
    begun = sorted(request.options.run.glob(f"*/{CHECKPOINT_NAME}"), key=lambda path: path.parent.name == STUDENT)
    if not begun or earlier_preset not in PRESETS or request.chose("commands.refusal.enabled", "student.architecture"):
        return request
    record = checkpoints.read(begun[-1])["experiment_config"]
    lacks_refusal = request.config.commands.refusal.enabled and "refusal" not in record["command"]["setup_terms"]
    if not lacks_refusal and record["algo"]["config"].get("architecture") != "transformer":
        return request
    program, *arguments = shlex.split(request.command)
    return (parse(program, arguments, earlier_preset) or request)._replace(command=request.command)


def _with_init(run: Run, request: Request) -> Run:
    """The first weights are those of `--init`, or else those that the config's run or this run began from."""
    from rpl_training.workflows import first_weights, run_record

    if request.options.init is not None:
        return replace(run, init=dict.fromkeys(run.config.fresh_stages, first_weights.normalised(request.options.init)))
    earlier = run_record.earlier(run)
    return replace(run, init=request.source.record.get("init") or (earlier.record.get("init", {}) if earlier else {}))


def _require_suffix(output: Path, suffix: str) -> None:
    if output.suffix != suffix:
        raise InputError(f"--output must end in {suffix}, got {output}")


def _episodes(request: Request, device: str) -> int:
    return request.options.episodes or (1 if device == "cpu" else 100)


def train(request: Request) -> None:
    """`all`, `expert` and `student`."""
    from rpl_training.ops import ranks
    from rpl_training.workflows import stages

    request = _keeping_papers_task(request)
    planned = []
    if not isinstance(request.options, options.Student):
        planned += stages.stages_for(request.config, getattr(request.options, "experts", None))
    if not isinstance(request.options, options.Expert):
        planned.append(STUDENT)
    with _locked_run(request) as whole:
        whole = replace(whole, logger=request.options.logger)
        if not request.options.seeds:
            _train_run(whole, request, planned)
        for seed in dict.fromkeys(request.options.seeds):
            run = replace(whole, folder=whole.folder / f"seed-{seed}", config=whole.config.changed({"seed": seed}))
            ranks.say(f"Seed {seed} trains in {run.folder}")
            with _lock(run.folder):
                _train_run(run, request, planned)


def _train_run(run: Run, request: Request, planned: Sequence[str]) -> None:
    from rpl_training.workflows import pipeline, stages

    run = _with_init(run, request)
    pipeline.train(_keeping_minutes(run, request, stages.minutes_begun_with(run, planned)), planned)


def export(request: Request) -> None:
    """Write a student's checkpoint as ONNX."""
    from rpl_training.algorithms.checkpoints import export_student
    from rpl_training.networks.export import FILE_NAME
    from rpl_training.ops.files import CHECKPOINT_NAME

    checkpoint = request.options.checkpoint or request.options.run / STUDENT / CHECKPOINT_NAME
    output = request.options.output or checkpoint.with_name(FILE_NAME)
    _require_suffix(output, ".onnx")
    for path in request.options.import_file:
        import_file(path)
    export_student(checkpoint, output)
    print(f"The policy is {output}")


def _task(request: Request, policy: Path) -> EvaluationTask:
    """The task that the user has named, or else the policy's own."""
    origins = [str(origin) for origin in (request.options.preset, request.options.config) if origin]
    if request.given and not origins:
        raise InputError("settings change the task of a --preset or --config, such as the run's config.yaml; name one")
    from rpl_training.workflows import evaluation

    if origins:
        flagged = sorted(request.given - request.source.given)
        name = f"that of {' and '.join(origins)}" + (f", with other {', '.join(flagged)}" if flagged else "")
        task = evaluation.task_of_config(request.config, name)
    else:
        task = evaluation.task_of_policy(policy, [path.stem for path in request.source.code_files])
    print(f"The task is {task.name}.")
    return task


def play(request: Request) -> None:
    """Show a policy in the training simulator."""
    from rpl_training.workflows import play

    given = request.options
    policy = play.policy_in(given.policy)
    choice = play.Choice(given.kind, given.level, given.direction, given.seed)
    player = play.Player(policy, _task(request, policy).experiment, choice)
    if given.video:
        player.film(given.video, given.seconds or VIDEO_S)
    else:
        player.serve(given.port, given.seconds or math.inf)


def evaluate(request: Request) -> None:
    """Print a policy's success, and write it as JSON and HTML."""
    given = request.options
    task = _task(request, given.policy)
    from rpl_training.ops.ranks import pick_device
    from rpl_training.workflows import evaluation
    from rpl_training.workflows.evaluation import report

    device = pick_device()
    given.output.mkdir(parents=True, exist_ok=True)
    if device == "cpu":
        print("No CUDA GPU was found. Expect about a minute per --episodes for a teacher, and more for a student.")
    sample = evaluation.Sample(_episodes(request, device), given.levels, given.seed)
    result = evaluation.evaluate(given.policy, task, sample, device)
    report.print_table(report.table(result))
    print(f"Wrote {report.write(result, given.output)} and .html")


def study(request: Request) -> None:
    """Train and test a study's variants."""
    from rpl_training.workflows.evaluation import Sample
    from rpl_training.workflows.studies import STUDIES, runner

    given = request.options
    with _locked_run(request) as run:
        run = _keeping_minutes(run, request, runner.minutes_begun_with(run.folder / f"{given.study}.json"))
        sample = Sample(_episodes(request, run.device), given.levels, seed=0)
        runner.run_study(given.study, STUDIES[given.study](), run, sample, given.shipped_teachers)


def curves(request: Request) -> None:
    """Draw a run's learning curves."""
    from rpl_training.workflows.curves import write_curves

    print("Wrote {} and {}".format(*write_curves(request.options.run)))


def compare(request: Request) -> None:
    """Write a page that compares runs."""
    given = request.options
    _require_suffix(given.output, ".html")
    from rpl_training.workflows import comparison

    given.output.write_text(comparison.page(comparison.read_groups(given.runs)), encoding="utf-8")
    print(f"Wrote {given.output}")


def terrain(request: Request) -> None:
    """Draw a tile."""
    given = request.options
    _require_suffix(given.output, ".png")
    from rpl_training.presets.derive import experiment_for
    from rpl_training.workflows.tile_picture import draw_tile

    draw_tile(experiment_for(request.config, STUDENT), given.kind, given.level, given.seed, given.output)
    print(f"Wrote {given.output}")


def motions(request: Request) -> None:
    """Convert motion files."""
    given = request.options
    _require_suffix(given.output, ".npz")
    from rpl_training.motions.convert import convert

    clips = convert(given.sources, given.output, given.unpickle, given.fps)
    duration_s = sum(len(clip.angles_rad) / clip.frame_rate_hz for clip in clips)
    print(f"Wrote {given.output}: {len(clips)} clips, {duration_s:.1f} s in all")


BY_OPTIONS: dict[type, Callable[[Request], None]] = {
    options.All: train,
    options.Expert: train,
    options.Student: train,
    options.Export: export,
    options.Eval: evaluate,
    options.Play: play,
    options.Study: study,
    options.Curves: curves,
    options.Compare: compare,
    options.Terrain: terrain,
    options.Motions: motions,
}
