"""Visitors who return, and whose rows are therefore not independent."""

import functools
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.tables import Column, Table
from abm.core.tables.marks import may_mean_no_value

_PERSON = "user|visitor|customer|participant|patient|student"
_IDENTIFIED = (
    "user pseudo|full ?visitor|client|anonymous|distinct|cookie|device|session|account|member|"
    "player|person|subject"
)
# The names of a column that is taken for the visitor's, unless one is given.
VISITOR = rf"{_PERSON}|uid|({_PERSON}|{_IDENTIFIED})[ .-]?(id|uuid|key|hash)"


class Errors(NamedTuple):
    """Independent parts of an estimate's error, and the effective number of visitors behind it.

    There is a part for each visitor or, if none is known to return, for each row. `visitors` is
    then infinite.
    """

    parts: Floats
    visitors: float


class Visitors:
    """The visitor of each row, by the coarsest of these columns: a user rather than a session."""

    def __init__(self, table: Table, columns: list[Column]) -> None:
        self._columns = {column: table.columns[column] for column in columns}

    @functools.cached_property
    def _chosen(self) -> tuple[Column | None, Array | None]:
        found: dict[Column, Array] = {}
        for column, cells in self._columns.items():
            codes = cells.coded[1].copy()
            unknown = cells.holds(lambda x: len(x) < 8 and (not x.strip() or may_mean_no_value(x)))
            codes[unknown] = codes.max() + 1 + np.arange(unknown.sum())
            found[column] = (np.cumsum(np.bincount(codes) > 0) - 1)[codes].astype(np.int32)
        if not found:
            return None, None
        column = min(found, key=lambda column: found[column].max())
        return column, None if found[column].max() + 1 == len(found[column]) else found[column]

    @property
    def codes(self) -> Array | None:
        """Numbers from 0, or None if no visitor is known to return. A blank is a new visitor."""
        return self._chosen[1]

    def effective(self, weights: Floats) -> float:
        """Kish's effective number of visitors, where the first rows have these weights."""
        if self.codes is None:
            return np.inf
        totals = np.bincount(self.codes[: len(weights)], weights)
        return float(totals.sum() ** 2 / (totals @ totals))

    def errors(self, influence: Floats, weights: Floats) -> Errors:
        """From each row's part in a weighted mean's error, how far it moves without each visitor.

        This is the cluster jackknife. Unlike the plain sum over her rows, it allows for a heavy
        visitor's pulling the mean towards her own (MacKinnon, Nielsen and Webb, 2023).
        """
        if self.codes is None:
            return Errors(influence, np.inf)
        others = 1 - np.bincount(self.codes, weights) / weights.sum()
        parts = np.bincount(self.codes, influence) / np.maximum(others, 1e-9)
        return Errors(parts, self.effective(weights))

    def design_effect(self, arms: Array) -> float:
        """How much more the arms' counts vary where visitors keep their arm (Rao and Scott)."""
        if self.codes is None or not arms.any():
            return 1.0
        shares = np.bincount(arms) / len(arms)
        rows, alike = np.bincount(self.codes).astype(float), float(shares @ shares)
        cells = np.unique(self.codes.astype(np.int64) * len(shares) + arms, return_counts=True)[1]
        squares = cells @ cells + rows @ (rows * alike - 2 * np.bincount(self.codes, shares[arms]))
        return max(float(squares / (len(arms) * (1 - alike))), 1.0)

    def notes(self) -> list[str]:
        """What the intervals assume."""
        column, codes = self._chosen
        if column is None:
            assumed = "The intervals take each row for a different visitor"
            return [f"{assumed}. If visitors return, give their column as visitor."]
        if codes is None:
            return []
        rows = np.bincount(codes)
        return [
            f"The intervals allow for visitors who return. Column {column!r} has {len(rows):,}, "
            f"of whom the most frequent has {rows.max() / len(codes):.1%} of the rows. If it does "
            "not name visitors, set visitor to another column, or to false."
        ]
