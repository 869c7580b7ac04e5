"""A bandit over single prices, with the demand curve as one more arm.

It takes over where the curve is misspecified: at exact price points, or between two segments.
"""

import math

import numpy as np

from abm.core.arrays import Bools, Floats, zeros
from abm.core.compiled import kernel

CURVE = -1  # the arm that posts the curve's price
STEP = 0.02  # between log prices
BONUS = 0.04  # a price's bonus is this many rounds of mean revenue, times √t
CURVE_BONUS = 60  # the curve's is this many, which pays for learning the features
AMBITION = 0.3  # how far a price's bound must be from the present revenue towards the highest bound


class PriceBandit:
    """An arm's upper bound on revenue is (what it has earned + a bonus) / its rounds.

    So an arm falls behind by little more than its bonus before it is dropped. Demand falls with the
    price, so a price's bound may use the sales at any run of prices up to it, and takes the least.
    As a refusal thus counts against all higher prices, it tries the lowest of the promising ones.

    `offers` and `sales` are cumulative over the prices. In the means, round t weighs t².
    """

    def __init__(self, lowest: float, size: int, vigilance: float) -> None:
        self.log_prices = np.linspace(lowest, 0, 2 + int(-lowest / STEP))
        self.prices, self.bonus = np.exp(self.log_prices), BONUS * vigilance
        self.offers, self.sales = np.zeros((2, size, len(self.prices) + 1))
        self.bounds, self.arm = np.zeros(len(self.prices)), np.full(size, CURVE)
        self.state = zeros((8, size))
        self.age, self.mean, self.curve_rounds, self.curve_revenue = self.state[:4]
        self.offered, self.sold, self.aim, self.credit = self.state[4:]  # of the arm's present turn

    @kernel
    def restart(self, r: int) -> None:
        """Forget everything, and play the curve."""
        self.offers[r], self.sales[r], self.state[:, r], self.arm[r] = 0.0, 0.0, 0.0, CURVE

    @kernel
    def observe(self, price: Floats, sold: Bools) -> None:
        """An arm's turn ends after t / 10 rounds, or once it is half its bonus short of its aim."""
        for r in range(len(sold)):
            kept, own = self.age[r] / (self.age[r] + 2), self.arm[r] == CURVE
            self.curve_rounds[r] = kept * self.curve_rounds[r] + own
            self.curve_revenue[r] = kept * self.curve_revenue[r] + own * price[r] * sold[r]
        for r in range(len(sold)):
            self.age[r] += 1
            self.mean[r] += (price[r] * sold[r] - self.mean[r]) * 3 / (self.age[r] + 2)
        for r in range(len(sold)):
            self.offered[r] += 1
            self.sold[r] += sold[r]
            self.credit[r] += price[r] * sold[r] - self.aim[r]
        for r in range(len(sold)):
            if 10 * self.offered[r] > self.age[r] or self.credit[r] < 0:
                self._choose(r)

    @kernel
    def _choose(self, r: int) -> None:
        """The curve if its bound is the highest, and otherwise the lowest promising price."""
        if self.arm[r] != CURVE:
            self.offers[r, self.arm[r] + 1 :] += self.offered[r]
            self.sales[r, self.arm[r] + 1 :] += self.sold[r]
        mean = self.mean[r]
        bonus, own = self.bonus * math.sqrt(self.age[r]) * mean, CURVE_BONUS * mean
        curve = (self.curve_revenue[r] + own) / (self.curve_rounds[r] + 1e-9)
        first = np.searchsorted(self.prices[:-1], mean)  # no lower price could earn as much
        best = self._bound(r, first, bonus)
        aim = best - (1 - AMBITION) * max(best - max(curve, mean), 0.0)
        self.arm[r] = CURVE if curve >= best else first + np.argmax(self.bounds[first:] >= aim)
        self.offered[r], self.sold[r], self.aim[r] = 0.0, 0.0, aim
        self.credit[r] = (own if curve >= best else bonus) / 2

    @kernel
    def _bound(self, r: int, first: int, bonus: float) -> float:
        """Fill in the `bounds` from the `first` price on, and return the highest.

        The runs of prices that end at each are those of length 1, 2, 4, … and the longest.
        """
        prices, bounds = self.prices[first:], self.bounds[first:]
        offers, sales, width = self.offers[r, first:], self.sales[r, first:], 1
        for k in range(len(prices)):
            earned = prices[k] * (sales[k + 1] - sales[0]) + bonus
            bounds[k] = min(prices[k], earned / (offers[k + 1] - offers[0] + 1e-9))
        while width < len(prices):
            p, u, n, s = prices[width - 1 :], bounds[width - 1 :], offers[width:], sales[width:]
            for k in range(len(p)):
                u[k] = min(u[k], (p[k] * (s[k] - sales[k]) + bonus) / (n[k] - offers[k] + 1e-9))
            width *= 2
        return float(bounds.max())
