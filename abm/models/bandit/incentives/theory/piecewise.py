"""Any distribution as a table of thin slices, in which integrals are running sums."""

import functools

import numpy as np

from abm.core.arrays import Floats
from abm.core.distributions import Discrete, Distribution


@functools.cache
def _levels() -> Floats:
    """Even in log-odds. The far lower tail matters: exploration can grow from any seed in it."""
    odds = np.concatenate([np.linspace(-690, -30, 2048, False), np.linspace(-30, 30, 2**15)])
    return np.asarray(np.unique(1 / (1 + np.exp(-odds))))


class Piecewise:
    """Slices in rising order, each uniform between `left` and `right`, or an atom.

    A discrete distribution is held exactly. A continuous one's integrals are right to about
    seven digits.
    """

    def __init__(self, left: Floats, right: Floats, mass: Floats, mean: float) -> None:
        kept = mass > 0
        self.left, self.right, self.mass, self.mean = left[kept], right[kept], mass[kept], mean
        self.values = (self.left + self.right) / 2
        self.edges = running(self.mass)

    @classmethod
    def of(cls, distribution: Distribution) -> "Piecewise":
        """The table of a named distribution."""
        mean = distribution.expectation()
        if isinstance(distribution, Discrete):
            values, probs = distribution.atoms()
            return cls(values, values, probs, mean)
        ends = distribution.quantile(_levels())
        ends = np.fmin.accumulate(ends[::-1])[::-1]  # SciPy gives up in some far tails
        return cls(ends[:-1], ends[1:], np.diff(_levels()), mean)

    def shortfall(self, x: Floats | float) -> Floats:
        """E max(x − X, 0)."""
        count = np.searchsorted(self.values, x)
        return np.maximum(x * self.edges[count] - self._below[count], 0)

    def excess(self, x: Floats | float) -> Floats:
        """E max(X − x, 0)."""
        mass, moment = self._above[:, np.searchsorted(self.values, x, "right")]
        return np.maximum(moment - x * mass, 0)  # type: ignore[no-any-return]

    def excess_over(self, other: "Piecewise") -> float:
        """E max(X − Y, 0), for an independent Y."""
        return float((other.mass * self.excess(other.values)).sum())

    def level(self, x: float) -> float:
        """P(X ≤ x)."""
        count = int(np.searchsorted(self.right, x, "right"))
        if count == len(self.mass) or x <= self.left[count]:
            return float(self.edges[count])
        part = (x - self.left[count]) / (self.right[count] - self.left[count])
        return float(self.edges[count] + part * self.mass[count])

    def cut(self, levels: Floats) -> tuple[Floats, Floats]:
        """For each level, a value x and a chance c such that P(X < x) + c P(X = x) is the level."""
        index = np.clip(np.searchsorted(self.edges, levels) - 1, 0, len(self.mass) - 1)
        part = np.clip((levels - self.edges[index]) / self.mass[index], 0, 1)
        left, width = self.left[index], self.right[index] - self.left[index]
        # Rounding can put many slices on one atom.
        below = self.edges[self.left.searchsorted(left)]
        atom = self.edges[self.right.searchsorted(left, "right")] - below
        chance = np.clip((levels - below) / np.maximum(atom, self.mass[index]), 0, 1)
        return left + part * width, np.where(width > 0, 1.0, chance)

    @functools.cached_property
    def _below(self) -> Floats:
        return running(self.mass * self.values)

    @functools.cached_property
    def _above(self) -> Floats:
        """Summed from the top, so that the upper tail keeps its digits."""
        return np.array([running(x[::-1])[::-1] for x in (self.mass, self.mass * self.values)])


def running(terms: Floats) -> Floats:
    """The sums of the first 0, 1, 2, ... terms."""
    return np.concatenate([[0.0], np.cumsum(terms)])
