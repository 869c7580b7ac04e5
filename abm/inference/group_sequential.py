"""Bounds for a z-test that is looked at several times.

At information fraction t, z √t is a Brownian motion whose drift is the expected z at t = 1. The
density of the paths that have not stopped is carried from look to look by quadrature, as in
Armitage, McPherson and Rowe (1969).
"""

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np

from abm.core.arrays import Floats
from abm.inference.search import least_real

Boundary = Literal["obrien_fleming_spending", "pocock_spending", "obrien_fleming"]

CLOSEST = 0.002  # between two information fractions, for the quadrature to stay exact
_HIGHEST = 12.0  # a bound that no path reaches by chance
_REACH = 7.0  # standard deviations beyond which a density is negligible
_gauss_legendre = functools.cache(np.polynomial.legendre.leggauss)
_quantile = NormalDist().inv_cdf


class _Paths:
    """The paths that are still running: their `mass` at each of some `places`."""

    def __init__(self, fractions: Sequence[float], drift: float) -> None:
        self.places, self.mass, self.now, self.drift = np.zeros(1), np.ones(1), 0.0, drift
        self.detail = math.sqrt(np.diff([0, *fractions]).min())

    def _steps(self, fraction: float, places: Floats | float) -> Floats:
        """The steps to these places at the next look, in standard deviations."""
        elapsed = fraction - self.now
        return (places - self.places - self.drift * elapsed) / math.sqrt(elapsed)

    def above(self, fraction: float, bound: float) -> float:
        """The chance of running until the next look, and having a z of at least `bound` there."""
        from scipy import special

        steps = self._steps(fraction, bound * math.sqrt(fraction))
        return float((self.mass * special.ndtr(-steps)).sum())

    def keep(self, fraction: float, lower: float, upper: float) -> None:
        """Move to the next look, and keep the paths whose z is between the bounds."""
        root = math.sqrt(fraction)
        low = root * max(lower, self.drift * root - _REACH)
        half = max(root * min(upper, self.drift * root + _REACH) - low, 0) / 2
        nodes, weights = _gauss_legendre(32 * (1 + int(half / self.detail / 6)))
        places = low + half * (nodes + 1)
        density = (np.exp(-(self._steps(fraction, places[:, None]) ** 2) / 2) * self.mass).sum(1)
        self.mass = density * weights * half / math.sqrt(2 * math.pi * (fraction - self.now))
        self.places, self.now = places, fraction


def crossing(
    fractions: Sequence[float], lower: Sequence[float], upper: Sequence[float], drift: float = 0.0
) -> list[float]:
    """For each look, the chance that z first leaves the bounds there, and by the upper one."""
    paths, chances = _Paths(fractions, drift), []
    for fraction, low, high in zip(fractions, lower, upper, strict=True):
        chances.append(paths.above(fraction, high))
        paths.keep(fraction, low, high)
    return chances


def _spent(boundary: Boundary, level: float, fraction: float) -> float:
    """The part of a one-sided level that Lan and DeMets (1983) allow by this fraction."""
    if boundary == "pocock_spending":
        return level * math.log1p((math.e - 1) * fraction)
    return math.erfc(-_quantile(level / 2) / math.sqrt(2 * fraction))


@functools.lru_cache(maxsize=256)
def efficacy_bounds(boundary: Boundary, alpha: float, fractions: tuple[float, ...]) -> list[float]:
    """The |z| that stops the test at each look, so that equal arms stop with chance `alpha`.

    "obrien_fleming" is the bound c / √t of their 1979 paper. The others spend alpha as it goes.

    >>> np.round(efficacy_bounds("obrien_fleming", 0.05, (0.2, 0.4, 0.6, 0.8, 1.0)), 2)
    array([4.56, 3.23, 2.63, 2.28, 2.04])
    """
    if boundary == "obrien_fleming":
        shape = 1 / np.sqrt(fractions)

        def is_strict_enough(last: float) -> bool:
            return 2 * sum(crossing(fractions, [*-last * shape], [*last * shape])) <= alpha

        return (least_real(is_strict_enough, 0, _HIGHEST) * shape).tolist()  # type: ignore[no-any-return]
    paths, bounds, used = _Paths(fractions, 0.0), [], 0.0
    for fraction in fractions:
        left = _spent(boundary, alpha / 2, fraction) - used
        bounds.append(least_real(lambda z: paths.above(fraction, z) <= left, 0, _HIGHEST))  # noqa: B023
        used += paths.above(fraction, bounds[-1])
        paths.keep(fraction, -bounds[-1], bounds[-1])
    return bounds


def futility_bounds(
    fractions: Sequence[float], last_bound: float, power: float, least: float
) -> list[float]:
    """The z below which the conditional power is under `least` (Lan, Simon and Halperin, 1982).

    That is the chance of passing `last_bound` in the end if, from here on, the effect is the one
    that the last look alone would find with the given `power`.
    """
    drift, shortfall = last_bound + _quantile(power), _quantile(max(least, 1e-300))
    return [
        (last_bound - drift * (1 - t) + shortfall * math.sqrt(1 - t)) / math.sqrt(t)
        for t in fractions
    ]
