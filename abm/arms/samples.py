"""Rewards that are resampled from the arms' observations, to a mean that need not be their own."""

import math
from collections.abc import Sequence

import numpy as np

from abm.arms.rewards import Rewards
from abm.core.arrays import Array, Floats
from abm.core.compiled import formula
from abm.core.streams import uniform


class ResampledRewards(Rewards):
    """Each arm's sorted observations in two halves: those up to its observed mean, and those above.

    A pull draws from the upper half with the chance that gives the wanted mean. So rewards keep
    their zeros, range and tail, and at the observed mean all observations are equally likely.
    An arm whose mean is `unsure`, but whose observations are all alike, borrows all the arms'.
    """

    def __init__(self, samples: Sequence[Floats], unsure: Array) -> None:
        borrows = unsure & [each[0] == each[-1] for each in samples]
        pools = [*samples, np.sort(np.concatenate(samples))] if borrows.any() else samples
        sizes, means = map(np.array, zip(*map(_halve, pools), strict=True))
        own = np.where(borrows, -1, np.arange(len(samples)))
        starts = np.cumsum(sizes[:, 2]) - sizes[:, 2]
        self.values = np.concatenate(pools)
        self.bounds = starts[own, None] + sizes[own]  # (arm, 3): each half's start, and the end
        self.means = means[own]  # (arm, 2): of each half

    def variances(self) -> Floats:
        """Of each arm's rewards at its observed mean."""
        return np.array([self.values[start:end].var() for start, _, end in self.bounds])

    @formula
    def draw(self, mean: float, arm: int, key: np.uint64, round: int) -> float:
        low, high = self.means[arm, 0], self.means[arm, 1]
        share_low = (high - mean) / (high - low) if high > low else 1.0
        luck = uniform(key, round)
        half = 0 if luck < share_low else 1
        place = (luck - share_low) / (1 - share_low) if half else luck / share_low
        first = self.bounds[arm, half]
        size = self.bounds[arm, half + 1] - first
        return float(self.values[first + min(int(place * size), size - 1)])


def _halve(own: Floats) -> tuple[list[int], list[float]]:
    mean = math.fsum(own) / len(own)
    if own[0] == own[-1]:
        return [0, len(own), len(own)], [mean, mean]
    size = int(np.clip(np.searchsorted(own, mean, "right"), 1, len(own) - 1))
    return [0, size, len(own)], [math.fsum(x) / len(x) for x in (own[:size], own[size:])]
