"""The power and the sample size of a z-test, by the normal approximation."""

import math
from statistics import NormalDist
from typing import NamedTuple, Self

from abm.inference.search import least_count

MOST_SIZE = 10**15
_STEP = 0.05  # of the integral over the better arm's noise, in standard deviations


class Effect(NamedTuple):
    """A `difference` between two means, and the variance of one observation from each arm.

    Unless the variances are `known`, the test estimates them from the two samples together. It
    then also counts the variance `between` the days' means, though both arms share the days.
    """

    difference: float
    better: float
    other: float
    known: bool = False
    between: float = 0.0

    @classmethod
    def of_rates(cls, baseline: float, difference: float) -> Self:
        """The effect of raising a success rate."""
        raised = baseline + difference
        return cls(difference, raised * (1 - raised), baseline * (1 - baseline))

    @property
    def pooled(self) -> float:
        """The variance that the test divides by."""
        extra = 0 if self.known else self.difference**2 / 4 + self.between
        return (self.better + self.other) / 2 + extra

    def drift(self, size: float) -> float:
        """The difference in its own standard errors, with `size` observations from each arm."""
        return self.difference * math.sqrt(size / (self.better + self.other or 1e-300))

    @property
    def stretch(self) -> float:
        """The test's standard error over the true one."""
        return math.sqrt(2 * self.pooled / (self.better + self.other or 1e-300))


def power(effect: Effect, size: float, bound: float, rivals: int = 1) -> float:
    """The chance that the better arm's z reaches `bound` against each of `rivals` equal arms."""
    normal = NormalDist()
    if rivals == 1 or not effect.other:
        return normal.cdf(effect.drift(size) - bound * effect.stretch)
    lead = effect.difference * math.sqrt(size) - bound * math.sqrt(2 * effect.pooled)
    own, others = math.sqrt(effect.better), math.sqrt(effect.other)
    noises = [_STEP * i for i in range(-160, 161)]
    beats_all = (normal.pdf(u) * normal.cdf((lead + own * u) / others) ** rivals for u in noises)
    return math.fsum(beats_all) * _STEP


def sample_size(effect: Effect, bound: float, wanted: float, rivals: int = 1) -> int | None:
    """The least size of each arm's sample that gives the `wanted` power, if any does.

    >>> sample_size(Effect.of_rates(0.03, 0.003), 1.959964, 0.8)
    53211
    """
    return least_count(lambda size: power(effect, size, bound, rivals) >= wanted, MOST_SIZE)
