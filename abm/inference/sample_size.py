"""The power and the sample size of a z-test, by the normal approximation."""

import math
from statistics import NormalDist
from typing import NamedTuple, Self

from abm.inference.dunnett import normal_mean
from abm.inference.search import least_count

MOST_SIZE = 10**15


class Effect(NamedTuple):
    """A `difference` between two means, and the variance of one observation from each arm.

    Unless the variances are `known`, the test estimates them from the two samples together.
    """

    difference: float
    better: float
    other: float
    known: bool = False

    @classmethod
    def of_rates(cls, baseline: float, difference: float) -> Self:
        """The effect of raising a success rate."""
        raised = baseline + difference
        return cls(difference, raised * (1 - raised), baseline * (1 - baseline))


def sample_size(
    effect: Effect, bound: float, wanted: float, rivals: int = 1, correction: float = 0.0
) -> int | None:
    """The least size of each arm's sample, if any, that gives the better arm the `wanted` chance
    that its z reaches `bound` against each of `rivals` equal arms. Its total loses `correction`.

    >>> sample_size(Effect.of_rates(0.03, 0.003), 1.959964, 0.8)
    53211
    """
    own, other, cdf = math.sqrt(effect.better), math.sqrt(effect.other), NormalDist().cdf
    pooled = own**2 + other**2 + (0 if effect.known else effect.difference**2 / 2)

    def power(size: int) -> float:
        lead = (effect.difference * size - correction) / math.sqrt(size) - bound * pooled**0.5
        if rivals == 1 or not other:
            return cdf(lead / (math.hypot(own, other) or 1e-150))
        return normal_mean(lambda noise: cdf((lead + own * noise) / other) ** rivals)

    return least_count(lambda size: power(size) >= wanted, MOST_SIZE)
