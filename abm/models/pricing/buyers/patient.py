"""The strategic buyer of Amin, Rostamizadeh and Syed, "Learning prices for repeated auctions with
strategic buyers" (2013). Theirs has any strategy, and ours the best of a family."""

import bisect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from abm.core.arrays import Array
from abm.core.compiled import Variable, kernel
from abm.core.fields import Count, Positive
from abm.core.setup import Metric
from abm.core.streams import Streams
from abm.facts.pricing import Plan
from abm.models.pricing.buyers.base import Offer, Strategic
from abm.models.pricing.markets import Market
from abm.models.pricing.problem import Problem

Share = Annotated[Positive, Field(le=1)]
NEGLIGIBLE = 1e-3  # in planning, rounds that weigh less than this are left out


class Patient(Strategic, kind="patient"):
    """Know the seller's rule, and maximise Σ `discount`^(t−1) (v − p) over her purchases.

    A plan answers as if each value were lower by one of the `shades`, for the first so many rounds,
    and then truthfully. The `lengths` are by default 1, 3, 9, … and the whole run. She tries every
    plan and the truth on the same `samples` simulated markets, and then follows the best.
    """

    discount: Share = 0.99
    shades: Annotated[list[Share], Field(min_length=1)] = field(
        default_factory=lambda: [0.05, 0.1, 0.25, 0.5, 0.75, 1.0]
    )
    lengths: Annotated[list[Count], Field(min_length=1)] | None = None
    samples: Annotated[Count, Field(le=10_000)] = 32

    total_weight = Variable(float)

    shade, length, since = 0.0, 0, 0  # her plan, and the round after which her surplus counts

    def following(self, shade: float, length: int, since: int = 0) -> Self:
        """The same buyer, with this plan."""
        buyer = type(self)(**self.given())
        buyer.shade, buyer.length, buyer.since = shade, length, since
        return buyer

    def choose(self, rounds: int, simulate: Callable[[Self, int], Self]) -> None:
        """Adopt the best plan. `simulate` returns a buyer as she is after so many rounds.

        Plans that outlast her look `ahead` are compared from the round where they part. That
        hardly changes her gain, but it decides what the seller loses.
        """
        ahead = math.ceil(math.log(NEGLIGIBLE, self.discount)) if self.discount < 1 else rounds
        lengths = sorted({min(n, rounds) for n in self.lengths or [3**n for n in range(20)]})

        def utility(shade: float, length: int, since: int = 0) -> float:
            buyer = simulate(self.following(shade, length, since), min(since + ahead, rounds))
            return math.fsum(buyer.utility)

        family = itertools.product(self.shades, lengths[: bisect.bisect_left(lengths, ahead) + 1])
        shade, length = max([(0.0, 0), *family], key=lambda plan: utility(*plan))
        for n in lengths:
            if n > length >= ahead and utility(shade, n, length) > utility(shade, length, length):
                length = n
        self.shade, self.length = shade, length

    def plan(self) -> Plan:
        """What she chose."""
        return {"discount": self.discount, "shade": self.shade, "length": self.length}

    def start(self, problem: Problem, market: Market, streams: Streams) -> None:
        super().start(problem, market, streams)
        self.utility, self.total_weight = np.zeros(len(streams)), 0.0

    @kernel
    def answer(self, round: int, offer: Offer) -> None:
        _, value, price, sold = offer
        weight = self.discount ** (round - 1.0 - self.since) if round > self.since else 0.0
        kept = 1 - self.shade if round <= self.length else 1.0
        for r in range(len(sold)):
            sold[r] = price[r] <= kept * value[r]
            self.utility[r] += weight * (value[r] - price[r]) * sold[r]
        self.total_weight += weight

    def metrics(self) -> Sequence[Metric]:
        return [
            Metric("gain", "Buyer's gain a round from misreporting"),
            Metric("seller_loss", "Revenue lost to misreporting"),
        ]

    def sections(self) -> Sequence[str]:
        return ["pricing.audit"]

    def gain_over(self, truthful: Self) -> Array:
        """Her discounted mean surplus a round, less that of a truthful buyer in her place."""
        return (self.utility - truthful.utility) * self.problem.unit / max(self.total_weight, 1)
