"""The default seller's rule for a table, where nothing is known of how values are distributed."""

import math

import numpy as np

from abm.core.arrays import Bools, FloatMatrix, Floats, zeros
from abm.core.compiled import kernel
from abm.core.elementary import exp, log
from abm.core.streams import Streams, normal, uniform
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import SellerRule
from abm.models.pricing.sellers.robust.bandit import CURVE, PriceBandit
from abm.models.pricing.sellers.robust.curve import BEST, Curve

SURVEY = 3  # it posts random prices until this many have sold, and starts at half the highest
START = 10.0  # t starts here, so that the first steps are not wild
BUYING = 0.8  # the curve with non-buyers is used if a smaller share than this would buy
EVIDENCE = -2.0  # and its log likelihood ratio is above this
ALARM = math.exp(12)  # the likelihood ratio at which it starts again


class DemandLearning(SellerRule):
    """Price by Thompson sampling from a demand curve, unless a `PriceBandit` picks a single price.

    It fits two curves (see `curve`) to the rounds that they price, and uses the likelier. In one,
    everyone buys at a low enough price, and in the other some never do. It starts again when Page's
    (1954) CUSUM test finds the odds of a sale off by a factor of 4. If instead a single price sells
    4 times as often as the curve expects, only the curves start again, from that price.
    """

    vigilance: float

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        size, count = len(streams), problem.dimension - 1
        self.everyone, self.some = Curve(count, size, True), Curve(count, size, False)
        self.keys, self.lowest = streams.grid(2), math.log(max(problem.low, 1e-9))
        self.bandit = PriceBandit(self.lowest, size, self.vigilance * self.earning)
        self.age, self.pace, self.evidence, self.high, self.low = zeros((5, size))
        self.shift, self.location, self.spread, self.variance, self.chance = zeros((5, size))
        self.chosen, self.log_price = zeros((2, size))
        self.offers, self.sales, self.highest = np.zeros((3, size))  # in the survey
        for r in range(size):
            self._restart(r, 0.0, 1.0)

    @kernel
    def _restart(self, r: int, log_price: float, sales: float) -> None:
        """The curves know nothing but that about this share of offers sell at this price."""
        self.everyone.restart(r, log_price, sales)
        self.some.restart(r, log_price, sales)
        self.bandit.curve_rounds[r] = self.bandit.curve_revenue[r] = 0.0
        self.age[r], self.evidence[r], self.high[r], self.low[r] = START, 0.0, 0.0, 0.0

    @kernel
    def _choose(self, everyone: Floats, some: Floats, out: Floats) -> None:
        for r in range(len(out)):
            first, second = everyone[r], some[r]
            out[r] = second if self.chosen[r] else first

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        everyone, some, spread, log_price = self.everyone, self.some, self.spread, self.log_price
        everyone.look(round, features[1:])
        some.look(round, features[1:])
        for r in range(len(spread)):
            self.chosen[r] = (self.evidence[r] > EVIDENCE) & (some.typical[r] < BUYING)
        self._choose(everyone.shift, some.shift, self.shift)
        self._choose(everyone.location, some.location, self.location)
        self._choose(everyone.spread, some.spread, spread)
        self._choose(everyone.covariance[BEST, BEST], some.covariance[BEST, BEST], self.variance)
        for r in range(len(spread)):
            log_price[r] = normal(self.keys[0, r], round)
        for r in range(len(spread)):
            log_price[r] *= min(math.sqrt(self.variance[r]), spread[r])
        for r in range(len(spread)):  # an estimate is the price at which half would buy
            buying = some.buying[r] if self.chosen[r] else 1.0
            hazard = spread[r] if self.earning else max(log(2 * buying), 0.05)
            log_price[r] += self.shift[r] + self.location[r] + spread[r] * log(hazard)
        for r in range(len(spread)):
            if self.sales[r] < SURVEY:  # every fifth is log-uniform, in case the range is too wide
                draw = uniform(self.keys[1, r], round)
                log_price[r] = 3 * log(draw) if round % 5 else self.lowest * draw
            elif self.bandit.arm[r] != CURVE:
                log_price[r] = self.bandit.log_prices[self.bandit.arm[r]]
        for r in range(len(spread)):
            log_price[r] = min(max(log_price[r], self.lowest), 0.0)
            self.offer[r] = exp(log_price[r]) if log_price[r] > self.lowest else self.problem.low
        return self.offer

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        everyone, some, bandit = self.everyone, self.some, self.bandit
        pace, chance = self.pace, self.chance
        for r in range(len(sold)):
            self.age[r] += bandit.arm[r] == CURVE
            pace[r] = (bandit.arm[r] == CURVE) / self.age[r]
        everyone.learn(features[1:], self.log_price, sold, pace)
        some.learn(features[1:], self.log_price, sold, pace)
        for r in range(len(sold)):
            refused = 1.0 - sold[r]
            ratio = (some.chance[r] - refused) / (everyone.chance[r] - refused)
            evidence = self.evidence[r] * (1 - pace[r]) + log(ratio)
            self.evidence[r] = evidence if pace[r] else self.evidence[r]
        self._choose(everyone.chance, some.chance, chance)
        for r in range(len(sold)):
            told, expected = 3.0 * sold[r], 3 * chance[r]
            high = (1 + told) / (1 + expected if pace[r] else exp(expected))
            low = (4 - told) / (4 - expected) if pace[r] else 1.0
            self.high[r], self.low[r] = max(self.high[r], 1.0) * high, max(self.low[r], 1.0) * low
        bandit.observe(self.offer, sold)
        for r in range(len(sold)):
            if self.sales[r] < SURVEY:
                self._survey(r, sold[r])
            elif max(self.high[r], self.low[r]) > ALARM and pace[r]:
                self.offers[r] = self.sales[r] = self.highest[r] = 0.0
            elif self.high[r] > ALARM:
                self._restart(r, self.log_price[r], bandit.mean[r] / exp(self.log_price[r]))

    @kernel
    def _survey(self, r: int, sold: bool) -> None:
        self.offers[r] += 1
        self.sales[r] += sold
        self.highest[r] = max(self.highest[r], sold * exp(self.log_price[r]))
        if self.sales[r] == SURVEY:
            self.bandit.restart(r)
            self._restart(r, log(self.highest[r] / 2), SURVEY / self.offers[r])
