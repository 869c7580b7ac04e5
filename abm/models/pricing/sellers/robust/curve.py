"""A Weibull demand curve, fitted by an extended Kalman filter with fading memory.

An item with index u is worth e^g(u) times a typical one, for the Box-Cox link
g(u) = ln(1 + λu) / λ. That is log-linear at λ = 0 and linear at λ = 1. Where 1 + λu is below the
`knee`, g goes on as a straight line. At the markup z = ln price − g(u), the item sells with
probability q exp(−H), where H = exp((z − μ) / s). The share q of people would buy at all. It is
either 1, or e^−A for a typical item, with log odds that follow a second index.

The filter works with the best markup μ + s ln s and the log revenue there, in place of μ and A.
Prices near the best pin those two down whatever s is, so its linearisation stays good.
"""

import math

from abm.core.arrays import Bools, FloatMatrix, Floats, zeros
from abm.core.compiled import kernel
from abm.core.elementary import exp, log
from abm.models.pricing.sellers.robust.index import Bends, Index
from abm.models.pricing.vectors import dot

BEST, LOG_SPREAD, LOG_REVENUE, POWER, KNEE = range(5)  # the parameters
PRIOR = (0.5, 1.0, 1.0, 0.1, 0.04)  # their variances at the start, past which they do not fade
LEAST, MOST = (-50.0, -8.0, -60.0, -0.5, 0.05), (50.0, 0.7, 50.0, 1.0, 0.9)
DOUBT = 0.3  # an answer is taken to be wrong with this probability over √t
BLUR = 0.4  # what the variance of g(u) adds to s²
WORTH = 0.25  # an answer weighs the item's worth to this power


