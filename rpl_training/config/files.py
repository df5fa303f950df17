"""Settings as YAML: a run's `config.yaml`, and files that change some settings of a preset."""

from __future__ import annotations

import copy
import io
from dataclasses import is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Mapping, NamedTuple

import yaml

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.text_files import read_text
from rpl_training.config import tree
from rpl_training.config.run import RunConfig

FORMAT_VERSION = 1
FILE_NAME = "config.yaml"
MAX_FILE_BYTES = 1 << 20
SECTIONS = (
    *("project", "seed", "envs", "expert", "forks", "specialties", "student", "teachers", "rig", "terrain"),
    *("commands", "rewards", "observations", "randomization", "curriculum", "terminations", "robot", "physics"),
    "by_stage",
)
"""The fields of `RunConfig`, in the order that a reader wants them."""


class ConfigFile(NamedTuple):
    """The content of a YAML file of settings."""

    settings: dict[str, Any]
    record: dict[str, Any]
    """How a run was made: its commands, versions and the hashes of its inputs. Empty in a user's own file."""
    is_whole: bool
    """Whether it stands alone, without a preset beneath it. Its `format_version` marks it so."""

    def whole(self) -> RunConfig:
        """The settings of a whole file. One that has lost a section is refused."""
        if missing := [section for section in SECTIONS if section not in self.settings]:
            raise InputError(f"it lacks {', '.join(missing)}; a file of only some settings has no format_version")
        return tree.parse(RunConfig, self.settings).changed({})

    def changes_to(self, config: RunConfig) -> dict[str, Any]:
        """The file's settings by path. A branch that `config` has is merged into, and a new one is added whole."""
        settings = dict(self.settings)
        by_stage = settings.pop("by_stage", None) or {}
        if not isinstance(by_stage, dict):
            raise InputError("by_stage must hold settings for each stage that it names")
        changes = _merged(config, settings, "")
        for stage, own in by_stage.items():
            changes.update(_merged(config.for_stage(stage), own, f"by_stage.{stage}"))
        return changes


def _merged(node: Any, value: Any, path: str, is_entry: bool = False) -> dict[str, Any]:
    children = tree.branches(node)
    if children is not None and value is None and not is_entry:
        # A heading whose lines are all commented out.
        return {}
    if children is None or not isinstance(value, dict):
        return {path: value}
    changes = {}
    for key, inner in value.items():
        if isinstance(node, Mapping) and key not in node and isinstance(inner, dict):
            _check_new_entry(node, key, inner, path)
        changes.update(_merged(children.get(key), inner, tree.join(path, key), is_entry=isinstance(node, Mapping)))
    return changes


def _check_new_entry(table: Mapping[str, Any], key: str, entry: dict[str, Any], path: str) -> None:
    """An entry that is not whole is most likely a misspelt change to another."""
    sibling = next(iter(table.values()), None)
    if is_dataclass(sibling):
        try:
            tree.parse(type(sibling), entry)
        except InputError as error:
            misspelt = tree.unknown_setting(tree.join(path, key), (tree.join(path, name) for name in table))
            raise InputError(f"{misspelt}. If it is meant as a new entry, mend its {error}") from None


def read(path: Path) -> ConfigFile:
    """Open a YAML file of settings, whose values are not yet checked."""
    if not path.is_file():
        raise InputError(f"{path}: no such config file")
    text = read_text(path, MAX_FILE_BYTES)
    try:
        content = copy.deepcopy(_parsed(text))
    except InputError as error:
        raise InputError(f"{path} is not YAML: {error}") from error
    if not content or not isinstance(content, dict) or not isinstance(content.get("record", {}), dict):
        raise InputError(f"{path} must hold settings by name, such as 'seed: 2'")
    is_whole = "format_version" in content
    version = content.pop("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}; this release reads {FORMAT_VERSION}")
    record = content.pop("record", {})
    return ConfigFile(content, record, is_whole)


@lru_cache(maxsize=8)
def _parsed(text: str) -> Any:
    """Cached, since a whole file takes a third of a second, and a run consults its record at every stage."""
    # Its reader takes 3e-4 for a number and refuses a repeated key, unlike PyYAML's own.
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        return OmegaConf.to_container(OmegaConf.load(io.StringIO(text)))
    except (yaml.YAMLError, OmegaConfBaseException, ValueError, OSError) as error:
        raise InputError(" ".join(str(error).split())) from error


class _Dumper(yaml.SafeDumper):
    """Writes a tuple on one line, and a repeated value in full."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(tuple, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True))


def to_yaml(config: RunConfig, record: Mapping[str, Any] | None = None) -> str:
    """The text of a whole config file."""
    settings = tree.plain(config)
    content = {"format_version": FORMAT_VERSION, **{section: settings[section] for section in SECTIONS}}
    if record:
        content["record"] = dict(record)
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
