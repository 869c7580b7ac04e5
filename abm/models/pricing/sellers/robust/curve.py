"""A Weibull demand curve, fitted by an extended Kalman filter with fading memory.

An item with index u = ⟨w, x⟩ is worth e^g(u) times a typical one, for the Box-Cox link
g(u) = ln(1 + λu) / λ. That is log-linear at λ = 0 and linear at λ = 1. Where 1 + λu is below the
`knee`, g goes on as a straight line. At the markup z = ln price − g(u), the item sells with
probability exp(−A − H), where H = exp((z − μ) / s). A share e^−A of people would buy at all.

The filter works with the best markup μ + s ln s and the log revenue there, in place of μ and A.
Prices near the best pin those two down whatever s is, so its linearisation stays good.
"""

import math
from typing import NamedTuple

import numpy as np

from abm.core.arrays import scratch
from abm.core.compiled import formula, kernel
from abm.core.elementary import exp, log

BEST, LOG_SPREAD, LOG_REVENUE, POWER, KNEE = range(5)  # the parameters
PRIOR = (4.0, 1.0, 4.5, 0.1, 0.04)  # their variances at the start, which they never exceed
DOUBT = 0.01  # no answer is taken to be less likely than this
BLUR = 0.3  # what the variance of the index adds to s²


class Item(NamedTuple):
    """The demand for one item, and how its `shift` g(u) depends on u, λ and the knee."""

    shift: float
    by_index: float
    by_power: float
    by_knee: float
    variance: float  # of the shift
    location: float  # μ
    spread: float  # s, widened by that variance
    own_spread: float  # s itself
    absent: float  # A


class Curve:
    """The parameters' means and covariances. Each replication's lie together, so it comes first."""

    def __init__(self, size: int) -> None:
        self.mean, self.covariance = np.zeros((size, 5)), np.zeros((size, 5, 5))

    @kernel
    def restart(self, r: int, markup: float) -> None:
        """Know nothing but a rough best markup."""
        self.mean[r, POWER], self.mean[r, KNEE] = 0.0, 0.5
        self.move(r, markup, 1.0, -1.0, PRIOR[BEST], 0.5)
        covariance = self.covariance[r]
        covariance[POWER, POWER], covariance[KNEE, KNEE] = PRIOR[POWER], PRIOR[KNEE]
        covariance[BEST, LOG_REVENUE] = covariance[LOG_REVENUE, BEST] = PRIOR[BEST]
        covariance[LOG_REVENUE, LOG_REVENUE] += PRIOR[BEST]

    @kernel
    def move(
        self, r: int, markup: float, spread: float, log_sales: float, by: float, sales_by: float
    ) -> None:
        """Begin a new curve at this markup and log share of sales, with the given variances."""
        mean, covariance = self.mean[r], self.covariance[r]
        mean[BEST], mean[LOG_SPREAD] = markup, log(spread)
        mean[LOG_REVENUE] = markup + min(log_sales, -spread)
        for i in range(5):
            for j in range(5):
                covariance[i, j] *= i == j >= POWER
        covariance[BEST, BEST], covariance[LOG_REVENUE, LOG_REVENUE] = by, sales_by
        covariance[LOG_SPREAD, LOG_SPREAD] = PRIOR[LOG_SPREAD]

    @formula
    def item(self, r: int, index: float, variance: float) -> Item:
        """The demand for an item whose index has this mean and variance."""
        mean = self.mean
        power = mean[r, POWER] if abs(mean[r, POWER]) > 1e-5 else 1e-5
        base = max(1 + power * index, mean[r, KNEE])
        slope, inverse = 1 / base, 1 / power
        below = (1 + power * index - base) * slope
        shift = (log(base) + below) * inverse
        variance *= slope * slope
        spread = exp(mean[r, LOG_SPREAD])
        return Item(
            shift,
            slope,
            (index * slope - shift) * inverse,
            -below * slope * inverse,
            variance,
            mean[r, BEST] - spread * mean[r, LOG_SPREAD],
            math.sqrt(spread * spread + BLUR * variance),
            spread,
            max(mean[r, BEST] - mean[r, LOG_REVENUE] - spread, 0.0),
        )

    @formula
    def learn(
        self, r: int, item: Item, markup: float, sold: bool, fading: float
    ) -> tuple[float, float, float]:
        """Take in an answer. Returns the chance that a sale had, that chance's slope in the index,
        and the weight that the index should give to the answer.

        The weight falls where refusals come from people who never buy, since the features may
        predict who those are, and that is no reason to change their price.
        """
        mean, covariance = self.mean, self.covariance
        sharpness, own = 1 / item.spread, item.own_spread
        place = min((markup - item.location) * sharpness, 3.0)
        hazard = exp(place)
        sales = exp(-item.absent - hazard)
        chance, slope = DOUBT + (1 - 2 * DOUBT) * sales, sales * hazard * sharpness
        widening = slope * own * (place * own * sharpness - mean[r, LOG_SPREAD] - 1) + sales * own
        gradient = (slope - sales, widening, sales, slope * item.by_power, slope * item.by_knee)
        gain, total = scratch(5, np.float64), chance * (1 - chance) + slope * slope * item.variance
        for i in range(5):
            gain[i] = 0.0
            for j in range(5):
                gain[i] += covariance[r, i, j] * gradient[j]
            total += gain[i] * gradient[i]
        precision, growth = 1 / total, scratch(5, np.float64)
        for i in range(5):
            mean[r, i] += gain[i] * precision * (sold - chance)
            growth[i] = fading if covariance[r, i, i] * fading * fading < PRIOR[i] else 1.0
        for i in range(5):
            for j in range(5):
                left = covariance[r, i, j] - gain[i] * gain[j] * precision
                covariance[r, i, j] = left * (growth[i] * growth[j])
        self._confine(r)
        blame = (hazard + 0.05) / (hazard + 0.05 + item.absent)
        return chance, slope * item.by_index, precision * blame

    @formula
    def _confine(self, r: int) -> None:
        """Move to the likeliest curve at which no more than everyone buys, within bounds."""
        mean, covariance = self.mean, self.covariance
        spread = exp(mean[r, LOG_SPREAD])
        absent = mean[r, BEST] - mean[r, LOG_REVENUE] - spread
        if absent < 0:
            along = scratch(5, np.float64)
            for i in range(5):
                along[i] = covariance[r, BEST, i] - covariance[r, LOG_REVENUE, i]
                along[i] -= spread * covariance[r, LOG_SPREAD, i]
            step = absent / max(
                along[BEST] - along[LOG_REVENUE] - spread * along[LOG_SPREAD], 1e-30
            )
            for i in range(5):
                mean[r, i] -= step * along[i]
        mean[r, LOG_SPREAD] = min(max(mean[r, LOG_SPREAD], -8.0), 1.0)
        mean[r, POWER] = min(max(mean[r, POWER], -0.5), 1.0)
        mean[r, KNEE] = min(max(mean[r, KNEE], 0.05), 0.9)
