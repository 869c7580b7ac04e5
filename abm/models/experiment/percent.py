"""Rates and lifts, written as 0.1 or as "10%". A bare 10 could mean either, and is refused."""

import decimal
import re
from typing import Annotated, Any

from pydantic import AfterValidator, PlainValidator, WithJsonSchema

from abm.core.errors import InputError
from abm.core.parts import Part
from abm.core.words import percent

MOST = 1000  # as a fraction


class _Large(float):
    """A fraction of 1 or more, which can only be written as a percentage."""


def fraction(written: Any) -> float:
    """The number that a user means.

    >>> fraction("3.3%"), fraction(0.033), fraction("150 %")
    (0.033, 0.033, 1.5)
    """
    text = str(written).strip()
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?\s*%?", text):
        raise InputError(f"should be written as 2.5% or as 0.025, not {text[:40]!r}")
    value = float(decimal.Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    if abs(value) > MOST:
        raise InputError(f"should be at most {percent(MOST)}, not {text[:40]}")
    if abs(value) >= 1 and not text.endswith("%") and not isinstance(written, _Large):
        meanings = f"{text} could mean {text}% or {percent(value, 10)}"
        raise InputError(f"{meanings}; write the one that you mean, with its % sign")
    return _Large(value) if abs(value) >= 1 else value


def between(low: float, high: float, ends: bool = True) -> AfterValidator:
    """A check of a fraction's range, with or without its `ends`."""

    def check(value: float) -> float:
        if low < value < high or (ends and value in (low, high)):
            return value
        words = ("from", "to") if ends else ("above", "and below")
        span = f"{words[0]} {percent(low, 10)} {words[1]} {percent(high, 10)}"
        raise InputError(f"should be {span}, not {percent(value, 10)}")

    return AfterValidator(check)


Fraction = Annotated[
    float,
    PlainValidator(fraction),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string", "pattern": "%$"}]}),
]
Rate = Annotated[Fraction, between(0, 1)]


def _as_written(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_written(item) for item in value]
    return f"{decimal.Decimal(repr(value)).scaleb(2):f}%" if isinstance(value, _Large) else value


class WithFractions(Part):
    """A part whose stored description must be accepted when it is read again."""

    def describe(self) -> dict[str, Any]:
        return {key: _as_written(value) for key, value in super().describe().items()}
