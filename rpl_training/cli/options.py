"""Each command's own options. Some are short for settings of a `RunConfig`, which all have flags of their own too."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Optional, Tuple

from pydantic import Field
from typing_extensions import Annotated
from tyro import MISSING
from tyro.conf import Positional

from rpl_training.config.checks import require
from rpl_training.config.files import SECTIONS
from rpl_training.config.run import BUDGET_SECTIONS, EXPERT_SECTIONS, STUDENT_SECTIONS
from rpl_training.config.values import Count, NonNegative, Positive, Settings
from rpl_training.presets.observations import RIG_OF_CAMERA_COUNT

DEFAULT_RUN = Path("runs/default")
Seed = Annotated[int, Field(ge=0, lt=2**31)]
_WORLD = ("terrain", "commands", "observations", "randomization", "terminations", "robot", "physics")


@dataclass(frozen=True)
class Options(Settings):
    """The base of every command's options."""

    settings: ClassVar[Tuple[str, ...]] = ()
    """The sections and settings of a `RunConfig` that the command uses."""
    unused: ClassVar[Tuple[str, ...]] = ()
    """Exceptions within those."""

    def as_settings(self) -> dict[str, Any]:
        """The settings that the options stand for, by path. None means that an option was not given."""
        return {}


@dataclass(frozen=True)
class WithPreset(Options):
    """Where the settings come from."""

    preset: Optional[str] = None
    """fast (the default), omni, head, quick, fast-transformer, omni-transformer, parity, or FILE.py:NAME."""
    config: Optional[Path] = None
    """A YAML file: a run's config.yaml, or only the settings that differ from the preset."""
    import_file: Tuple[Path, ...] = ()
    """Python files with terms or terrain that the settings name."""


@dataclass(frozen=True)
class WithCameras(Options):
    """The student's rig."""

    rig: Optional[str] = None
    """A TOML file, or the shipped fast, omni, head or down. Its cameras replace the preset's."""
    cameras: Optional[Literal[1, 2, 4]] = None
    """Short for the rigs down, fast and omni."""

    @property
    def rig_name_or_file(self) -> str | None:
        """The rig that was asked for, if any."""
        require(self.rig is None or self.cameras is None, "give --rig or --cameras, not both")
        return RIG_OF_CAMERA_COUNT[self.cameras] if self.cameras else self.rig


@dataclass(frozen=True)
class WithRun(Options):
    """The size of a run."""

    run: Path = DEFAULT_RUN
    """The run's folder. Ctrl-C saves there; repeat the command to resume."""
    envs: Optional[int] = None
    """Robots, over all processes. By default the preset's, and 64 on a CPU."""
    seed: Optional[Seed] = None
    """By default the preset's, which is 1."""
    iterations: Optional[Count] = None
    """Also end each stage after this many iterations."""

    def as_settings(self) -> dict[str, Any]:
        limits = {f"{section}.num_learning_iterations": self.iterations for section in BUDGET_SECTIONS}
        return {**super().as_settings(), "envs": self.envs, "seed": self.seed, **limits}


@dataclass(frozen=True)
class WithExpertMinutes(Options):
    """Time in place of the experts' steps."""

    base_minutes: Optional[Positive] = None
    """Train an expert from random weights for this long, in place of --expert.steps."""
    fork_minutes: Optional[Positive] = None
    """Train each fork for this long, in place of --forks.steps."""

    def as_settings(self) -> dict[str, Any]:
        return {**super().as_settings(), "expert.minutes": self.base_minutes, "forks.minutes": self.fork_minutes}


@dataclass(frozen=True)
class WithStudentMinutes(Options):
    """Time in place of the student's steps."""

    student_minutes: Optional[Positive] = None
    """Train the student for this long, in place of --student.steps."""

    def as_settings(self) -> dict[str, Any]:
        return {**super().as_settings(), "student.minutes": self.student_minutes}


@dataclass(frozen=True)
class WithSample(Options):
    """The size of an evaluation."""

    episodes: Optional[Annotated[int, Field(ge=1, le=400)]] = None
    """For each terrain, level and direction. By default 100, and 1 on a CPU."""
    levels: Annotated[int, Field(ge=2, le=10)] = 10
    """How many, spread from the easiest to the hardest."""


@dataclass(frozen=True)
class Training(WithRun, WithPreset):
    """What the three training commands share."""

    settings: ClassVar[Tuple[str, ...]] = SECTIONS
    seeds: Tuple[Seed, ...] = ()
    """Train once with each of these, in turn, into RUN/seed-N."""
    logger: Literal["tensorboard", "wandb", "wandb-offline"] = "tensorboard"
    """TensorBoard's files are written with each of them."""
    init: Optional[str] = None
    """Fine-tune: start from the weights of `shipped`, of a run's folder, or of a teacher, checkpoint or ONNX file."""
    motions: Optional[Path] = None
    """A library of arm motions, in place of generated ones."""
    dry_run: bool = False
    """Check and print the settings, and do nothing else."""

    def as_settings(self) -> dict[str, Any]:
        require(self.seed is None or not self.seeds, "give --seed or --seeds, not both")
        return {**super().as_settings(), "commands.arm_reference.motions": str(self.motions) if self.motions else None}


@dataclass(frozen=True)
class All(WithStudentMinutes, WithExpertMinutes, WithCameras, Training):
    """Train every stage, and export the student."""

    unused: ClassVar[Tuple[str, ...]] = ("teachers",)


