"""The default seller's rule for a table, where nothing is known of how values are distributed."""

import math

import numpy as np

from abm.core.arrays import Bools, FloatMatrix, Floats, zeros
from abm.core.compiled import formula, kernel
from abm.core.elementary import exp, log
from abm.core.streams import Streams, uniform
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import SellerRule
from abm.models.pricing.sellers.robust.curve import LOG_SPREAD, Curve
from abm.models.pricing.sellers.robust.markups import COUNT, Markups, markup_of, nearest

FEATURES = 0.5  # the prior variance of the index
FADING = 1.5  # the curve and the counts weigh round t by t to this power
INDEX_FADING = 0.3  # and the index by t to this one
TESTS = 12.0  # a round, as a multiple of (share who never buy) × Var(ln s) / √sales
SCOUTS = 0.4  # the share of revenue that scouting may cost, as a multiple of 1 / √sales
ALARM = 12.0  # the log likelihood ratio at which it starts again
TRIAL, DROP = 30, 6.0  # with no sale in so many rounds, it tries log prices this much lower
START = 10.0  # its clocks start here, so that the first steps are not wild

USUAL, TEST = -1, -2  # the purposes of a price, besides scouting a numbered markup


class DemandLearning(SellerRule):
    """Post the best price on a fitted demand curve (see `curve`), and explore in three ways.

    After N sales it dithers the log price by √s / N^¼. It tests the steep part of the curve while
    people who never buy hide how steep that is. And it scouts the markup on a grid with the highest
    upper confidence bound, and moves the curve there if that proves better. It starts again when
    Page's (1954) CUSUM test finds that the odds of a sale are off by a factor of 4.
    """

    vigilance: float

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        size, d = len(streams), problem.dimension
        self.curve, self.markups, self.keys = Curve(size), Markups(size), streams.keys()
        self.weights, self.variances = zeros((2, d, size))  # of the features; the intercept's are 0
        self.index, self.variance, self.step, self.shrink, self.growth = zeros((5, size))
        self.age, self.sales, self.credit, self.high, self.low = zeros((5, size))
        self.best, self.markup, self.pace, self.draw, self.fading = zeros((5, size))
        self.purpose, self.drops = np.zeros((2, size), np.int64)
        self.prior, self.lowest = FEATURES / (d - 1), math.log(max(problem.low, 1e-9))
        self.first = max(self.lowest / 2, -3.0)
        for r in range(size):
            self.restart(r, self.first)

    @kernel
    def restart(self, r: int, markup: float) -> None:
        """Forget everything, and begin at this markup."""
        self.curve.restart(r, markup)
        self.markups.restart(r)
        self.weights[1:, r], self.variances[1:, r] = 0.0, self.prior
        self.age[r] = self.sales[r] = START
        self.credit[r] = self.high[r] = self.low[r] = 0.0

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        index, variance, item, markup = self.index, self.variance, self.curve.item, self.markup
        for r in range(len(index)):
            index[r] = variance[r] = 0.0
        for i in range(1, len(features)):
            for r in range(len(index)):
                index[r] += self.weights[i, r] * features[i, r]
                variance[r] += self.variances[i, r] * features[i, r] * features[i, r]
        self.curve.look(index, variance)
        self._dither(round)
        self._explore(round)
        for r in range(len(index)):
            wanted = markup[r] + item.shift[r]
            markup[r] = min(max(wanted, self.lowest), 0.0) - item.shift[r]
            self.offer[r] = exp(wanted) if wanted > self.lowest else self.problem.low
        return self.offer

    @kernel
    def _dither(self, round: int) -> None:
        """Aim at the markup that earns most, or else at the one where half of the people buy."""
        item, pace, spread = self.curve.item, self.pace, self.curve.item.spread
        for r in range(len(pace)):
            half = max(math.log(2) - item.absent[r], 0.05)
            hazard = min(spread[r], 2.5) if self.earning else half
            self.best[r] = item.location[r] + spread[r] * log(hazard)
        for r in range(len(pace)):
            pace[r], self.draw[r] = 1 / math.sqrt(self.sales[r]), uniform(self.keys[r], 2 * round)
        for r in range(len(pace)):
            width = min(math.sqrt(spread[r] * pace[r]), spread[r])
            self.markup[r] = self.best[r] + width * (1 + log(self.draw[r]))

    @kernel
    def _explore(self, round: int) -> None:
        """Now and then, scout or test instead. Cheap items bear most of the cost."""
        item, doubt = self.curve.item, self.curve.covariance[LOG_SPREAD, LOG_SPREAD]
        for r in range(len(doubt)):
            self.credit[r], purpose = min(self.credit[r] + SCOUTS * self.pace[r], 5.0), USUAL
            chance, rate = uniform(self.keys[r], 2 * round + 1), TESTS * self.pace[r] * doubt[r]
            if (self.credit[r] >= 1) & (item.shift[r] <= 0) & self.earning:
                purpose = self._scout(r)
            if purpose != USUAL:
                self.markup[r] = markup_of(purpose)
            elif chance < rate * item.absent[r] and chance < rate * self._worth_testing(r):
                self.markup[r] = item.location[r] + item.spread[r] * (2 * self.draw[r] - 1)
                purpose = TEST
            self.purpose[r] = purpose

    @kernel
    def _worth_testing(self, r: int) -> float:
        """The share who never buy, which is below A; and less for a dear item."""
        return (1 - exp(-self.curve.item.absent[r])) * exp(-max(self.curve.item.shift[r], 0.0))

    @kernel
    def _revenue(self, r: int) -> float:
        """What the curve promises within the range of prices, over e^shift."""
        item = self.curve.item
        markup = min(self.best[r], -item.shift[r])
        return exp(markup - item.absent[r] - exp((markup - item.location[r]) / item.spread[r]))

    @kernel
    def _scout(self, r: int) -> int:
        """Choose a markup on the grid, and pay for the revenue that it is expected to lose.

        If none is promising, try one above all that have sold, in case low values are feigned.
        """
        markups, own, revenue = self.markups, nearest(self.best[r]), self._revenue(r)
        last = min(nearest(-self.curve.item.shift[r]) + 1, COUNT - 1)
        k, keenness = markups.promising(r, self._weight(r), own, last, revenue), 1.0
        if k < 0 and not self.vigilance:
            self.credit[r] -= 1
            return USUAL
        if k < 0:
            k, keenness = min(max(own, markups.highest[r]) + 1, COUNT - 1), self.vigilance
        self.credit[r] -= max(1 - markups.prices[k] * markups.rate(r, k) / revenue, 0.1) / keenness
        return k

    @formula
    def _weight(self, r: int) -> float:
        return float(self.age[r] * math.sqrt(self.age[r]))  # to the power of FADING

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        curve, weights, variances = self.curve, self.weights, self.variances
        for r in range(len(sold)):
            self.age[r] += 1
            self.sales[r] += sold[r]
            pace = 1 / self.age[r]
            self.fading[r], self.growth[r] = 1 + FADING / 2 * pace, 1 + INDEX_FADING * pace
        curve.learn(self.markup, sold, self.fading)
        for r in range(len(sold)):
            slope, weight = curve.slope[r], curve.weight[r]
            self.step[r] = weight * slope * (sold[r] - curve.chance[r])
            self.shrink[r] = weight * slope * slope
        for i in range(1, len(features)):
            for r in range(len(sold)):
                gain = variances[i, r] * features[i, r]
                weights[i, r] += gain * self.step[r]
                left = variances[i, r] - gain * gain * self.shrink[r]
                variances[i, r] = min(left * self.growth[r], self.prior)
        for r in range(len(sold)):
            self.markups.count(r, self.markup[r], sold[r], self._weight(r))
            if self.purpose[r] == USUAL:
                self._watch(r, sold[r], curve.chance[r])
            elif self.purpose[r] != TEST and sold[r]:
                self._compare(r, self.purpose[r])
            if self.age[r] == START + TRIAL:
                self._review(r)

    @formula
    def _watch(self, r: int, sold: bool, chance: float) -> None:
        """The two CUSUM tests, as likelihood ratios."""
        self.high[r] = max(self.high[r], 1.0) * (1 + 3 * sold) / (1 + 3 * chance)
        self.low[r] = max(self.low[r], 1.0) * (4 - 3 * sold) / (4 - 3 * chance)
        if max(self.high[r], self.low[r]) > math.exp(ALARM):
            self.drops[r] = 0
            self.restart(r, self.first)

    @kernel
    def _review(self, r: int) -> None:
        """The range of prices may be far too wide, so try twice to start lower. If that brings few
        sales too, then few people buy at any price, and it goes back for good."""
        drops = self.drops[r]
        if drops < 3 and self.sales[r] - START < (4 if drops else 1):
            self.drops[r] += 1
            self.restart(r, max(self.first - DROP * (self.drops[r] % 3), self.lowest))

    @kernel
    def _compare(self, r: int, k: int) -> None:
        """Move the curve to a markup that surely earns more."""
        markups, weight, highest = self.markups, self._weight(r), -self.curve.item.shift[r]
        if exp(min(markup_of(k), highest)) * markups.surely_sells(r, k, weight) > self._revenue(r):
            doubt = min(weight / markups.sales[r, k], 0.5)
            self.curve.move(r, markup_of(k), 0.25, log(markups.rate(r, k)), 0.125, doubt)
            self.high[r] = self.low[r] = 0.0
