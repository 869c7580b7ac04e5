"""What an index is made of: each arm's mean and its number of pulls."""

import math
from typing import NamedTuple

import numpy as np

from abm.core.arrays import BLOCK, FloatMatrix, Floats, Ints, scratch, zeros
from abm.core.compiled import formula
from abm.learners.posteriors import Beliefs
from abm.learners.tallies import tally


class Arm(NamedTuple):
    """What a policy has seen of one arm. `inverse_root` is 1 / √pulls, to six digits.

    Among many arms, a formula that uses it is about twice as quick as one that takes a root.
    """

    mean: float
    pulls: float
    total: float
    inverse_root: float


@formula
def seen(pulls: float, total: float) -> Arm:
    """An arm with this record."""
    root = np.float32(1) / np.sqrt(np.float32(pulls))
    return Arm(total / pulls if pulls > 0 else math.inf, pulls, total, np.float64(root))


class Averages:
    """Works out an arm's average whenever it is asked, which is quickest among few arms."""

    stride: tuple[int, ...] = (0,)  # of the search for the best; a tuple's length is compiled in

    def __init__(self, pulls: FloatMatrix, totals: FloatMatrix) -> None:
        self.pulls, self.totals = pulls, totals

    @formula
    def count(self, who: Ints, arm: Ints, reward: Floats, weight: int) -> None:
        """Add rewards, or with a weight of −1 remove them."""
        tally(self.pulls, self.totals, who, arm, reward, weight)

    @formula
    def turn(self) -> None:
        """Get ready for a round."""

    @formula
    def of(self, a: int, r: int) -> tuple[Arm, bool]:
        """An arm in a replication, and whether it has an estimate yet."""
        return seen(self.pulls[a, r], self.totals[a, r]), self.pulls[a, r] > 0


class KeptAverages(Averages):
    """Keeps each arm's average, and renews that of the pulled arm alone."""

    stride = (0, 1, 2, 3)

    def __init__(self, pulls: FloatMatrix, totals: FloatMatrix) -> None:
        super().__init__(pulls, totals)
        self.means = zeros(pulls.shape)
        self.means[:] = math.inf

    @formula
    def count(self, who: Ints, arm: Ints, reward: Floats, weight: int) -> None:
        for i in range(len(who)):
            at = np.uint32(arm[i]), np.uint32(who[i])
            self.pulls[at] = count = self.pulls[at] + weight
            self.totals[at] = total = self.totals[at] + weight * reward[i]
            self.means[at] = seen(count, total).mean

    @formula
    def of(self, a: int, r: int) -> tuple[Arm, bool]:
        _, pulls, total, root = seen(self.pulls[a, r], self.totals[a, r])
        return Arm(self.means[a, r], pulls, total, root), self.means[a, r] != math.inf


class KeptRoots(KeptAverages):
    """Keeps each arm's `inverse_root` too. Roots are slow, so they are taken a block at a time."""

    def __init__(self, pulls: FloatMatrix, totals: FloatMatrix) -> None:
        super().__init__(pulls, totals)
        self.roots = zeros(pulls.shape)
        self.flat = pulls.ravel(), totals.ravel(), self.means.ravel(), self.roots.ravel()

    @formula
    def count(self, who: Ints, arm: Ints, reward: Floats, weight: int) -> None:
        pulls, totals, means, roots = self.flat
        counts, sums = scratch(BLOCK, np.float64), scratch(BLOCK, np.float64)
        places, width = scratch(BLOCK, np.uint64), np.uint32(self.pulls.shape[1])
        for start in range(0, len(who), BLOCK):
            first, size = np.uint64(start), np.uint64(min(BLOCK, len(who) - start))
            for i in range(size):
                places[i] = np.uint32(arm[first + i]) * width + np.uint32(who[first + i])
            for i in range(size):
                at = places[i]
                pulls[at] = counts[i] = pulls[at] + weight
                totals[at] = sums[i] = totals[at] + weight * reward[first + i]
            for i in range(size):  # apart from the look-ups, so that it vectorises
                sums[i], _, _, counts[i] = seen(counts[i], sums[i])
            for i in range(size):
                at = places[i]
                means[at], roots[at] = sums[i], counts[i]

    @formula
    def of(self, a: int, r: int) -> tuple[Arm, bool]:
        mean, root = self.means[a, r], self.roots[a, r]
        return Arm(mean, self.pulls[a, r], self.totals[a, r], root), mean != math.inf


class PosteriorMeans(Averages):
    """Has posterior means in place of the averages."""

    stride = KeptAverages.stride

    def __init__(self, pulls: FloatMatrix, totals: FloatMatrix, beliefs: Beliefs) -> None:
        super().__init__(pulls, totals)
        self.beliefs, self.means = beliefs, zeros(pulls.shape)

    @formula
    def turn(self) -> None:
        self.beliefs.means(self.pulls, self.totals, self.means)

    @formula
    def of(self, a: int, r: int) -> tuple[Arm, bool]:
        _, pulls, total, root = seen(self.pulls[a, r], self.totals[a, r])
        return Arm(self.means[a, r], pulls, total, root), True
