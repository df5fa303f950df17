"""The one registry of the kinds of section."""

from __future__ import annotations

import dataclasses
from typing import Any, TypeVar

from rpl_sim2sim.course.barriers import Door, Table, Wall
from rpl_sim2sim.course.sections import Beam, CrossSlope, Flat, Gap, Platform, Slope, Stairs, Step, StoneField, Stones
from rpl_sim2sim.course.turns import FannedStairs, Turn
from rpl_sim2sim.errors import InputError

SectionType = TypeVar("SectionType", bound=type)

_SECTIONS: list[Any] = [Flat, Slope, Stairs, Stones]
_SECTIONS += [Turn, FannedStairs, CrossSlope, Step, Platform, Gap, Beam, StoneField, Door, Wall, Table]

SECTION_TYPES = {section.kind: section for section in _SECTIONS}
"""Each kind's dataclass, by the name that course files give it."""


def register_section(section: SectionType) -> SectionType:
    """Decorates a dataclass that is a `Section`, so that course files can name its `kind`."""
    kind = getattr(section, "kind", None)
    is_dataclass = dataclasses.is_dataclass(section)
    if not is_dataclass or not isinstance(kind, str):
        raise InputError(f"{section.__name__} needs a `kind`, and @dataclass below @register_section")
    if SECTION_TYPES.get(kind) in _SECTIONS:
        raise InputError(f"{section.__name__}: there is a kind of section named {kind} already")
    SECTION_TYPES[kind] = section
    return section
