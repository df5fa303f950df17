"""Reads a command line into the command's options and its checked settings."""

from __future__ import annotations

import itertools
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import tyro

from rpl_sim2sim.errors import InputError
from rpl_training.cli import flags, sources, usage
from rpl_training.cli.options import COMMANDS, Expert, Options, Student, WithCameras, WithPreset
from rpl_training.config import RunConfig, check_run, tree
from rpl_training.config.checks import require
from rpl_training.config.run import BASE, STUDENT
from rpl_training.presets import PRESETS
from rpl_training.presets.rigs import with_rig

HELP_FLAGS = ("--help", "-h")


class Request(NamedTuple):
    """What a command is to do."""

    options: Any
    config: RunConfig
    given: frozenset[str]
    """The paths of the settings and sections that the user chose, in a flag or a file."""
    source: sources.Source
    command: str = ""
    """The command line as text."""

    def chose(self, *paths: str) -> bool:
        """Whether the user chose any of these settings, for all stages or for one."""
        given = list(map(_without_stage, self.given))
        return any(tree.is_within(path, given) for path in paths)


def parse(program: str, arguments: Sequence[str], preset: str | None = None) -> Request | None:
    """Returns None if help was asked for, and has been printed. `preset` takes the place of the arguments' own."""
    if not arguments or arguments[0] not in COMMANDS:
        if not set(arguments[:1]) & set(HELP_FLAGS):
            raise InputError(f"the first word is a command: {', '.join(COMMANDS)}")
        usage.print_commands(program)
        return None
    name, *arguments = arguments
    command = COMMANDS[name]
    option_flags = [flags.flag_of(field.name) for field in fields(command)]
    own, words_by_flag = flags.split(["--help" if word in HELP_FLAGS else word for word in arguments], option_flags)
    if "--help" in words_by_flag:
        _print_help(f"{program} {name}", command, own, sections=words_by_flag["--help"])
        return None

    options = _options(f"{program} {name}", command, own)
    options = replace(options, preset=preset) if preset and isinstance(options, WithPreset) else options
    source = sources.load(options) if isinstance(options, WithPreset) else sources.Source()
    if isinstance(options, WithCameras) and options.rig_name_or_file is not None:
        source = source._replace(config=_rigged(source.config, options), given=source.given | {"rig.cameras"})
    shortcuts = {path: value for path, value in options.as_settings().items() if value is not None}
    config = source.config.changed(shortcuts)
    paths = flags.paths_of(config, words_by_flag, option_flags)
    for flag, path in paths.items():
        require(usage.uses(command, _without_stage(path)), f"{flag} has no effect on {program} {name}")
    changes = flags.values_of(config, {path: words_by_flag[flag] for flag, path in paths.items()})
    names_a_fork = set(getattr(options, "experts", None) or ()) - {BASE}
    if names_a_fork or {"forks.steps", "forks.minutes"} & {*shortcuts, *changes}:
        shortcuts["forks.by_default"] = True
    config = _with_absolute_paths(source.config.changed({**shortcuts, **changes}))

    request = Request(options, config, source.given | {*shortcuts, *changes}, source)
    check_run(config)
    _check_params(config)
    for section, reason in _switched_off(config, command).items():
        for path in (*shortcuts, *changes):
            require(not tree.is_within(_without_stage(path), [section]), f"{path} has no effect, since {reason}")
    return request


def _rigged(config: RunConfig, options: WithCameras) -> RunConfig:
    rigged = with_rig(config, str(options.rig_name_or_file))
    # The paper's rigs differ only in their cameras' places, and its student clips nearer than a ZED reads.
    is_papers = options.cameras and not config.student.has_memory
    return rigged.changed({"rig.format": config.rig.format}) if is_papers else rigged


def _switched_off(config: RunConfig, command: type[Options]) -> dict[str, str]:
    """The settings that other settings leave unused, each with the reason."""
    reasons = {}
    if not config.forks.enabled:
        no_forks = f"there are no forks: {', '.join(config.specialties)} each start afresh"
        reasons.update({"forks.steps": no_forks, "forks.minutes": no_forks})
        if command is Expert:
            reasons["terrain.shares"] = "each expert has the terrain of its entry in specialties"
    student = config.for_stage(STUDENT).student
    if student.has_memory:
        unread = ("student.network", "rig.format.delay_frames", "rig.format.history_frames")
        reasons.update(dict.fromkeys(unread, "the student is recurrent; see --preset fast-transformer"))
    else:
        unread = ("student.recurrent", "rig.stereo", "commands.load")
        reasons.update(dict.fromkeys(unread, "the student is a Transformer"))
    stages = config.fresh_stages
    if command is Student:
        stages = (STUDENT,)
    elif command is Expert:
        stages = tuple(stage for stage in stages if stage != STUDENT)
    are_random = [config.for_stage(stage).curriculum.levels_are_random for stage in stages]
    if all(are_random):
        reasons["curriculum.terrain_levels"] = "curriculum.levels_are_random is True"
    if not any(are_random):
        reasons["curriculum.random_levels"] = "curriculum.levels_are_random is False"
    return reasons


def _without_stage(path: str) -> str:
    return path.split(".", 2)[-1] if path.startswith("by_stage.") else path


def _options(program: str, command: type[Options], arguments: Sequence[str]) -> Options:
    markers = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
    options = tyro.cli(command, args=arguments, prog=program, config=markers)
    return tree.parse(command, options)


def _print_help(program: str, command: type[Options], own: Sequence[str], sections: Sequence[str]) -> None:
    if not sections:
        with suppress(SystemExit):
            _options(program, command, ["--help"])
        usage.print_sections(program, command)
        return
    origin, _ = tyro.cli(WithPreset, args=own, prog=program, return_unknown_args=True)
    usage.print_settings(program, command, sources.load(origin).config, sections)


def _with_absolute_paths(config: RunConfig) -> RunConfig:
    """So that the recorded settings mean the same from any folder."""
    changes: dict[str, Any] = {}
    prefixes = {"": config, **{f"by_stage.{stage}.": config.for_stage(stage) for stage in config.by_stage}}
    for prefix, own in prefixes.items():
        if motions := own.commands.arm_reference.motions:
            require(Path(motions).is_file(), f"{motions}: no such motion file")
            changes[f"{prefix}commands.arm_reference.motions"] = str(Path(motions).absolute())
        if own.teachers:
            changes[f"{prefix}teachers"] = [
                source if source.startswith("wandb://") else str(Path(source).absolute()) for source in own.teachers
            ]
    return config.changed(changes)


def _terms(config: RunConfig) -> dict[str, Any]:
    """The rewards and observations by path."""
    terms: dict[str, Any] = {f"rewards.{name}": reward for name, reward in config.rewards.items()}
    for name, group in config.observations.groups.items():
        terms.update({f"observations.groups.{name}.terms.{key}": term for key, term in group.terms.items()})
    return terms


def _check_params(config: RunConfig) -> None:
    """Refuse a misspelt param of a shipped term without importing it. The task checks all terms as it is built."""
    known: dict[str, set[str]] = {}
    for term in itertools.chain.from_iterable(_terms(preset).values() for preset in PRESETS.values()):
        known.setdefault(term.function, set()).update(term.params)
    for stage in config.fresh_stages:
        for path, term in _terms(config.for_stage(stage)).items():
            keys = known.get(term.function, term.params)
            for key in term.params:
                if key not in keys:
                    raise tree.unknown_setting(f"{path}.params.{key}", (f"{path}.params.{name}" for name in keys))
