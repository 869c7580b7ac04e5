"""Sellers for one dimension, which keep an interval that holds θ."""

from typing import ClassVar

import numpy as np

from abm.core.arrays import Bools, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.streams import Streams
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import SellerRule


class IntervalRule(SellerRule):
    """Test a point of the interval, and keep the side that the answer names.

    For revenue, once the interval is no longer than 1 / rounds, post its lower end for ever. For
    estimates, stop at a length of 10⁻¹², before rounding decides which items sell.
    """

    climbing: ClassVar[bool] = False

    def check(self, problem: Problem) -> None:
        if problem.dimension != 1:
            cause = f"{self.kind} needs 1 dimension, and this market has {problem.dimension}"
            raise InputError(f"{cause}; use ellipsoid or robust", "kind")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.lower, self.upper, self.step, self.point = np.outer(
            [problem.low, 1, 0.5, 0], np.ones(len(streams))
        )
        self.narrow = 1 / problem.rounds

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        for r in range(len(self.offer)):
            lower, upper, step = self.lower[r], self.upper[r], self.step[r]
            settled = upper - lower <= self.narrow
            step *= step if (upper - lower <= step) & (not settled) else 1.0
            point = lower + step if self.climbing & (not settled) else (lower + upper) / 2
            self.step[r], self.point[r] = step, lower if settled & self.earning else point
        for r in range(len(self.offer)):
            self.offer[r] = self.point[r] * features[0, r]
        return self.offer

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        for r in range(len(sold)):
            lower, upper, point = self.lower[r], self.upper[r], self.point[r]
            searching = upper - lower > (self.narrow if self.earning else 1e-12)
            above = sold[r] == (features[0, r] > 0)
            self.lower[r] = point if searching & above else lower
            self.upper[r] = point if searching & (not above) else upper


class BinarySearch(IntervalRule, kind="binary_search"):
    """Post the middle of the interval. One dimension only."""


class KleinbergLeighton(IntervalRule, kind="kleinberg_leighton"):
    """Climb in equal steps until a refusal, and then square the step. One dimension only.

    From Kleinberg and Leighton, "The value of knowing a demand curve" (2003).
    """

    climbing = True

    def check(self, problem: Problem) -> None:
        super().check(problem)
        problem.require_revenue(self.kind)
