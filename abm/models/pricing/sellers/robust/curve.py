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

from abm.core.arrays import Bools, Floats, zeros
from abm.core.compiled import kernel
from abm.core.elementary import exp, log
from abm.models.pricing.vectors import dot

BEST, LOG_SPREAD, LOG_REVENUE, POWER, KNEE = range(5)  # the parameters
PRIOR = (4.0, 1.0, 4.5, 0.1, 0.04)  # their variances at the start, which they never exceed
LEAST, MOST = (-50.0, -8.0, -60.0, -0.5, 0.05), (50.0, 1.0, 50.0, 1.0, 0.9)
DOUBT = 0.01  # no answer is taken to be less likely than this, unless very few people buy
BLUR = 0.3  # what the variance of the index adds to s²


class Item(NamedTuple):
    """The demand for the item on show, and how its `shift` g(u) depends on u, λ and the knee."""

    shift: Floats
    by_index: Floats
    by_power: Floats
    by_knee: Floats
    variance: Floats  # of the shift
    location: Floats  # μ
    spread: Floats  # s, widened by that variance
    own_spread: Floats  # s itself
    absent: Floats  # A


class Curve:
    """The parameters' means and covariances. Loops are kept short, so that they vectorise.

    After `learn`, `chance` is the probability that a sale had, `slope` its derivative in the index,
    and `weight` what the index should give to the answer.
    """

    def __init__(self, size: int) -> None:
        self.mean, self.covariance = zeros((5, size)), zeros((5, 5, size))
        self.item = Item(*zeros((len(Item._fields), size)))
        self.gradient, self.gain, self.growth = zeros((3, 5, size))
        self.hazard, self.chance, self.slope, self.weight = zeros((4, size))

    @kernel
    def restart(self, r: int, markup: float) -> None:
        """Know nothing but a rough best markup."""
        self.mean[POWER, r], self.mean[KNEE, r] = 0.0, 0.5
        self.move(r, markup, 1.0, -1.0, PRIOR[BEST], PRIOR[LOG_REVENUE])
        covariance = self.covariance
        covariance[POWER, POWER, r], covariance[KNEE, KNEE, r] = PRIOR[POWER], PRIOR[KNEE]
        covariance[BEST, LOG_REVENUE, r] = covariance[LOG_REVENUE, BEST, r] = PRIOR[BEST]

    @kernel
    def move(
        self, r: int, markup: float, spread: float, log_sales: float, by: float, revenue_by: float
    ) -> None:
        """Begin a new curve at this markup and log share of sales, with the given variances."""
        mean, covariance = self.mean, self.covariance
        mean[BEST, r], mean[LOG_SPREAD, r] = markup, log(spread)
        mean[LOG_REVENUE, r] = markup + min(log_sales, -spread)
        for i in range(5):
            for j in range(5):
                covariance[i, j, r] *= i == j >= POWER
        covariance[BEST, BEST, r], covariance[LOG_REVENUE, LOG_REVENUE, r] = by, revenue_by
        covariance[LOG_SPREAD, LOG_SPREAD, r] = PRIOR[LOG_SPREAD]

    @kernel
    def look(self, index: Floats, variance: Floats) -> None:
        """Fill in the `item`, whose index has this mean and variance."""
        mean, item = self.mean, self.item
        for r in range(len(index)):
            power = mean[POWER, r] if abs(mean[POWER, r]) > 1e-5 else 1e-5
            base, u = max(1 + power * index[r], mean[KNEE, r]), index[r]
            slope, inverse = 1 / base, 1 / power
            below = (1 + power * u - base) * slope
            shift = (log(base) + below) * inverse
            item.shift[r], item.by_index[r] = shift, slope
            item.by_power[r] = (u * slope - shift) * inverse
            item.by_knee[r] = -below * slope * inverse
        for r in range(len(index)):
            best, log_spread = mean[BEST, r], mean[LOG_SPREAD, r]
            spread = exp(log_spread)
            item.absent[r] = max(best - mean[LOG_REVENUE, r] - spread, 0.0)
            item.own_spread[r], item.location[r] = spread, best - spread * log_spread
        for r in range(len(index)):
            item.variance[r] = variance[r] * item.by_index[r] ** 2
            item.spread[r] = math.sqrt(item.own_spread[r] ** 2 + BLUR * item.variance[r])

    @kernel
    def _forecast(self, markup: Floats) -> None:
        """The chance of a sale, its slope in the shift, and its gradient in the parameters."""
        item, gradient, hazard, slope = self.item, self.gradient, self.hazard, self.slope
        place, sales = gradient[LOG_SPREAD], gradient[LOG_REVENUE]
        for r in range(len(markup)):
            place[r] = min((markup[r] - item.location[r]) / item.spread[r], 3.0)
            hazard[r] = exp(place[r])
        for r in range(len(markup)):
            sales[r] = exp(-item.absent[r] - hazard[r])
            slope[r] = sales[r] * hazard[r] / item.spread[r]
        for r in range(len(markup)):
            own = item.own_spread[r]
            moving = place[r] * own / item.spread[r] - self.mean[LOG_SPREAD, r] - 1
            gradient[LOG_SPREAD, r] = own * (slope[r] * moving + sales[r])
        for r in range(len(markup)):
            gradient[BEST, r] = slope[r] - sales[r]
            doubt = min(DOUBT, 0.1 * exp(-item.absent[r]))
            self.chance[r] = doubt + (1 - 2 * doubt) * sales[r]
        for r in range(len(markup)):
            gradient[POWER, r] = slope[r] * item.by_power[r]
            gradient[KNEE, r] = slope[r] * item.by_knee[r]

    @kernel
    def learn(self, markup: Floats, sold: Bools, fading: Floats) -> None:
        """Take in the answers, and then multiply each parameter's sd by `fading`.

        The index's weight falls where refusals come from people who never buy. The features may
        predict who those are, and that is no reason to change the price for the others.
        """
        self._forecast(markup)
        covariance, gain, growth, weight = self.covariance, self.gain, self.growth, self.weight
        item, chance, slope = self.item, self.chance, self.slope
        for i in range(5):
            dot(covariance[i], self.gradient, gain[i])
        dot(gain, self.gradient, weight)
        for r in range(len(sold)):
            noise = chance[r] * (1 - chance[r]) + slope[r] ** 2 * item.variance[r]
            weight[r] = 1 / (weight[r] + noise)
        for i in range(5):
            for r in range(len(sold)):
                self.mean[i, r] += gain[i, r] * weight[r] * (sold[r] - chance[r])
                growth[i, r] = fading[r] if covariance[i, i, r] * fading[r] ** 2 < PRIOR[i] else 1.0
        for i in range(5):
            for j in range(5):
                for r in range(len(sold)):
                    left = covariance[i, j, r] - gain[i, r] * gain[j, r] * weight[r]
                    covariance[i, j, r] = left * (growth[i, r] * growth[j, r])
        for r in range(len(sold)):
            weight[r] *= (self.hazard[r] + 0.05) / (self.hazard[r] + 0.05 + item.absent[r])
            slope[r] *= item.by_index[r]
        self._confine()

    @kernel
    def _confine(self) -> None:
        """Move to the likeliest curve with A ≥ 0, and keep the other parameters within bounds."""
        mean, covariance, along = self.mean, self.covariance, self.gain
        spread, step = self.growth[0], self.growth[1]
        for r in range(len(step)):
            spread[r] = exp(mean[LOG_SPREAD, r])
        for i in range(5):
            for r in range(len(step)):
                rest = covariance[LOG_REVENUE, i, r] + spread[r] * covariance[LOG_SPREAD, i, r]
                along[i, r] = covariance[BEST, i, r] - rest
        for r in range(len(step)):
            variance = along[BEST, r] - along[LOG_REVENUE, r] - spread[r] * along[LOG_SPREAD, r]
            absent = mean[BEST, r] - mean[LOG_REVENUE, r] - spread[r]
            step[r] = min(absent, 0.0) / max(variance, 1e-30)
        for i in range(5):
            for r in range(len(step)):
                mean[i, r] = min(max(mean[i, r] - step[r] * along[i, r], LEAST[i]), MOST[i])
