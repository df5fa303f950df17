"""Checks the `params` of an experiment's terms before anything is built. Holosoma passes them on unread."""

from __future__ import annotations

import inspect
from dataclasses import make_dataclass
from functools import lru_cache
from typing import Any, Callable, Iterator

from holosoma.managers.utils import resolve_callable
from typing_extensions import get_type_hints

from rpl_sim2sim.errors import InputError
from rpl_training.config import tree
from rpl_training.config.values import Settings

MANAGERS = ("action", "reward", "termination", "randomization", "command", "curriculum")
TABLES = ("terms", "setup_terms", "reset_terms", "step_terms")
PASSED_BY_POSITION = {"randomization.reset_terms": 2, "command.reset_terms": 2, "curriculum.reset_terms": 2}
"""The tables whose functions get a mask of robots after the task. All others get the task alone."""


def check_params(experiment: Any) -> None:
    """Refuse a term that cannot be imported, and a key that its function or class would not read."""
    for table, terms in _tables(experiment):
        for name, term in terms.items():
            where = f"{table}.{name}.params"
            try:
                function = resolve_callable(term.func, context=f"the term {name},")
            except ValueError as error:
                raise InputError(str(error)) from error
            if not inspect.isclass(function):
                _check_call(function, term.params, PASSED_BY_POSITION.get(table, 1), where)
            elif table.startswith(("reward", "observation", "termination")):
                _check_call(function.__call__, term.params, 2, where)
            elif term.params and not table.endswith("setup_terms") and _is_ours(function):
                # Our other classes parse their own settings.
                raise InputError(f"nothing reads {where}: {', '.join(term.params)}")


def _tables(experiment: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    for manager in MANAGERS:
        for table in TABLES:
            yield f"{manager}.{table}", getattr(getattr(experiment, manager), table, {})
    for name, group in experiment.observation.groups.items():
        yield f"observation.{name}", group.terms


def _is_ours(function: Any) -> bool:
    return function.__module__.startswith("rpl_training.")


def _check_call(function: Callable[..., Any], params: dict[str, Any], by_position: int, where: str) -> None:
    parameters = list(inspect.signature(function).parameters.values())[by_position:]
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    # Other people's annotations may name anything, or be wrong.
    hints = get_type_hints(function, include_extras=True) if _is_ours(function) else {}
    expected = [
        (parameter.name, hints.get(parameter.name, Any))
        for parameter in parameters
        if parameter.name in params or parameter.default is parameter.empty
    ]
    for key in params:
        if key not in dict(expected):
            raise tree.unknown_setting(f"{where}.{key}", (f"{where}.{parameter.name}" for parameter in parameters))
    tree.parse(_params_class(tuple(expected)), params, where)


@lru_cache(maxsize=None)
def _params_class(names_and_types: tuple[tuple[str, Any], ...]) -> type:
    return make_dataclass("Params", names_and_types, bases=(Settings,))
