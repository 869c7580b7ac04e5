"""The default seller's rule for values that are known to be linear in the features."""

import math

import numpy as np

from abm.core.arrays import Bools, FloatMatrix, Floats
from abm.core.compiled import Variable, formula, kernel
from abm.core.elementary import exp
from abm.core.streams import Streams
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.elliptical import EllipticalRule, look
from abm.models.pricing.sellers.robust.drift import ALARM, ANSWER, LOOSE, absorb
from abm.models.pricing.vectors import dot

SLOWEST = 0.3  # when estimating, spreads stop shrinking at this × d / t of the price level
FINEST = 2.0  # for revenue, at this × d / rounds of it
AVERAGING = 1.0  # or at this × d / √t of the discount, if that is more
ALARMING = 1.5  # above this alarm, every price is a test
PROBES = 15.0  # tests a round, as a multiple of headroom / √t
BALANCE = 1.5  # the revenue given up in discounts, for each unit lost to refusals
DEEPEST = 0.25  # discount; under logistic demand the best is never above 0.22 of the median


class Search(EllipticalRule):
    """Contextual search with a Gaussian belief about θ; see `drift` for its update.

    A test posts the belief's mean m. For revenue, other rounds post m (1 − discount), and the
    discount adapts to the refusals. Tests go on at rate (15 `vigilance` h + √(d discount)) / √t,
    where the headroom h is how far the belief falls short of the highest possible values.
    """

    vigilance: float

    finest = Variable(float)
    averaging = Variable(float)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        d = problem.dimension
        self.begin(streams, problem.guess, d**-0.5, 3 + d)  # as wide as the unit ball
        self.level, self.discount, self.testing, self.credit, self.peak = np.outer(
            [0.5, 0.03, 1, 0, 0], np.ones(len(streams))
        )
        self.finest, self.averaging = FINEST * d / max(problem.rounds, 100 * d), 0.0

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        look(self.state, features)
        if not self.earning:
            self.finest = SLOWEST * self.d / round
            return self.mean
        self.averaging = min(AVERAGING * self.d / math.sqrt(round), 0.3)
        mean, spread, offer, alarm = self.mean, self.spread, self.offer, self.own[ALARM]
        pace, finest = 1 / math.sqrt(round), self.finest
        dot(self.centre, self.centre, offer)
        for r in range(len(mean)):
            headroom = max(1 - max(math.sqrt(offer[r]), self.peak[r]), 0.0)
            doubt = PROBES * self.vigilance * headroom + math.sqrt(self.d * self.discount[r])
            offer[r] = min(self.credit[r] + pace * doubt, 2.0)
        for r in range(len(mean)):
            level, discount, credit = self.level[r], self.discount[r], offer[r]
            unsure = spread[r] > level * max(finest, 0.8 * discount)
            testing = 1.0 if unsure | (alarm[r] > ALARMING) | (credit >= 1) else 0.0
            margin = discount * min(max(mean[r], 0.0), 1.0) + 2 * min(spread[r], level * finest)
            self.credit[r], self.testing[r] = max(credit - testing, 0.0), testing
            offer[r] = mean[r] - (1 - testing) * margin
        return offer

    @formula
    def _balance(self, sold: Bools) -> None:
        """Raise the discount after a refusal and lower it after a sale, until they balance."""
        mean, offer = self.mean, self.offer
        for r in range(len(mean)):
            safe, old = (self.testing[r] == 0) & (offer[r] > self.problem.low), self.discount[r]
            affordable = min((mean[r] - offer[r]) / (BALANCE * min(mean[r], 1.0)), 0.5)
            surprise = (0.0 if sold[r] else 1.0) - affordable
            new = min(max(old * exp(0.7 * surprise / (1 + 20 * old)), 1e-12), DEEPEST)
            self.discount[r] = new if safe else old
            self.peak[r] = max(0.999 * self.peak[r], offer[r] if safe & sold[r] else 0.0)

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        """Learn from the answers to tests, but from none that no value in the range explains.

        A spread stops shrinking at the finest, or at `averaging` times the discount, which measures
        the noise. A belief that shrank any faster would freeze before it had averaged that out.
        """
        if self.earning:
            self._balance(sold)
        mean, answers, loose, heard = self.mean, self.own[ANSWER], self.own[LOOSE], 0
        low, finest, averaging = self.problem.low, self.finest, self.averaging
        for r in range(len(mean)):
            level = self.level[r]
            possible = (sold[r] & (mean[r] <= 1)) | ((not sold[r]) & (mean[r] > low))
            answer = self.testing[r] * (1.0 if sold[r] else -1.0) if possible else 0.0
            heard += answer != 0
            floor = level * max(finest, averaging * self.discount[r])
            answers[r], loose[r] = answer, self.spread[r] - floor
            self.level[r] = level + 0.02 * (max(abs(min(max(mean[r], low), 1.0)), 1e-9) - level)
        self.update(answers, heard)

    @kernel
    def learn(self, state: FloatMatrix) -> None:
        absorb(state, self.d)
