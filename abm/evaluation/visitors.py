"""Visitors who return, and whose rows are therefore not independent."""

import functools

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


class Visitors:
    """The visitor of each row, by the coarsest of these columns: a user rather than a session."""

    def __init__(self, table: Table, columns: list[Column]) -> None:
        self._columns = {column: table.columns[column] for column in columns}

    @functools.cached_property
    def codes(self) -> Array | None:
        """Numbers from 0, or None if no visitor is known to return. A blank is a new visitor."""
        fewest = None
        for column, cells in self._columns.items():
            codes = cells.coded[1].copy()
            unknown = cells.holds(lambda x: len(x) < 8 and (not x.strip() or may_mean_no_value(x)))
            codes[unknown] = codes.max() + 1 + np.arange(unknown.sum())
            codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes].astype(np.int32)
            if codes.max() < (len(codes) - 1 if fewest is None else fewest.max()):
                fewest, self._column = codes, column
        return fewest

    def effective(self, weights: Floats) -> float:
        """Kish's effective number of visitors, by the first rows' weights; or else infinity."""
        if self.codes is None:
            return np.inf
        totals = np.bincount(self.codes[: len(weights)], weights)
        return float(totals.sum() ** 2 / (totals @ totals))

    def errors(self, influence: Floats, weights: Floats) -> Floats:
        """From each row's part in a weighted mean's error, how far it moves without each visitor.

        This is the cluster jackknife. Unlike the plain sum over her rows, it allows for a heavy
        visitor's pulling the mean towards her own (MacKinnon, Nielsen and Webb, 2023).
        """
        if self.codes is None:
            return influence
        others = 1 - np.bincount(self.codes, weights) / weights.sum()
        return np.asarray(np.bincount(self.codes, influence) / np.maximum(others, 1e-9))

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
        if self.codes is None:
            assumed = "The intervals take each row for a different visitor"
            fix = "If visitors return, give their column as visitor."
            return [] if self._columns else [f"{assumed}. {fix}"]
        rows = np.bincount(self.codes)
        return [
            f"The intervals allow for visitors who return. Column {self._column!r} has "
            f"{len(rows):,}, of whom the most frequent has {rows.max() / rows.sum():.1%} of the "
            "rows. If it does not name visitors, set visitor to another column, or to false."
        ]
