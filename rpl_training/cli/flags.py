"""A flag for each setting of a `RunConfig`: `rewards.progress.weight` is `--rewards.progress.weight`."""

from __future__ import annotations

import io
from contextlib import redirect_stderr
from dataclasses import field, make_dataclass
from typing import Any, Collection, Mapping, Sequence

import tyro
from typing_extensions import get_type_hints

from rpl_sim2sim.errors import InputError
from rpl_training.config import RunConfig, tree

BY_STAGE = "--by-stage."


def flag_of(path: str) -> str:
    """The flag of a setting or option."""
    return "--" + path.replace("_", "-")


def split(arguments: Sequence[str], option_flags: Collection[str]) -> tuple[list[str], dict[str, list[str]]]:
    """Part a command line into the command's own arguments, and the words that follow each other flag."""
    own: list[str] = []
    others: dict[str, list[str]] = {}
    words = own
    for argument in arguments:
        if not argument.startswith("--"):
            words.append(argument)
            continue
        name, equals, value = argument.partition("=")
        flag = name.replace("_", "-")
        if flag in option_flags:
            words = own
            own.append(argument)
        else:
            words = others[flag] = [value] if equals else []
    return own, others


def paths_of(config: RunConfig, flags: Collection[str], option_flags: Collection[str]) -> dict[str, str]:
    """The path of each flag's setting. A flag that has none is refused, with the nearest that there is."""
    paths = [path for path in tree.leaves(config) if not tree.is_within(path, ["by_stage"])]
    if any(flag.startswith(BY_STAGE) for flag in flags):
        for stage in config.fresh_stages:
            paths += tree.leaves(config.for_stage(stage), f"by_stage.{stage}")
    known = {flag_of(path): path for path in paths}
    for flag in flags:
        if flag not in known:
            raise tree.unknown_setting(flag, [*known, *option_flags])
    return {flag: known[flag] for flag in flags}


def values_of(config: RunConfig, words_by_path: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """Each setting's value, read from its flag's words as the setting's type says."""
    values = {}
    for path, words in words_by_path.items():
        own_config, own_path = config, path
        if path.startswith("by_stage."):
            _, stage, own_path = path.split(".", 2)
            own_config = config.for_stage(stage)
        try:
            with redirect_stderr(io.StringIO()):
                parsed = parse_section(own_config, own_path.partition(".")[0], [flag_of(own_path), *words])
        except SystemExit:
            present = tree.plain(tree.leaves(own_config)[own_path])
            like = " ".join(map(str, _flattened(present))) or "TEXT"
            raise InputError(f"{flag_of(path)} takes a value like {like}, got {' '.join(words) or 'none'}") from None
        values[path] = tree.leaves(parsed)[own_path]
    return values


def parse_section(config: RunConfig, section: str, arguments: Sequence[str], program: str = "") -> Any:
    """Have tyro parse one section's flags, which is much quicker than all of them. `--help` prints and exits."""
    kind = get_type_hints(RunConfig, include_extras=True)[section]
    holder = make_dataclass("Section", [(section, kind, field(default_factory=lambda: getattr(config, section)))])
    return tyro.cli(holder, args=arguments, prog=program, description="", config=(tyro.conf.FlagConversionOff,))


def _flattened(value: Any) -> list[Any]:
    return [item for part in value for item in _flattened(part)] if isinstance(value, tuple) else [value]
