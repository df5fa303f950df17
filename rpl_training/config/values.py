"""The kinds of value that settings have, with their bounds. `tree.parse` enforces them."""

from __future__ import annotations

from typing import Any, ClassVar, Tuple

from pydantic import AfterValidator, ConfigDict, Field, GetPydanticSchema
from typing_extensions import Annotated
from tyro.constructors import PrimitiveConstructorSpec


class Settings:
    """The base of every settings dataclass. Unknown keys, NaN and infinity are refused."""

    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(extra="forbid", allow_inf_nan=False)


def _lowest_first(ends: Any) -> Any:
    if ends[0] > ends[1]:
        raise ValueError("the lower end comes first")
    return ends


def _checked_as(kind: Any) -> GetPydanticSchema:
    """Puts bounds on a tuple's items from outside. Holosoma's flags read "(1, 2)" only if the items' types are bare."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(kind))


_ORDERED = AfterValidator(_lowest_first)
_ALSO_WITH_EXPONENT = PrimitiveConstructorSpec(
    nargs=1,
    metavar="STEPS",
    instance_from_str=lambda words: float(words[0]),
    is_instance=lambda value: isinstance(value, (int, float)),
    str_from_instance=lambda value: [str(value)],
)

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
ShareBelowOne = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=1)]
Sizes = Annotated[Tuple[int, ...], _checked_as(Tuple[Count, ...]), Field(min_length=1)]
Steps = Annotated[int, Field(ge=1), _ALSO_WITH_EXPONENT]
"""Control steps, summed over all robots. A flag may write them as 4.5e8."""

NonNegativePair = Annotated[Tuple[float, float], _checked_as(Tuple[NonNegative, NonNegative])]
PositivePair = Annotated[Tuple[float, float], _checked_as(Tuple[Positive, Positive])]
SharesBelowOne = Annotated[Tuple[float, float], _checked_as(Tuple[ShareBelowOne, ShareBelowOne])]

Range = Annotated[Tuple[float, float], _ORDERED]
NonNegativeRange = Annotated[NonNegativePair, _ORDERED]
PositiveRange = Annotated[PositivePair, _ORDERED]
StepRange = Annotated[Tuple[float, float], _checked_as(Tuple[Steps, Steps]), _ORDERED]

Name = Annotated[str, Field(pattern=r"^[\w-]+$")]
"""The key of an entry in a table of settings, which becomes a part of a flag."""
ImportString = Annotated[str, Field(pattern=r"^[\w.]+:\w+$")]
"""`module:name`."""
