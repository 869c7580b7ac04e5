"""The default seller's rule for a table, where nothing is known of how values are distributed."""

import math

import numpy as np

from abm.core.arrays import Bools, FloatMatrix, Floats, zeros
from abm.core.compiled import kernel
from abm.core.elementary import exp, log
from abm.core.streams import Streams, normal, uniform
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import SellerRule
from abm.models.pricing.sellers.robust.challenger import Challenger
from abm.models.pricing.sellers.robust.curve import BEST, Curve
from abm.models.pricing.sellers.robust.index import Bends

SURVEY = 3  # it posts random prices until this many have sold, and starts at half the highest
START = 10.0  # t starts here, so that the first steps are not wild
BUYING = 0.8  # the curve with non-buyers is used if a smaller share than this would buy
EVIDENCE = -2.0  # and its log likelihood ratio is above this
ALARM = math.exp(12)  # the likelihood ratio at which it starts again


class DemandLearning(SellerRule):
    """Fit two demand curves (see `curve`), and price by Thompson sampling from the likelier.

    In one, everyone buys at a low enough price. In the other some never do, and as their refusals
    say little, some prices test the steep part of the curve. It starts again if a `Challenger`
    wins, or when Page's (1954) CUSUM test finds that the odds of a sale are off by a factor of 4.
    """

    vigilance: float

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        size, count = len(streams), problem.dimension - 1
        self.everyone, self.some = Curve(count, size, True), Curve(count, size, False)
        self.challenger = Challenger(streams, self.vigilance * self.earning)
        self.bends, self.keys = Bends(count, size), streams.grid(2)
        self.lowest = math.log(max(problem.low, 1e-9))
        self.age, self.pace, self.evidence, self.high, self.low = zeros((5, size))
        self.shift, self.location, self.spread, self.variance, self.chance = zeros((5, size))
        self.chosen, self.usual, self.best, self.log_price = zeros((4, size))
        self.offers, self.sales, self.highest = np.zeros((3, size))  # in the survey
        for r in range(size):
            self._restart(r, 0.0, 1.0)

    @kernel
    def _restart(self, r: int, log_price: float, sales: float) -> None:
        """Know nothing but that about this share of offers sell at this price."""
        self.everyone.restart(r, log_price, sales)
        self.some.restart(r, log_price, sales)
        self.challenger.restart(r)
        self.age[r], self.evidence[r], self.high[r], self.low[r] = START, 0.0, 0.0, 0.0

    @kernel
    def _choose(self, everyone: Floats, some: Floats, out: Floats) -> None:
        for r in range(len(out)):
            first, second = everyone[r], some[r]
            out[r] = second if self.chosen[r] else first

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        everyone, some, spread, log_price = self.everyone, self.some, self.spread, self.log_price
        self.bends.look(round, features[1:])
        everyone.look(features[1:], self.bends.values)
        some.look(features[1:], self.bends.values)
        for r in range(len(spread)):
            self.chosen[r] = (self.evidence[r] > EVIDENCE) & (some.typical[r] < BUYING)
        self._choose(everyone.shift, some.shift, self.shift)
        self._choose(everyone.location, some.location, self.location)
        self._choose(everyone.spread, some.spread, spread)
        self._choose(everyone.covariance[BEST, BEST], some.covariance[BEST, BEST], self.variance)
        for r in range(len(spread)):  # an estimate is the price at which half would buy
            buying = some.buying[r] if self.chosen[r] else 1.0
            hazard = spread[r] if self.earning else max(log(2 * buying), 0.05)
            self.best[r] = self.location[r] + spread[r] * log(hazard)
        for r in range(len(spread)):
            log_price[r] = normal(self.keys[0, r], round)
        for r in range(len(spread)):
            log_price[r] *= min(math.sqrt(self.variance[r]), spread[r])
        self._explore(round)
        for r in range(len(spread)):
            log_price[r] = min(max(log_price[r], self.lowest), 0.0)
            self.offer[r] = exp(log_price[r]) if log_price[r] > self.lowest else self.problem.low
        return self.offer

    @kernel
    def _explore(self, round: int) -> None:
        """A test is as likely as the share of non-buyers times the share of revenue lost to doubt.

        Every fifth price of the survey is log-uniform, in case the range is far too wide.
        """
        some, log_price, usual, shift = self.some, self.log_price, self.usual, self.shift
        for r in range(len(usual)):
            rate = (1 - some.typical[r]) * (self.variance[r] + some.variance[r]) / self.spread[r]
            usual[r] = uniform(self.keys[1, r], round) > self.chosen[r] * rate
        for r in range(len(usual)):
            best, location = self.best[r], self.location[r]
            log_price[r] += shift[r] + (best if usual[r] else location)
        for r in range(len(usual)):
            if self.sales[r] < SURVEY:
                draw, usual[r] = uniform(self.keys[1, r], round), 0.0
                log_price[r] = 3 * log(draw) if round % 5 else self.lowest * draw
            elif self.challenger.credit[r] >= 1:
                best, usual[r] = min(max(self.best[r] + shift[r], self.lowest), 0.0) - shift[r], 0.0
                hazard = exp(min((best - self.location[r]) / self.spread[r], 3.0))
                revenue = exp(best - hazard) * (some.typical[r] if self.chosen[r] else 1.0)
                log_price[r] = shift[r] + self.challenger.post(round, r, best, revenue)

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        everyone, some, pace, chance = self.everyone, self.some, self.pace, self.chance
        for r in range(len(sold)):
            self.age[r] += 1
            pace[r] = 1 / self.age[r]
        everyone.learn(features[1:], self.bends.values, self.log_price, sold, pace)
        some.learn(features[1:], self.bends.values, self.log_price, sold, pace)
        for r in range(len(sold)):
            refused = 1.0 - sold[r]
            ratio = (some.chance[r] - refused) / (everyone.chance[r] - refused)
            self.evidence[r] = self.evidence[r] * (1 - pace[r]) + log(ratio)
        self._choose(everyone.chance, some.chance, chance)
        for r in range(len(sold)):
            told, expected = 3 * self.usual[r] * sold[r], 3 * self.usual[r] * chance[r]
            self.high[r] = max(self.high[r], 1.0) * (1 + told) / (1 + expected)
            self.low[r] = max(self.low[r], 1.0) * (4 - told) / (4 - expected)
        for r in range(len(sold)):
            if self.sales[r] < SURVEY:
                self._survey(r, sold[r])
            elif max(self.high[r], self.low[r]) > ALARM:
                self.offers[r] = self.sales[r] = self.highest[r] = 0.0
            elif self.challenger.credit[r] >= 1:
                markup = self.log_price[r] - self.shift[r]
                buying = some.buying[r] / some.typical[r] if self.chosen[r] else 1.0
                sales = self.challenger.settle(r, markup, sold[r], chance[r], buying)
                if sales:
                    self._restart(r, markup, sales)
        self.challenger.fund(pace)

    @kernel
    def _survey(self, r: int, sold: bool) -> None:
        self.offers[r] += 1
        self.sales[r] += sold
        self.highest[r] = max(self.highest[r], sold * exp(self.log_price[r]))
        if self.sales[r] == SURVEY:
            self._restart(r, log(self.highest[r] / 2), SURVEY / self.offers[r])
