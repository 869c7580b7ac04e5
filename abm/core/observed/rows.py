"""The rows of a test as numbers, whether each holds counts, moments or one observation."""

from dataclasses import dataclass, replace

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.tables import Column, Table


def members_of(codes: Array) -> list[Array]:
    """The indices that have each code, in order."""
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes))[:-1])


def occurrences(codes: Array) -> Array:
    """For each entry, how many earlier ones have its code.

    >>> occurrences(np.array([1, 0, 1, 1, 0])).tolist()
    [0, 0, 1, 2, 1]
    """
    order, out = np.argsort(codes, kind="stable"), np.empty(len(codes), int)
    out[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return out


def combined(*codes: Array) -> Array:
    """One code, from 0, for each combination of these codes that occurs."""
    joint = np.zeros(len(codes[0]), np.int64)
    for each in codes:
        joint = np.unique(joint * (int(each.max()) + 1) + each, return_inverse=True)[1]
    return joint


@dataclass(frozen=True)
class Rows:
    """Each row's arm, its number of observations, their sum and their squares about `centre`.

    `places` are the rows' indices in `table`. `strata` has codes for each column that may tell
    periods or segments apart, and `times` orders the table's rows, if some column does.
    """

    table: Table
    places: Array
    names: list[str]
    arms: Array
    counts: Floats
    sums: Floats
    squares: Floats
    centre: float
    strata: dict[Column, Array]
    times: Array | None

    def error(self, index: int | np.integer, message: str) -> InputError:
        """An error about the row at this index."""
        return self.table.error(self.places[index], message)

    def cite(self, indices: Array) -> str:
        """The file, and the first few of these rows."""
        numbers = np.unique(self.table.rows[self.places[indices]])
        listed = ", ".join(map(str, numbers[:6])) + ", ..." * (len(numbers) > 6)
        return f"{self.table.path.name}, rows {listed}"

    def take(self, indices: Array) -> "Rows":
        """These rows, with their own arms numbered in order of appearance."""
        used, first, arms = np.unique(self.arms[indices], return_index=True, return_inverse=True)
        order = np.argsort(first)
        return replace(
            self,
            places=self.places[indices],
            names=[self.names[arm] for arm in used[order]],
            arms=np.argsort(order)[arms],
            counts=self.counts[indices],
            sums=self.sums[indices],
            squares=self.squares[indices],
            strata={column: combined(codes[indices]) for column, codes in self.strata.items()},
        )

    def moments(self, weights: Floats | float = 1.0) -> tuple[Floats, Floats, Floats]:
        """Each arm's weighted number of observations, their mean and mean squared deviation."""
        counts, sums, squares = (
            np.bincount(self.arms, x * weights).astype(float)
            for x in (self.counts, self.sums, self.squares)
        )
        means = sums / counts
        return counts, means, np.maximum(squares / counts - (means - self.centre) ** 2, 0)
