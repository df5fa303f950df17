"""Where settings come from before any flag: a preset, a user's Python file, a YAML file."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, NamedTuple

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.user_code import import_file
from rpl_training.cli.options import WithPreset
from rpl_training.config import RunConfig, files, tree
from rpl_training.presets import FAST, PRESETS


class Source(NamedTuple):
    """Settings, and what is known of their origin."""

    config: RunConfig = FAST
    given: frozenset[str] = frozenset()
    """The paths of the settings and sections that the user chose."""
    code_files: tuple[Path, ...] = ()
    record: dict[str, Any] = {}  # noqa: RUF012
    """That of the run which is being reproduced, if any."""


def load(options: WithPreset) -> Source:
    """The preset, changed by the config file if there is one."""
    code_files = list(options.import_file)
    for path in code_files:
        import_file(path)
    config, given = PRESETS.get(options.preset or "fast"), set()
    if config is None:
        path, config = _own_preset(options.preset or "")
        code_files.append(path)
        given = set(tree.changes_between(FAST, config))

    record: dict[str, Any] = {}
    if options.config:
        file = files.read(options.config)
        if file.is_whole and options.preset:
            raise InputError(f"{options.config} has every setting, so leave out --preset")
        try:
            if file.is_whole:
                config = file.whole()
                given = set(files.SECTIONS)
            else:
                changes = file.changes_to(config)
                config = config.changed(changes)
                given |= set(changes)
        except InputError as error:
            raise InputError(f"{options.config}: {error}") from error
        record = file.record
        # The settings may name functions in the run's own files, or in a file beside the user.
        recorded = [Path(name) for name in record.get("code", ()) if Path(name).is_file()]
        sys.path.append(str(Path.cwd()))
        code_files += recorded
        for path in recorded:
            if path.stem not in sys.modules:
                import_file(path)
    return Source(config, frozenset(given), tuple(path.absolute() for path in code_files), record)


def _own_preset(reference: str) -> tuple[Path, RunConfig]:
    file_name, _, name = reference.rpartition(":")
    if not file_name:
        raise InputError(f"there is no preset {reference}; give {', '.join(PRESETS)} or FILE.py:NAME")
    members = vars(import_file(Path(file_name)))
    defined = [key for key, value in members.items() if isinstance(value, RunConfig)]
    if name not in defined:
        raise InputError(f"{file_name} has no RunConfig named {name}; it has {', '.join(defined) or 'none'}")
    return Path(file_name), members[name].changed({})
