"""Policies that are given as a column of the log."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import suggest
from abm.core.tables import Column, Table


class Target(NamedTuple):
    """A policy's chance of each row's logged arm and, if it is known, the arm that it chooses."""

    chances: Floats
    arms: Array | None = None


def chosen_arms(table: Table, column: Column, names: Sequence[str], logged: Array) -> Target:
    """The policy that chooses, in each row, the arm that this column names."""
    labels, codes = table.labels(column)
    known = {name.casefold(): arm for arm, name in enumerate(names)}
    known |= {f"{name}.0": arm for arm, name in enumerate(names) if name.isdecimal()}
    known |= {name: arm for arm, name in enumerate(names)}
    arms = np.array([known.get(x, known.get(x.casefold(), -1)) for x in labels])[codes]
    for index in np.flatnonzero(arms < 0)[:1].tolist():
        label = labels[codes[index]]
        fix = suggest(label, names)
        if label.replace(",", ".").startswith("0."):
            fix = "if it holds chances, give it as a target propensity"
        raise table.error(index, f"column {column!r} holds {label!r}, never a logged arm; {fix}")
    return Target((arms == logged).astype(float), arms)


def stated_chances(table: Table, column: Column) -> Target:
    """The policy whose chance of each row's logged arm is in this column."""
    chances = table.numbers(column)
    for index in np.flatnonzero((chances < 0) | (chances > 1))[:1].tolist():
        cause = f"column {column!r} holds {chances[index]:g}"
        raise table.error(index, f"{cause}; a target's propensity must lie from 0 to 1")
    return Target(chances)
