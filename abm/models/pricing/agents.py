"""The market's Mesa agents. They hold state and pass messages; the rules are in their parts."""

from typing import TYPE_CHECKING

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.compiled import kernel
from abm.core.model import BatchAgent
from abm.models.pricing.buyers import Offer

if TYPE_CHECKING:
    from abm.models.pricing.model import PricingModel

# The rows of the sums. The last two have the losses of the rounds with a lie.
REGRET, ABSOLUTE, REVENUE, VALUE, SURPLUS, BALL, LIES, LIED_REGRET, LIED_ABSOLUTE = range(9)


class Nature(BatchAgent):
    """Shows the items, knows their true values, and keeps the score."""

    def __init__(self, model: "PricingModel") -> None:
        super().__init__(model, "nature")
        size, self.market, self.problem = len(self.streams), model.setup.market, model.setup.problem
        self.market.start(self.problem, self.streams, model.setup.seller.shape)
        self.sums = np.zeros((9, size))
        features = np.zeros((self.problem.dimension, size))
        self.offer = Offer(features, np.zeros(size), np.zeros(size), np.zeros(size, bool))

    @kernel
    def step(self) -> None:
        """Show this round's item."""
        self.market.show(self.model.round, self.offer.features, self.offer.value)

    @kernel
    def post(self, wanted: Floats) -> None:
        """Offer the item at the nearest price within the market's range."""
        _, value, price, sold = self.offer
        for r in range(len(value)):
            price[r] = min(max(wanted[r], self.problem.low), 1.0)
            sold[r] = price[r] <= value[r]

    @kernel
    def settle(self) -> None:
        """Every loss is against the true value: a lie changes only who gains what."""
        (_, value, price, sold), sums, lied = self.offer, self.sums, False
        for r in range(len(value)):
            sums[REGRET, r] += value[r] - (price[r] if price[r] <= value[r] else 0.0)
            sums[ABSOLUTE, r] += abs(value[r] - price[r])
        for r in range(len(value)):
            sums[REVENUE, r] += price[r] * sold[r]
            sums[SURPLUS, r] += (value[r] - price[r]) * sold[r]
        for r in range(len(value)):
            sums[VALUE, r] += value[r]
            sums[BALL, r] += abs(value[r] - price[r]) > self.problem.tolerance
            lied |= sold[r] != (price[r] <= value[r])
        for r in range(len(value) if lied else 0):
            if sold[r] != (price[r] <= value[r]):
                sums[LIES, r] += 1
                sums[LIED_REGRET, r] += value[r] - (0.0 if sold[r] else price[r])
                sums[LIED_ABSOLUTE, r] += abs(value[r] - price[r])

    def measure(self) -> dict[str, Array]:
        """The sums so far, with money in the market's own units."""
        money = self.sums * self.problem.unit
        return {
            "regret": money[REGRET],
            "absolute_loss": money[ABSOLUTE],
            "ball_loss": self.sums[BALL],
            "revenue": money[REVENUE],
            "value": money[VALUE],
            "surplus": money[SURPLUS],
            "lost_revenue": money[VALUE] - money[REVENUE],
            "lies": self.sums[LIES],
            "honest_regret": money[REGRET] - money[LIED_REGRET],
            "honest_absolute_loss": money[ABSOLUTE] - money[LIED_ABSOLUTE],
        }


class Seller(BatchAgent):
    """Asks a price for each item, and learns whether it sold."""

    def __init__(self, model: "PricingModel") -> None:
        super().__init__(model, "seller")
        self.rule = model.setup.seller
        self.rule.start(model.setup.problem, self.streams)

    @kernel
    def step(self) -> None:
        """Post a price for the item on show."""
        nature = self.model.nature
        nature.post(self.rule.price(self.model.round, nature.offer.features))

    @kernel
    def observe(self) -> None:
        """Hear the buyer's answer."""
        offer = self.model.nature.offer
        self.rule.observe(offer.features, offer.sold)


class Buyer(BatchAgent):
    """She is offered the item, and takes it or leaves it."""

    def __init__(self, model: "PricingModel") -> None:
        super().__init__(model, "buyer")
        self.rule = model.setup.buyer
        self.rule.start(model.setup.problem, model.setup.market, self.streams)

    @kernel
    def step(self) -> None:
        """Answer the offer."""
        self.rule.answer(self.model.round, self.model.nature.offer)
