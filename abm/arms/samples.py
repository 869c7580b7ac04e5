"""Arms' observations, arranged so that they can be resampled to a mean other than their own."""

import math
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats


class Samples(NamedTuple):
    """Each arm's observations in two halves: those up to its observed mean, and those above.

    A pull draws from the upper half with the chance that gives the wanted mean. So rewards keep
    their zeros, range and tail, and at the observed mean all observations are equally likely.
    """

    values: Floats
    bounds: Array  # (arm, 3): where the lower half starts, where the upper does, and where it ends
    means: Floats  # (arm, 2): of each half

    def variances(self) -> Floats:
        """Of each arm's rewards at its observed mean."""
        return np.array([self.values[start:end].var() for start, _, end in self.bounds])


def split_samples(values: Floats, counts: Array, unsure: Array) -> Samples:
    """Split `values`, which are sorted by arm and then by size.

    An arm whose mean is `unsure`, but whose observations are all alike, borrows all the arms'.
    """
    ends = np.cumsum(counts)
    rows = [_halve(values, end - count, end) for count, end in zip(counts, ends, strict=True)]
    if (borrows := unsure & (values[ends - counts] == values[ends - 1])).any():
        values = np.concatenate([values, np.sort(values)])
        pooled = _halve(values, ends[-1], len(values))
        rows = [pooled if each else row for each, row in zip(borrows, rows, strict=True)]
    return Samples(values, *map(np.array, zip(*rows, strict=True)))


def _halve(values: Floats, start: int, end: int) -> tuple[list[int], list[float]]:
    own = values[start:end]
    mean = math.fsum(own) / len(own)
    if own[0] == own[-1]:
        return [start, end, end], [mean, mean]
    size = int(np.clip(np.searchsorted(own, mean, "right"), 1, len(own) - 1))
    return [start, start + size, end], [math.fsum(x) / len(x) for x in (own[:size], own[size:])]
