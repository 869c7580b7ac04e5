"""The irrational buyers of Krishnamurthy, Lykouris, Podimata and Schapire, "Contextual search in
the presence of irrational agents" (2021). Their wrong answers need not serve them."""

import math
from typing import Literal, get_args

import numpy as np

from abm.core.compiled import kernel
from abm.core.fields import Natural, NonNegative
from abm.core.streams import Streams, normal, uniform
from abm.models.pricing.buyers.base import BuyerRule, Offer
from abm.models.pricing.markets import Market
from abm.models.pricing.problem import Problem
from abm.models.pricing.vectors import dot

Strategy = Literal["first", "random", "adaptive", "decoy"]
FIRST, RANDOM, ADAPTIVE, DECOY = range(4)


class Corrupted(BuyerRule, kind="corrupted"):
    """Give the wrong answer in at most `budget` rounds.

    `first` lies from the start, and `random` in rounds drawn without replacement. `adaptive` lies
    when the price misses the value by more than the market's tolerance. `decoy` answers as if
    items were worth about half as much, and spends budget only where that changes the answer.
    """

    budget: Natural
    strategy: Strategy = "first"

    def start(self, problem: Problem, market: Market, streams: Streams) -> None:
        super().start(problem, market, streams)
        self.way = get_args(Strategy).index(self.strategy)
        self.left = np.full(len(streams), min(self.budget, problem.rounds))
        self.decoy, self.pretended = market.decoy(streams.role("decoy")), np.zeros(len(streams))

    @kernel
    def answer(self, round: int, offer: Offer) -> None:
        (features, value, price, sold), left, way = offer, self.left, self.way
        if not left.any():
            return
        if way == DECOY:
            dot(self.decoy.theta, features, self.pretended)
        for r in range(len(sold)):
            lie = left[r] > 0
            if way == RANDOM:
                lie &= uniform(self.keys[r], round) * (self.problem.rounds - round + 1) < left[r]
            elif way == ADAPTIVE:
                lie &= abs(value[r] - price[r]) > self.problem.tolerance
            elif way == DECOY:
                lie &= (price[r] <= self.pretended[r] + self.decoy.share * value[r]) != sold[r]
            left[r] -= lie
            sold[r] ^= lie


class Noisy(BuyerRule, kind="noisy"):
    """Buy if p ≤ v + ε, for independent errors ε whose `sd` is in the market's own units."""

    sd: NonNegative
    errors: Literal["normal", "uniform"] = "normal"

    may_lie = False

    def noise(self) -> float:
        return self.sd

    def start(self, problem: Problem, market: Market, streams: Streams) -> None:
        super().start(problem, market, streams)
        self.scale, self.flat = self.sd / problem.unit, self.errors == "uniform"

    @kernel
    def answer(self, round: int, offer: Offer) -> None:
        (_, value, price, sold), keys = offer, self.keys
        for r in range(len(keys)):
            even = math.sqrt(12) * (uniform(keys[r], round) - 0.5)
            error = even if self.flat else normal(keys[r], round)
            sold[r] = price[r] <= value[r] + self.scale * error
