"""The default seller's rule for a table, where nothing is known of how values are distributed."""

import math

import numpy as np

from abm.core.arrays import FloatMatrix, Floats, zeros
from abm.core.compiled import formula, kernel
from abm.core.elementary import exp, log
from abm.core.streams import Streams, uniform
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import SellerRule
from abm.models.pricing.sellers.robust.curve import LOG_SPREAD, Curve, Item
from abm.models.pricing.sellers.robust.markups import COUNT, Markups, markup_of, nearest
from abm.models.pricing.vectors import Bools

FEATURES = 0.5  # the prior variance of the index
FADING = 1.5  # the curve and the counts weigh round t by t to this power
INDEX_FADING = 0.3  # and the index by t to this one
TESTS = 12.0  # a round, as a multiple of (share who never buy) × Var(ln s) / √sales
SCOUTS = 0.4  # the share of revenue that scouting may cost, as a multiple of 1 / √sales
ALARM = 12.0  # the log likelihood ratio at which it starts again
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
        self.age, self.sales, self.credit, self.high, self.low, self.markup = zeros((6, size))
        self.purpose, self.items = np.zeros(size, np.int64), np.zeros((size, len(Item._fields)))
        self.prior, self.lowest = FEATURES / (d - 1), math.log(max(problem.low, 1e-9))
        for r in range(size):
            self.restart(r)

    @kernel
    def restart(self, r: int) -> None:
        """Forget everything."""
        self.curve.restart(r, max(self.lowest / 2, -3.0))
        self.markups.restart(r)
        self.weights[1:, r], self.variances[1:, r] = 0.0, self.prior
        self.age[r] = self.sales[r] = START
        self.credit[r] = self.high[r] = self.low[r] = self.step[r] = self.shrink[r] = 0.0

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        index, variance, curve, items = self.index, self.variance, self.curve, self.items
        index[:], variance[:] = 0.0, 0.0
        for i in range(1, len(features)):
            for r in range(len(index)):
                index[r] += self.weights[i, r] * features[i, r]
                variance[r] += self.variances[i, r] * features[i, r] * features[i, r]
        for r in range(len(index)):
            item = curve.item(r, index[r], variance[r])
            for k in range(len(item)):
                items[r, k] = item[k]
        for r in range(len(index)):
            item = self._item(r)
            wanted = self._choose(r, round, item) + item.shift
            self.markup[r] = min(max(wanted, self.lowest), 0.0) - item.shift
            self.offer[r] = exp(wanted) if wanted > self.lowest else self.problem.low
        return self.offer

    @formula
    def _item(self, r: int) -> Item:
        x = self.items[r]
        return Item(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8])

    @formula
    def _best(self, item: Item) -> float:
        """The markup that earns most, or else the one at which half of the people buy."""
        hazard = min(item.spread, 2.5) if self.earning else max(math.log(2) - item.absent, 0.05)
        return item.location + item.spread * log(hazard)

    @formula
    def _revenue(self, item: Item) -> float:
        """What the curve promises within the range of prices, over e^shift."""
        markup = min(self._best(item), -item.shift)
        return exp(markup - item.absent - exp((markup - item.location) / item.spread))

    @formula
    def _choose(self, r: int, round: int, item: Item) -> float:
        """This round's markup. Cheap items bear most of the exploration."""
        pace, draw = 1 / math.sqrt(self.sales[r]), uniform(self.keys[r], 2 * round)
        self.credit[r], self.purpose[r] = min(self.credit[r] + SCOUTS * pace, 5.0), USUAL
        if self.credit[r] >= 1 and item.shift <= 0 and self.earning:
            self.purpose[r] = self._scout(r, item)
            if self.purpose[r] != USUAL:
                return markup_of(self.purpose[r])
        doubt = TESTS * pace * self.curve.covariance[r, LOG_SPREAD, LOG_SPREAD]
        chance = uniform(self.keys[r], 2 * round + 1) / doubt
        if chance < item.absent and chance < (1 - exp(-item.absent)) * exp(-max(item.shift, 0.0)):
            self.purpose[r] = TEST
            return item.location + item.spread * (2 * draw - 1)
        return self._best(item) + min(math.sqrt(item.spread * pace), item.spread) * (1 + log(draw))

    @kernel
    def _scout(self, r: int, item: Item) -> int:
        """Choose a markup on the grid, and pay for the revenue that it is expected to lose.

        If none is promising, try one above all that have sold, in case low values are feigned.
        """
        markups, own, revenue = self.markups, nearest(self._best(item)), self._revenue(item)
        last = min(nearest(-item.shift) + 1, COUNT - 1)
        k, keenness = markups.promising(r, self._weight(r), own, last, revenue), 1.0
        if k < 0 and not self.vigilance:
            self.credit[r] -= 1
            return USUAL
        if k < 0:
            k, keenness = min(max(own, markups.highest[r]) + 1, COUNT - 1), self.vigilance
        self.credit[r] -= max(1 - exp(markup_of(k)) * markups.rate(r, k) / revenue, 0.1) / keenness
        return k

    @formula
    def _weight(self, r: int) -> float:
        return float(self.age[r] * math.sqrt(self.age[r]))  # to the power of FADING

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        for r in range(len(sold)):
            item, markup, pace = self._item(r), self.markup[r], 1 / (self.age[r] + 1)
            self.age[r] += 1
            self.sales[r] += sold[r]
            self.markups.count(r, markup, sold[r], self._weight(r))
            fading = 1 + FADING / 2 * pace
            chance, slope, weight = self.curve.learn(r, item, markup, sold[r], fading)
            self.step[r] = weight * slope * (sold[r] - chance)
            self.shrink[r], self.growth[r] = weight * slope * slope, 1 + INDEX_FADING * pace
            if self.purpose[r] == USUAL:
                self._watch(r, sold[r], chance)
            elif self.purpose[r] >= 0 and sold[r]:
                self._compare(r, item, self.purpose[r])
        weights, variances = self.weights, self.variances
        for i in range(1, len(features)):
            for r in range(len(sold)):
                gain = variances[i, r] * features[i, r]
                weights[i, r] += gain * self.step[r]
                left = variances[i, r] - gain * gain * self.shrink[r]
                variances[i, r] = min(left * self.growth[r], self.prior)

    @formula
    def _watch(self, r: int, sold: bool, chance: float) -> None:
        """The two CUSUM tests, as likelihood ratios."""
        self.high[r] = max(self.high[r], 1.0) * (1 + 3 * sold) / (1 + 3 * chance)
        self.low[r] = max(self.low[r], 1.0) * (4 - 3 * sold) / (4 - 3 * chance)
        if max(self.high[r], self.low[r]) > math.exp(ALARM):
            self.restart(r)

    @kernel
    def _compare(self, r: int, item: Item, k: int) -> None:
        """Move the curve to a markup that surely earns more."""
        markups, weight = self.markups, self._weight(r)
        least = exp(min(markup_of(k), -item.shift)) * markups.surely_sells(r, k, weight)
        if least > self._revenue(item):
            doubt = min(weight / markups.sales[r, k], 0.5)
            self.curve.move(r, markup_of(k), 0.25, log(markups.rate(r, k)), 0.125, doubt)
            self.high[r] = self.low[r] = 0.0
