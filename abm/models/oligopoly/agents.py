"""The oligopoly's Mesa agents."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.core.compiled import Variable, formula, kernel
from abm.core.model import BatchAgent
from abm.core.streams import uniform, uniforms
from abm.models.oligopoly.sellers import Seat, SellerRule, Stall

if TYPE_CHECKING:
    from abm.models.oligopoly.model import OligopolyModel


class Market(BatchAgent):
    """Turns the `posted` prices into each seller's `profit`. Arrays are (seller, replication).

    Row m of `states` is the state of a seller with a memory of m rounds. `prices`, `profits` and
    `surplus` sum the prices and their expected payoffs over the last `tallied` rounds.
    """

    tallied = Variable()

    def __init__(self, model: "OligopolyModel") -> None:
        super().__init__(model, "market")
        setup, game, size = model.setup, model.setup.game, len(self.streams)
        self.count, self.noise, self.keys = (
            game.count,
            setup.demand.noise,
            self.streams.grid(game.sellers),
        )
        self.rows = tuple(range(game.sellers))  # a tuple's length is compiled in, so loops unroll
        self.payoffs = game.prices, game.profits, game.surplus
        self.posted = np.zeros((game.sellers, size), np.int32)
        self.profit, self.prices, self.profits = np.zeros((3, game.sellers, size))
        self.surplus, self.first_tallied = np.zeros(size), setup.rounds - setup.window + 1
        keys = self.streams.role("start").keys()
        last, before = ((uniforms(keys, back) * game.profiles).astype(np.int64) for back in (1, 2))
        self.remembers_two = any(rule.memory == 2 for rule in setup.rules)
        both = (before * game.profiles + last) * self.remembers_two
        self.states = np.array([0 * last, last, both], np.int32)

    @kernel
    def step(self) -> None:
        who, posted, states = self.model.playing(), self.posted, self.states
        profits, count = self.payoffs[1], np.uint32(self.count)
        for i in range(len(who)):
            r, profile = np.uint32(who[i]), np.uint64(0)
            for seller in range(len(self.rows)):
                price = np.uint32(posted[seller, r])
                if price >= count:
                    raise IndexError("a seller must post the number of one of its prices")
                profile = profile * count + price
            if self.remembers_two:
                states[2, r] = states[1, r] * profits.shape[1] + np.int64(profile)
            states[1, r] = profile
            for seller in range(len(self.rows)):
                self.profit[seller, r] = profits[seller, profile]
        if self.noise:
            self._add_noise()
        if self.model.round >= self.first_tallied:
            self._tally()

    @kernel
    def _add_noise(self) -> None:
        for seller in range(len(self.profit)):
            for r in self.model.playing():
                luck = uniform(self.keys[seller, r], self.model.round)
                self.profit[seller, r] *= 1 + self.noise * (2 * luck - 1)

    @kernel
    def _tally(self) -> None:
        self.tallied += 1
        prices, profits, surplus = self.payoffs
        for r, profile in enumerate(self.states[1]):
            self.surplus[r] += surplus[profile]
            for seller in range(len(prices)):
                self.prices[seller, r] += prices[seller, profile]
                self.profits[seller, r] += profits[seller, profile]


class Seller(BatchAgent):
    """Posts a price by its `rule`, and learns what it earned.

    Its moves are inlined, since a round of so few replications would be mostly calls.
    """

    def __init__(self, model: "OligopolyModel", rule: SellerRule, seat: Seat) -> None:
        super().__init__(model, f"seller {seat.seller}")
        self.rule, self.number, market = rule, seat.seller, model.market
        own = market.posted[seat.seller], market.profit[seat.seller]
        rule.stall = Stall(model, market.states[rule.memory], *own)
        rule.start(seat, self.streams)

    @formula
    def step(self) -> None:
        self.rule.post(self.model.round)

    @formula
    def learn(self) -> None:
        """See the round's prices, and its own profit."""
        self.rule.observe(self.model.round)

    def measure(self) -> Mapping[str, Any]:
        prices, profits, _ = self.model.outcome()
        own = {"price": prices[self.number], "profit": profits[self.number]}
        return {**own, **self.rule.measure()}
