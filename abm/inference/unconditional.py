"""An exact unconditional test of two success rates.

The pooled z-test rejects too often where counts are small: at 0.05, up to 0.076 with 10 to 30
observations an arm. Suissa and Shuster, "Exact unconditional sample sizes for the 2 × 2 binomial
trial" (1985), enumerate the outcomes and raise the critical value until the level holds at every
common rate. Here a continuity correction is raised instead, so that it fades as the counts grow.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Floats
from abm.inference.search import least_real

_MOST_SUCCESSES = 600  # of the two arms together, up to which outcomes are enumerated
_RATES = 400  # at which the level is checked


class Corrected(NamedTuple):
    """Reject if z reaches `bound` once `correction` successes are taken from the lead."""

    bound: float
    correction: float


@functools.cache
def corrected(bound: float, size: int) -> Corrected:
    """The test whose level, with `size` observations an arm, is at most the normal one of `bound`.

    Where there are too many outcomes to enumerate them all, the bound also rises by half a step
    of z at a rate of 1/2, where those that are left out have their highest level.

    >>> [round(x, 2) for x in corrected(1.96, 12)]
    [1.96, 0.22]
    """
    most, level = min(2 * size, _MOST_SUCCESSES), math.erfc(bound / math.sqrt(2))
    totals, one, both = np.arange(most + 1), _log_choose(size, most), _log_choose(2 * size, most)
    # Given the total, one arm's successes are hypergeometric, whatever the rate.
    others = totals[:, None] - totals
    splits = np.exp(np.where(others >= 0, one + one[others] - both[:, None], -np.inf))
    tails = np.pad(splits[:, ::-1].cumsum(axis=1)[:, ::-1], [(0, 0), (0, 1)])
    highest = 0.5
    if most < 2 * size:
        highest = min(0.5, (most - 6 * math.sqrt(most)) / (2 * size))
        bound += 1 / math.sqrt(2 * size)
    rates = highest * np.linspace(0, 1, _RATES + 1)[1:, None] ** 2
    chances = np.exp(both + totals * np.log(rates) + (2 * size - totals) * np.log1p(-rates))
    leads = bound * np.sqrt(totals * (1 - totals / (2 * size)))

    def holds_level(correction: float) -> bool:
        least = np.ceil((totals + leads + correction) / 2).astype(int).clip(max=most + 1)
        return bool(2 * (chances @ tails[totals, least]).max() <= level)

    return Corrected(bound, least_real(holds_level, 0, 2) + 1e-6)  # clear of rounding errors


def raised_bound(bound: float, size: float, rate: float) -> float:
    """A z that has at most the normal level of `bound`, for successes at this rate.

    It adds a continuity correction of half a success, and needs no enumeration. From the usual
    bound of 1.96 up, low rates reject too seldom, and the correction for a rate of 1/2 serves all.

    >>> round(raised_bound(1.96, 12, 0.5), 2)
    2.16
    """
    variance = 0.25 if bound > 1.95 else rate * (1 - rate)
    return bound + 0.5 / math.sqrt(2 * max(size * variance, 0.25))


def _log_choose(count: int, most: int) -> Floats:
    """The logarithms of `count` choose 0, 1, ... `most`."""
    steps = np.arange(most)
    with np.errstate(divide="ignore"):
        return np.append(0, np.log(np.maximum(count - steps, 0) / (steps + 1)).cumsum())
