"""Online gradient descent on the absolute loss, from Krishnamurthy, Lykouris, Podimata and
Schapire, "Contextual search in the presence of irrational agents" (2021)."""

import math
from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array, Bools, FloatMatrix, Floats
from abm.core.compiled import Variable, kernel
from abm.core.fields import Positive
from abm.core.streams import Streams
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import SellerRule
from abm.models.pricing.vectors import confine, dot


class GradientDescent(SellerRule, kind="gradient_descent"):
    """Start at 0, and move the item's price by min(1/2, rate / √t) the way that the answer points.

    The estimate stays in the unit ball. It is posted under either objective, so about half of
    the items go unsold.
    """

    rate: Positive = math.sqrt(2)

    step = Variable(float)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.estimate = np.zeros((problem.dimension, len(streams)))
        self.work, self.step = np.zeros(len(streams)), 0.0

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        self.step = min(0.5, self.rate / math.sqrt(round))
        dot(features, self.estimate, self.offer)
        return self.offer

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        estimate, move, step = self.estimate, self.work, self.step
        dot(features, features, move)
        for r in range(len(move)):
            move[r] = (step if sold[r] else -step) / move[r]
        for i in range(len(estimate)):
            for r in range(len(move)):
                estimate[i, r] += move[r] * features[i, r]
        confine(estimate, 1.0, move)

    def trace(self, count: int) -> Mapping[str, Array]:
        return {"estimate": self.estimate}
