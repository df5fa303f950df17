"""Reads, changes and compares trees of settings.

A tree's branches are dataclasses and tables (dicts). A setting's path joins their keys: `rewards.progress.weight`.
"""

from __future__ import annotations

import difflib
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Any, Iterable, Iterator, Mapping, TypeVar, cast, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from rpl_sim2sim.errors import InputError

Tree = TypeVar("Tree")

_SCALAR_TYPES = frozenset({float, int, str, bool, type(None)})


def branches(node: Any) -> Mapping[str, Any] | None:
    """The children of a dataclass or table by key, or None for a single setting."""
    kind: Any = type(node)
    if kind is dict:
        return node
    if kind in _SCALAR_TYPES or kind is tuple:
        return None
    if (keys := _dataclass_keys(kind)) is not None:
        return {key: getattr(node, key) for key in keys}
    return node if isinstance(node, Mapping) else None


def plain(node: Any) -> Any:
    """A copy made of dicts, tuples and scalars."""
    if type(node) in _SCALAR_TYPES:
        return node
    children = branches(node)
    if children is not None:
        return {key: plain(child) for key, child in children.items()}
    return tuple(map(plain, node)) if isinstance(node, (list, tuple)) else node


def join(path: str, key: Any) -> str:
    """The path of a branch's child. The root's path is empty."""
    return f"{path}.{key}" if path else str(key)


def is_within(path: str, sections: Iterable[str]) -> bool:
    """Whether `path` is one of `sections`, or lies under one."""
    return any(f"{path}.".startswith(f"{section}.") for section in sections)


def leaves(node: Any, path: str = "") -> dict[str, Any]:
    """Every single setting, by path."""
    children = branches(node)
    if children is None:
        return {path: node}
    return {name: value for key, child in children.items() for name, value in leaves(child, join(path, key)).items()}


def with_value(node: Any, path: str, value: Any, where: str = "") -> Any:
    """A copy with the setting or branch at `path` replaced, and not yet checked. None removes a table's entry."""
    key, _, rest = path.partition(".")
    children = branches(node) or {}
    is_table = isinstance(node, Mapping)
    if key not in children and (rest or not is_table or value is None):
        raise unknown_setting(join(where, path), leaves(node, where))
    child = with_value(children[key], rest, value, join(where, key)) if rest else value
    if not is_table:
        return replace(node, **{key: child})
    return {name: entry for name, entry in {**node, key: child}.items() if name != key or entry is not None}


def changes_between(before: Any, after: Any, path: str = "") -> dict[str, Any]:
    """The values by path that `with_value` needs to make `before` into `after`."""
    old, new = branches(before), branches(after)
    if old is None or new is None:
        return {} if plain(before) == plain(after) else {path: plain(after)}
    if list(old) != list(new):
        return {path: plain(after)}
    return {name: value for key in old for name, value in changes_between(old[key], new[key], join(path, key)).items()}


def parse(kind: type[Tree], values: Any, where: str = "") -> Tree:
    """Make a settings dataclass from a tree of values, or raise InputError naming what is wrong under `where`."""
    try:
        return _adapter(cast(Any, kind)).validate_python(plain(values))
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also shows as a missing one, and is the cause.
        first = next((problem for problem in problems if problem["type"].startswith("unexpected")), problems[0])
        path = ".".join(map(str, filter(lambda key: key != "", [where, *first["loc"]])))
        if first["type"].startswith("unexpected"):
            parent = path.rpartition(".")[0]
            raise unknown_setting(path, (join(parent, name) for name in _field_names(kind))) from None
        given = "" if first["type"] == "missing" else f", got {first['input']!r}"
        raise InputError(f"{path}: {first['msg'].replace('Value error, ', '').lower()}{given}") from None


def unknown_setting(name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt setting, which names the nearest known one."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0)
    return InputError(f"there is no setting {name}" + (f"; the nearest is {nearest[0]}" if nearest else ""))


@lru_cache(maxsize=None)
def _dataclass_keys(kind: Any) -> tuple[str, ...] | None:
    return tuple(field.name for field in fields(kind)) if is_dataclass(kind) else None


@lru_cache(maxsize=None)
def _adapter(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind)


def _field_names(kind: Any) -> Iterator[str]:
    """The names of a dataclass's fields, at every depth."""
    inner: Iterable[Any] = get_args(kind)
    if is_dataclass(kind):
        yield from (field.name for field in fields(kind))
        inner = get_type_hints(kind).values()
    for part in inner:
        yield from _field_names(part)
