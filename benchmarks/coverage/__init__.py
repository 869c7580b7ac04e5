"""The coverage study: how often each kind of 95% interval holds the truth.

A case is a function of the number of trials. It returns, for each of its intervals, the trials'
ends and the true value. `python -m benchmarks coverage` runs them all, and the tests a few.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from abm.core.arrays import Floats


class Intervals(NamedTuple):
    """One interval in many trials. A trial that prints no interval has NaN."""

    low: Any
    high: Any
    truth: Any

    def hits(self) -> Floats:
        """Whether each interval that was printed holds the truth, rounding aside."""
        low, high, slack = np.asarray(self.low), np.asarray(self.high), 1e-9 * np.abs(self.truth)
        held = (low <= self.truth + slack) & (self.truth - slack <= high)
        return np.asarray(held[~np.isnan(low + high)])


class Case(NamedTuple):
    """What is tried, and in how many trials."""

    name: str
    run: Callable[[int], Mapping[str, Intervals]]
    trials: int