class Curve:
    """The parameters' means and covariances. Loops are kept short, so that they vectorise.

    If `everyone` would buy, the index uses the bends too. If not, a second index competes for the
    features, and both wait for evidence. `look` describes the demand for the item on show: its
    `shift` g(u), μ as `location`, s as `spread`, e^−A as `typical` and q as `buying`. After
    `learn`, `chance` is the probability that a sale had.
    """

    def __init__(self, count: int, size: int, everyone: bool) -> None:
        self.free = 0.0 if everyone else 1.0  # whether A is
        self.index = Index(count, size, 1.0, 0) if everyone else Index(count, size, 0.25, 1)
        self.bent = Bends(count if everyone else 0, size)
        self.bends = Index(len(self.bent.values), size, 0.04, 2)
        self.odds = Index(0 if everyone else count, size, 0.5, 2)
        self.mean, self.covariance = zeros((5, size)), zeros((5, 5, size))
        self.gradient, self.gain, self.growth = zeros((3, 5, size))
        self.shift, self.location, self.spread, self.own_spread = zeros((4, size))
        self.typical, self.buying, self.by_typical, self.by_index, self.by_odds = zeros((5, size))
        self.chance, self.slope, self.surprise, self.weight = zeros((4, size))

    @kernel
    def restart(self, r: int, log_price: float, sales: float) -> None:
        """Know nothing but that about this share of offers sell at this price."""
        self.index.restart(r)
        self.bends.restart(r)
        self.odds.restart(r)
        start = (log_price, 0.0, log_price + min(log(sales), -1.0), 0.0, 0.5)
        self.covariance[:, :, r] = 0.0
        for i in range(5):
            self.mean[i, r], self.covariance[i, i, r] = start[i], PRIOR[i]

    @kernel
    def look(self, round: int, features: FloatMatrix) -> None:
        """Work out the demand for the item on show."""
        self.index.look(features)
        self.bent.look(round, features)
        self.bends.look(self.bent.values)
        self.odds.look(features)
        mean, gradient, own, typical = self.mean, self.gradient, self.own_spread, self.typical
        for r in range(len(own)):
            power = mean[POWER, r] if abs(mean[POWER, r]) > 1e-5 else 1e-5
            u = self.index.value[r] + self.bends.value[r]
            base = max(1 + power * u, mean[KNEE, r])
            slope, inverse = 1 / base, 1 / power
            below = (1 + power * u - base) * slope
            shift = (log(base) + below) * inverse
            self.shift[r], self.by_index[r] = shift, slope
            gradient[POWER, r] = (u * slope - shift) * inverse
            gradient[KNEE, r] = -below * slope * inverse
        for r in range(len(own)):
            own[r] = exp(mean[LOG_SPREAD, r])
            self.location[r] = mean[BEST, r] - own[r] * mean[LOG_SPREAD, r]
        for r in range(len(own)):
            error = self.index.used_error[r] + self.bends.used_error[r]
            self.spread[r] = math.sqrt(own[r] ** 2 + BLUR * error * self.by_index[r] ** 2)
        for r in range(len(own)):
            typical[r] = exp(self.free * min(mean[LOG_REVENUE, r] + own[r] - mean[BEST, r], 0.0))
        for r in range(len(own)):
            odds = typical[r] * exp(min(max(self.odds.value[r], -30.0), 30.0))
            self.by_typical[r] = 1 / (1 - typical[r] + odds)
            self.buying[r] = odds * self.by_typical[r]

    @kernel
    def _forecast(self, log_price: Floats, pace: Floats) -> None:
        """The chance of a sale, and its gradient in the parameters and the indexes."""
        gradient, slope, spread = self.gradient, self.slope, self.spread
        place, sales = gradient[LOG_SPREAD], gradient[LOG_REVENUE]
        for r in range(len(pace)):
            place[r] = min((log_price[r] - self.shift[r] - self.location[r]) / spread[r], 3.0)
            slope[r] = exp(place[r])
        for r in range(len(pace)):
            sales[r] = self.buying[r] * exp(-slope[r])
            slope[r] *= sales[r] / spread[r]
        for r in range(len(pace)):
            doubt = DOUBT * math.sqrt(pace[r]) * self.typical[r]
            self.chance[r] = doubt + (1 - 2 * doubt) * sales[r]
            self.by_odds[r] = sales[r] * (1 - self.buying[r])
        for r in range(len(pace)):
            sales[r] *= self.free * self.by_typical[r]
            gradient[BEST, r] = slope[r] - sales[r]
        for r in range(len(pace)):
            moving = place[r] * self.own_spread[r] / spread[r] - self.mean[LOG_SPREAD, r] - 1
            place[r] = self.own_spread[r] * (slope[r] * moving + sales[r])
        for row in (gradient[POWER], gradient[KNEE], self.by_index):
            for r in range(len(pace)):
                row[r] *= slope[r]

    @kernel
    def learn(self, features: FloatMatrix, log_price: Floats, sold: Bools, pace: Floats) -> None:
        """Take in the answers. Round t weighs t. `pace` is 1 / t, or 0 to learn nothing."""
        self._forecast(log_price, pace)
        covariance, gain, growth, weight = self.covariance, self.gain, self.growth, self.weight
        chance, surprise, slope, by_odds = self.chance, self.surprise, self.by_index, self.by_odds
        for i in range(5):
            dot(covariance[i], self.gradient, gain[i])
        dot(gain, self.gradient, weight)
        for r in range(len(sold)):
            weight[r] += chance[r] * (1 - chance[r]) * exp(-WORTH * self.shift[r])
        for r in range(len(sold)):
            errors = slope[r] ** 2 * (self.index.error[r] + self.bends.error[r])
            total = weight[r] + errors + by_odds[r] ** 2 * self.odds.error[r]
            weight[r] = 1 / total if pace[r] else 0.0
        for i in range(5):
            for r in range(len(sold)):
                self.mean[i, r] += gain[i, r] * weight[r] * (sold[r] - chance[r])
            for r in range(len(sold)):
                growth[i, r] = 1 + pace[r] / 2 * (covariance[i, i, r] < PRIOR[i])
        for i in range(5):
            for j in range(5):
                for r in range(len(sold)):
                    left = covariance[i, j, r] - gain[i, r] * gain[j, r] * weight[r]
                    covariance[i, j, r] = left * (growth[i, r] * growth[j, r])
        for r in range(len(sold)):  # against the whole of each index, so that the rest is learnt
            unused = slope[r] * (self.index.rest[r] + self.bends.rest[r])
            surprise[r] = sold[r] - chance[r] - unused - by_odds[r] * self.odds.rest[r]
        self.index.learn(features, slope, surprise, weight, pace)
        self.bends.learn(self.bent.values, slope, surprise, weight, pace)
        self.odds.learn(features, by_odds, surprise, weight, pace)
        if self.free:
            self._confine()
        else:
            self._turn(sold)
        for i in range(5):
            for r in range(len(sold)):
                self.mean[i, r] = min(max(self.mean[i, r], LEAST[i]), MOST[i])

    @kernel
    def _turn(self, sold: Bools) -> None:
        """With q = 1, the curves that sell as much at a price lie on an arc. Turn the covariance
        along it as the mean moves, or the move would pass for knowledge of the spread."""
        covariance, gain, turn = self.covariance, self.gain, self.surprise
        for r in range(len(sold)):
            along = gain[BEST, r] + self.own_spread[r] * gain[LOG_SPREAD, r]
            turn[r] = along * self.weight[r] * (sold[r] - self.chance[r])
        for i in range(5):
            for r in range(len(sold)):
                covariance[BEST, i, r] += turn[r] * covariance[LOG_SPREAD, i, r]
        for i in range(5):
            for r in range(len(sold)):
                covariance[i, BEST, r] += turn[r] * covariance[i, LOG_SPREAD, r]

    @kernel
    def _confine(self) -> None:
        """Move to the likeliest curve with A ≥ 0."""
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
                mean[i, r] -= step[r] * along[i, r]
