"""The exact theory of the secretary problem. Rank 1 is the best.

A rule that only compares candidates is a list of `limits`: it takes candidate i if she is among
the best ``limits[i - 1]`` so far. Its results do not depend on the distribution.

>>> best_first(30), round(float(cutoff_chances(30).max()), 5)
(12, 0.37865)
>>> round(expected_rank(least_rank_limits(10)), 4)
2.5579
"""

import math
from collections.abc import Callable

import numpy as np

from abm.core.arrays import Array, Floats

#: For a threshold t, the chance that a value is below t, and E[value if value >= t else 0].
Split = Callable[[float], tuple[float, float]]


def cutoff_chances(n: int) -> Floats:
    """The chance of taking the best of n, for each first candidate who may be taken."""
    passed = np.arange(1, n)
    return np.append(1 / n, passed / n * np.cumsum(1 / passed[::-1])[::-1])


def best_first(n: int) -> int:
    """The first candidate whom the optimal cutoff rule may take."""
    return int(np.argmax(cutoff_chances(n))) + 1


def cutoff_limits(n: int, first: int) -> Array:
    """From candidate `first` on, take one who is the best so far."""
    return np.append((np.arange(1, n) >= first).astype(np.int64), n)


def least_rank_limits(n: int) -> Array:
    """The rule with the least expected rank, by backward induction (Lindley, 1961)."""
    limits, going_on = np.full(n, n), (n + 1) / 2
    for i in range(n - 1, 0, -1):
        scale = (n + 1) / (i + 1)  # the expected rank of one who is the best of i
        limits[i - 1] = limit = math.floor(going_on / scale * (1 + 1e-13))  # equal, if rounded
        going_on = (scale * limit * (limit + 1) / 2 + (i - limit) * going_on) / i
    return limits


def _reached(limits: Array) -> Floats:
    return np.cumprod(np.append(1, 1 - limits[:-1] / np.arange(1, len(limits))))


def best_chances(limits: Array) -> Floats:
    """The chance that a rule has taken the best of all, by each round."""
    return np.asarray(np.cumsum(_reached(limits) * (limits > 0)) / len(limits))


def expected_rank(limits: Array) -> float:
    """The expected rank of the candidate whom a rule takes."""
    i = np.arange(1.0, len(limits) + 1)
    return float(np.sum(_reached(limits) * limits * (limits + 1) / (2 * i * (i + 1))) * (i[-1] + 1))


def value_thresholds(n: int, split: Split) -> Floats:
    """The least value worth taking in each round: what going on is worth (Moser, 1956)."""
    thresholds = [-math.inf]
    for _ in range(n - 1):
        below, above = split(thresholds[-1])
        thresholds.append(above + (below * thresholds[-1] if below else 0))
    return np.array(thresholds[::-1])


def expected_value(thresholds: Floats, split: Split) -> float:
    """The expected value of the first candidate who reaches her threshold."""
    value = 0.0
    for below, above in map(split, thresholds[::-1].tolist()):
        value = above + below * value
    return value
