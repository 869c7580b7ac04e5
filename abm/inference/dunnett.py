"""Dunnett's (1955) correction for comparing several arms with one control."""

import functools
import math
from collections.abc import Callable
from statistics import NormalDist

from abm.inference.search import least_real


def normal_mean(function: Callable[[float], float]) -> float:
    """The mean of a smooth function of a standard normal, by the trapezoid rule."""
    density = NormalDist().pdf
    return math.fsum(density(i / 16) * function(i / 16) for i in range(-160, 161)) / 16


@functools.cache
def critical_value(alpha: float, comparisons: int = 1) -> float:
    """The c for which any |z| reaches c with chance `alpha`, among equal arms of equal size.

    Given the control's noise u, the comparisons are independent, and each has z = (x − u) / √2.

    >>> round(critical_value(0.05), 3), round(critical_value(0.05, 3), 3)
    (1.96, 2.349)
    """
    if comparisons == 1:
        return -NormalDist().inv_cdf(alpha / 2)

    def any_outside(bound: float, noise: float) -> float:
        shift = noise / math.sqrt(2)
        outside = (math.erfc(bound + shift) + math.erfc(bound - shift)) / 2
        return -math.expm1(comparisons * math.log1p(-outside)) if outside < 1 else 1.0

    return least_real(lambda c: normal_mean(functools.partial(any_outside, c)) <= alpha, 0, 10)
