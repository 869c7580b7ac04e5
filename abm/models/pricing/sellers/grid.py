"""Pricing as a bandit problem, from Kleinberg and Leighton, "The value of knowing a demand curve"
(2003)."""

import math
from dataclasses import field
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from abm import learners
from abm.core.arrays import Bools, FloatMatrix, Floats, Ints
from abm.core.compiled import kernel
from abm.core.errors import InputError, placed
from abm.core.fields import Count, Positive
from abm.core.streams import Streams
from abm.learners.problem import Problem as Bandit
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import SellerRule

LOWEST = 0.01  # a geometric grid starts at no less than this share of the highest price


class Grid(SellerRule, kind="grid"):
    """Ignore the features, and let any bandit `learner` choose a price. Its reward is the revenue.

    `prices` lists them in the market's units. Otherwise `count` of them, by default
    2 (T / ln T)^⅓, cover the market's range with `spacing` that is "even" or "geometric".
    """

    learner: learners.Policy = field(default_factory=learners.KlUcb)
    prices: Annotated[list[Positive], Field(min_length=2)] | None = None
    count: Annotated[Count, Field(ge=2, le=10_000)] | None = None
    spacing: Literal["even", "geometric"] = "geometric"

    def _prices(self, problem: Problem) -> Floats:
        if self.prices:
            return np.array([price / problem.unit for price in self.prices])
        count = self.count or math.ceil(
            2 * math.cbrt(problem.rounds / math.log(problem.rounds + 1))
        )
        if self.spacing == "geometric":
            return np.geomspace(max(problem.low, LOWEST), 1, count)
        return np.linspace(max(problem.low, 1 / count), 1, count)

    def _bandit(self, problem: Problem) -> Bandit:
        prices = self._prices(problem)
        return Bandit(len(prices), problem.rounds, "bounded", 0, prices.max())

    def check(self, problem: Problem) -> None:
        problem.require_revenue(self.kind)
        if self.objective == "estimate":
            raise InputError(f'{self.kind} makes no estimates; use "revenue"', "objective")
        if self.prices and self.count:
            raise InputError("cannot be given with prices; remove one of them", "count")
        for price in self.prices or ():
            if not problem.low <= price / problem.unit <= 1:
                span = f"{problem.low * problem.unit:,.10g} to {problem.unit:,.10g}"
                cause = f"{price:,.10g} is outside the market's range of prices, {span}"
                raise InputError(f"{cause}; remove it, or widen a table's price_range", "prices")
        with placed("learner"):
            learners.require_fit(self.learner, self._bandit(problem))

    def prepare(self, problem: Problem, streams: Streams) -> None:
        self.learner.prepare(self._bandit(problem), streams)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.learner.start(self._bandit(problem), streams.role("learner"))
        self.grid, self.arm = self._prices(problem), np.zeros(len(streams), np.int32)

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        return self._post(self.learner.recommend(round))

    @kernel
    def _post(self, arm: Ints) -> Floats:
        for r in range(len(arm)):
            self.arm[r], self.offer[r] = arm[r], self.grid[arm[r]]
        return self.offer

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        self.learner.observe(self.arm, np.multiply(self.offer, sold, self.offer))
