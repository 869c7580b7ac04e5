"""The types of what each model stores beside its records, shared by the model and its report.

A model's `facts` returns one of these, and its report reads it back with `Cell.read`. Stored
folders must keep opening, so a key that is added later is `NotRequired`.
"""

from collections.abc import Mapping
from typing import Annotated, Any, NotRequired

import numpy as np
from pydantic import PlainValidator
from typing_extensions import TypedDict  # before Python 3.12, pydantic takes no other

from abm.core.arrays import Array

__all__ = ["Curve", "Numbers", "Theory", "TypedDict", "at_the_end"]


def _array(stored: Any) -> Array:
    values = np.asarray(stored)
    return values.astype(float) if values.dtype == object else values  # null is NaN


#: An array of any shape, which is stored as nested lists.
Numbers = Annotated[Array, PlainValidator(_array)]


class Curve(TypedDict):
    """Values at some rounds."""

    rounds: Numbers
    values: Numbers


class Theory(TypedDict):
    """Exact means of some metrics. The report draws them beside the simulated ones."""

    theory: NotRequired[dict[str, Curve]]


def at_the_end(rounds: int, exact: Mapping[str, float]) -> dict[str, Curve]:
    """A `theory` that has only the last round's values."""
    return {k: {"rounds": np.array([rounds]), "values": np.array([x])} for k, x in exact.items()}
