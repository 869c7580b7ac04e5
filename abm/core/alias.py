"""Fixed finite distributions, each drawn from in constant time by Walker's alias method."""

import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np

from abm.core.arrays import BLOCK, Array, Floats, Ints, Keys, Shared, scratch
from abm.core.compiled import formula, kernel
from abm.core.streams import bits

# A draw is a point in fixed-point arithmetic: a slot's number, and 42 bits of where in that slot.
# A distribution's span has its first slot in the same high bits, and its size in the low ones.
_PLACES = 42
_FRACTION = np.uint64(2**_PLACES - 1)


@formula
def _point(span: np.uint64, key: np.uint64, position: int) -> np.uint64:
    luck = bits(key, position) >> np.uint64(64 - _PLACES)
    return luck * (span & _FRACTION) + (span & ~_FRACTION)


@formula
def _value(cuts: Array, values: Ints, point: np.uint64) -> int:
    slot = point >> np.uint64(_PLACES)
    return int(values[slot + slot + np.uint64(point >= cuts[slot])])


@kernel
def _draw(
    spans: Array,
    cuts: Array,
    values: Ints,
    which: Ints | None,
    keys: Keys,
    position: int,
    out: Ints,
) -> None:
    points = scratch(BLOCK, np.uint64)
    for start in range(0, len(out), BLOCK):
        first, size = np.uint64(start), np.uint64(min(BLOCK, len(out) - start))
        for i in range(size):
            points[i] = spans[0] if which is None else spans[np.uint32(which[first + i])]
        for i in range(size):  # apart from the look-ups, so that it vectorises
            points[i] = _point(points[i], keys[first + i], position)
        for i in range(size):
            out[first + i] = _value(cuts, values, points[i])


def _pair_up(weights: Sequence[float]) -> tuple[list[float], list[int]]:
    """After Vose (1991): the share of each slot that its own entry keeps, and who has the rest."""
    size, total = len(weights), sum(weights)
    left = [weight * size / total for weight in weights]
    cuts, others = [1.0] * size, list(range(size))
    poor, rich = [i for i in others if left[i] < 1], [i for i in others if left[i] >= 1]
    while poor and rich:
        taker, giver = poor.pop(), rich[-1]
        cuts[taker], others[taker] = left[taker], giver
        left[giver] -= 1 - left[taker]
        if left[giver] < 1:
            poor.append(rich.pop())
    return cuts, others


class AliasTable(Shared):
    """Distribution i gives one of ``values[starts[i]:starts[i + 1]]``, in proportion to its weight.

    Weights are above 0, no distribution is empty, and there are at most 4 million values in all.
    """

    def __init__(self, starts: Array, weights: Floats, values: Array) -> None:
        starts = starts.astype(np.uint64)
        self._spans = starts[:-1] << _PLACES | np.diff(starts)
        cuts, others = np.ones(len(weights)), np.arange(len(weights))
        for first, stop in itertools.pairwise(starts.tolist()):
            if stop > first + 1:
                cuts[first:stop], others[first:stop] = _pair_up(weights[first:stop].tolist())
                others[first:stop] += first
        self._cuts = np.rint(np.maximum(cuts, 0) * 2**_PLACES).astype(np.uint64)
        self._cuts += np.arange(len(cuts), dtype=np.uint64) << _PLACES
        self._values = np.column_stack([values, values[others]]).astype(np.int32).ravel()

    @classmethod
    def of_rows(cls, matrix: Floats) -> Self:
        """A distribution for each row of a matrix, whose values are the columns' numbers."""
        rows, columns = np.nonzero(matrix)
        return cls(
            np.searchsorted(rows, np.arange(len(matrix) + 1)), matrix[rows, columns], columns
        )

    @formula
    def draw(self, which: Ints | None, keys: Keys, position: int, out: Ints) -> Ints:
        """Fill and return `out`: a value of distribution ``which[r]``, or else of the first."""
        _draw(self._spans, self._cuts, self._values, which, keys, position, out)
        return out

    @formula
    def sample(self, which: int, key: np.uint64, position: int) -> int:
        """One draw from distribution `which`."""
        return _value(self._cuts, self._values, _point(self._spans[which], key, position))
