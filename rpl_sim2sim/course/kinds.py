"""The one registry of the kinds of section."""

from __future__ import annotations

from typing import Any

from rpl_sim2sim.course.barriers import Door, Table, Wall
from rpl_sim2sim.course.sections import Beam, CrossSlope, Flat, Gap, Platform, Slope, Stairs, Step, StoneField, Stones
from rpl_sim2sim.course.turns import FannedStairs, Turn

_SECTIONS: list[Any] = [Flat, Slope, Stairs, Stones]
_SECTIONS += [Turn, FannedStairs, CrossSlope, Step, Platform, Gap, Beam, StoneField, Door, Wall, Table]

SECTION_TYPES = {section.kind: section for section in _SECTIONS}
"""Each kind's dataclass, by the name that course files give it."""
