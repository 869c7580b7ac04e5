"""Dunnett's (1955) correction for comparing several arms with one control."""

import functools
import math
from statistics import NormalDist

from abm.inference.search import least_real

_STEP = 0.1  # of the integral over the control's noise, in standard deviations


@functools.cache
def critical_value(alpha: float, comparisons: int = 1) -> float:
    """The c for which any |z| reaches c with chance `alpha`, among equal arms of equal size.

    Given the control's noise u, the comparisons are independent, and each has z = (x − u) / √2.

    >>> round(critical_value(0.05), 3), round(critical_value(0.05, 3), 3)
    (1.96, 2.349)
    """
    normal = NormalDist()
    if comparisons == 1:
        return -normal.inv_cdf(alpha / 2)
    noises = [_STEP * i for i in range(-120, 121)]

    def any_outside(bound: float, noise: float) -> float:
        shift = noise / math.sqrt(2)
        outside = (math.erfc(bound + shift) + math.erfc(bound - shift)) / 2
        return -math.expm1(comparisons * math.log1p(-outside)) if outside < 1 else 1.0

    def is_strict_enough(bound: float) -> bool:
        return _STEP * math.fsum(normal.pdf(u) * any_outside(bound, u) for u in noises) <= alpha

    return least_real(is_strict_enough, 0, 10)