@dataclass(frozen=True)
class Expert(WithExpertMinutes, Training):
    """Train the base expert if the run has not yet, then fork teachers from it."""

    unused: ClassVar[Tuple[str, ...]] = (*STUDENT_SECTIONS, "commands.load")
    experts: Positional[Annotated[Tuple[str, ...], Field(min_length=1)]] = MISSING
    """Any of slopes, stairs (which is up and down) and stones; or base, to stop after that."""


@dataclass(frozen=True)
class Student(WithStudentMinutes, WithCameras, Training):
    """Distil the teachers into the depth student, and export it."""

    unused: ClassVar[Tuple[str, ...]] = EXPERT_SECTIONS
    teachers: Tuple[str, ...] = ()
    """A folder, one file, or a file or wandb:// reference for each obstacle. By default the run's, or the shipped."""

    def as_settings(self) -> dict[str, Any]:
        return {**super().as_settings(), "teachers": self.teachers or None}


@dataclass(frozen=True)
class Export(Options):
    """Write a student's checkpoint as one ONNX file."""

    run: Path = DEFAULT_RUN
    """The run's folder."""
    checkpoint: Optional[Path] = None
    """By default the run's student."""
    output: Optional[Path] = None
    """By default student.onnx beside the checkpoint."""
    import_file: Tuple[Path, ...] = ()
    """The Python file with the student's network, if that is your own."""


@dataclass(frozen=True)
class Eval(WithSample, WithPreset):
    """Measure success per terrain, level and direction, on the policy's own task unless another is named."""

    settings: ClassVar[Tuple[str, ...]] = (*_WORLD, "rig.faults", "rig.stereo")
    unused: ClassVar[Tuple[str, ...]] = (
        *("terrain.shares", "terrain.levels"),
        *("commands.locomotion.crossing_speed_m_s", "commands.locomotion.pause_s"),
    )
    policy: Positional[Path] = MISSING
    """A teacher or a folder of them, a student's checkpoint, or an ONNX file."""
    preset: Optional[str] = None
    """Evaluate on the task of a shipped preset or of FILE.py:NAME."""
    seed: Seed = 0
    """Of the tiles. Training's default is 1."""
    output: Path = Path("evaluation")
    """The folder for the JSON and HTML files."""


@dataclass(frozen=True)
class Play(WithPreset):
    """Watch a teacher or student in the training simulator, in a browser or as a video."""

    settings: ClassVar[Tuple[str, ...]] = Eval.settings
    policy: Positional[Path] = MISSING
    """A run, which may still be training, or any file that eval takes."""
    preset: Optional[str] = None
    """Play on the task of a shipped preset or of FILE.py:NAME."""
    kind: Optional[str] = None
    """Of terrain. By default each obstacle of the task in turn."""
    level: Optional[Annotated[int, Field(ge=0)]] = None
    """From 0 for the easiest. By default two thirds of the way up."""
    direction: Literal["forward", "backward", "left", "right"] = "forward"
    """The way in which the robot crosses."""
    seed: Seed = 0
    """Of the tiles and all else that is drawn."""
    video: Optional[Path] = None
    """Write an .mp4 or .gif file instead of serving a page."""
    seconds: Optional[Positive] = None
    """Of simulated time. By default 20 for a video, and until Ctrl-C for a page."""
    port: Annotated[int, Field(ge=0, le=65535)] = 8080
    """Of the page. If it is taken, the next free one is used."""


@dataclass(frozen=True)
class Study(WithSample, WithStudentMinutes, WithExpertMinutes, WithRun):
    """Train and evaluate every variant of one of the paper's studies."""

    settings: ClassVar[Tuple[str, ...]] = tuple(f"{section}.steps" for section in BUDGET_SECTIONS)
    study: Positional[Literal["cameras", "ablations"]] = MISSING
    """Rigs by tasks, or parts left out."""
    shipped_teachers: bool = False
    """Train no experts where the shipped ones fit."""


@dataclass(frozen=True)
class Curves(Options):
    """Draw a run's learning curves, and write them as CSV."""

    run: Path = DEFAULT_RUN
    """The run's folder."""


@dataclass(frozen=True)
class Compare(Options):
    """Write one HTML page with several runs' curves, success and differing settings."""

    runs: Positional[Annotated[Tuple[Path, ...], Field(min_length=1)]] = MISSING
    """Runs' folders, or those that --seeds filled."""
    output: Path = Path("comparison.html")
    """An HTML file."""


@dataclass(frozen=True)
class Terrain(WithCameras, WithPreset):
    """Draw a robot on a tile, with its height scan and depth images."""

    settings: ClassVar[Tuple[str, ...]] = ("terrain.ranges", "terrain.levels", "rig", "observations", "robot")
    kind: Positional[str] = MISSING
    """flat, slopes, stairs_up, stairs_down, stones, a kind of your settings, or MODULE:FUNCTION of an obstacle."""
    level: Annotated[int, Field(ge=0)] = 6
    """From 0 for the easiest."""
    seed: Seed = 0
    """Of the tile."""
    output: Path = Path("terrain.png")
    """A PNG file."""


@dataclass(frozen=True)
class Motions(Options):
    """Convert motion files into a library of arm motions."""

    sources: Positional[Annotated[Tuple[Path, ...], Field(min_length=1)]] = MISSING
    """Unitree's CSV files, Holosoma's .npz files, or the pickles of GMR or FALCON."""
    output: Path = Path("motions.npz")
    """An .npz file that does not exist yet."""
    unpickle: bool = False
    """Open pickles, which can run any code."""
    fps: Optional[NonNegative] = None
    """The frame rate of clips that state none."""


COMMANDS: dict[str, type[Options]] = {
    command.__name__.lower(): command
    for command in (All, Expert, Student, Export, Eval, Play, Study, Curves, Compare, Terrain, Motions)
}
