"""A buyer who learns to understate her value, knowing nothing of the seller's rule."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Annotated

import numpy as np
from pydantic import Field

from abm import learners
from abm.core.arrays import Array
from abm.core.compiled import kernel
from abm.core.errors import placed
from abm.core.fields import Count, Probability
from abm.core.setup import Metric
from abm.core.streams import Streams
from abm.learners.problem import Problem as Bandit
from abm.models.pricing.buyers.base import Offer, Strategic
from abm.models.pricing.markets import Market
from abm.models.pricing.problem import Problem


class Shading(Strategic, kind="shading"):
    """Buy if p ≤ (1 − shade) v, and let any bandit `learner` choose among the `shades`.

    Within one round the truth is always best, so she keeps each choice for an `epoch`, by default
    of T^⅔ rounds, in which the seller can react. Her reward is her surplus as a share of the value,
    in the second half of the epoch. These are the mini-batches of Arora, Dekel and Tewari (2012).
    """

    learner: learners.Policy = field(default_factory=learners.Greedy)
    shades: Annotated[list[Probability], Field(min_length=2)] = field(
        default_factory=lambda: [0.0, 0.1, 0.25, 0.5, 0.75]
    )
    epoch: Count | None = None

    def _epoch(self, problem: Problem) -> int:
        return self.epoch or math.ceil(problem.rounds ** (2 / 3))

    def _bandit(self, problem: Problem) -> Bandit:
        epochs = math.ceil(problem.rounds / self._epoch(problem))
        return Bandit(len(self.shades), epochs, "bounded", 0, 1)

    def check(self, problem: Problem) -> None:
        super().check(problem)
        with placed("learner"):
            learners.require_fit(self.learner, self._bandit(problem))

    def prepare(self, problem: Problem, streams: Streams) -> None:
        self.learner.prepare(self._bandit(problem), streams)

    def start(self, problem: Problem, market: Market, streams: Streams) -> None:
        super().start(problem, market, streams)
        self.learner.start(self._bandit(problem), streams.role("learner"))
        self.length, self.levels = self._epoch(problem), np.array(self.shades)
        self.arm = np.zeros(len(streams), np.int32)
        self.surplus, self.worth = np.zeros((2, len(streams)))

    @kernel
    def answer(self, round: int, offer: Offer) -> None:
        epoch, place = divmod(round - 1, self.length)
        if place == 0:
            self.arm[:] = self.learner.recommend(epoch + 1)
            self.surplus[:], self.worth[:] = 0.0, 1e-300
        self._shade(offer, place >= self.length // 2)
        if place == self.length - 1:
            self.learner.observe(self.arm, self.surplus / self.worth)

    @kernel
    def _shade(self, offer: Offer, counting: bool) -> None:
        _, value, price, sold = offer
        for r in range(len(sold)):
            sold[r] = price[r] <= (1 - self.levels[self.arm[r]]) * value[r]
            self.surplus[r] += counting * sold[r] * (value[r] - price[r])
            self.worth[r] += counting * value[r]

    def metrics(self) -> Sequence[Metric]:
        return [Metric("shade", "Share by which the buyer understates", "share")]

    def sections(self) -> Sequence[str]:
        return ["curve:shade"]

    def measure(self) -> Mapping[str, Array]:
        return {"shade": self.levels[self.arm]}
