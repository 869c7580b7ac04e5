"""The oligopoly as a Mesa model."""

from collections.abc import Mapping
from typing import cast

import mesa
import numpy as np

from abm.core.arrays import Array, FloatMatrix, Floats
from abm.core.compiled import Variable, kernel
from abm.core.ending import EndingModel
from abm.core.model import measure_each
from abm.core.streams import Streams
from abm.models.oligopoly.agents import Market, Seller
from abm.models.oligopoly.collusion import NO_CUTS, Play
from abm.models.oligopoly.sellers import Strategist
from abm.models.oligopoly.setup import Oligopoly

_FINDINGS = ("cycle_length", "equilibrium", "best_responses", "punished", "returned", "cut_pays")


class OligopolyModel(EndingModel[Oligopoly]):
    """In each round all the sellers post a price at once, and then see what they earned."""

    review = Variable()  # no replication can converge before this round

    def __init__(self, setup: Oligopoly, streams: Streams) -> None:
        super().__init__(setup, streams)
        setup, size = self.setup, len(streams)
        self.market = Market(self)
        self.sellers = mesa.agent.AgentSet(
            [Seller(self, *seated) for seated in zip(setup.rules, setup.seats, strict=True)],
            random=self.random,
        )
        self.changed = tuple(rule.changed for rule in setup.rules if isinstance(rule, Strategist))
        self.changed = self.changed if setup.can_converge else (self.ended,)
        self.review = setup.patience if setup.can_converge else setup.rounds + 1
        self.settled, self._tested = np.zeros(size, np.int32), np.zeros(size, bool)
        self._prices, self._profits = np.full((2, setup.game.sellers, size), np.nan)
        self._surplus, *findings = np.full((1 + len(_FINDINGS), size), np.nan)
        self._findings = dict(zip(_FINDINGS, findings, strict=True))
        self._responses = np.full((*NO_CUTS.response.shape, size), np.nan, np.float32)

    @kernel
    def play(self) -> None:
        for seller in self.sellers:
            seller.step()
        self.market.step()
        for seller in self.sellers:
            seller.learn()
        if self.round == self.review:
            self._end_the_converged()

    @kernel
    def _end_the_converged(self) -> None:
        self.review = self.round + self.setup.patience
        for r in self.playing():
            due = 0
            for changed in self.changed:
                due = max(due, changed[r] + self.setup.patience)
            self.settled[r] = due == self.round
            self.review = self.review if self.settled[r] else min(self.review, due)
        self.end(self.settled)

    def limit_play(self, r: int) -> Play:
        """A replication's greedy strategies, played on from its present state."""
        rules = cast(list[Strategist], self.setup.rules)
        state = int(self.market.states[1 + self.market.remembers_two, r])
        strategies, discounts = (
            [each.strategy(r) for each in rules],
            [each.discount for each in rules],
        )
        return Play(self.setup.game, strategies, discounts, state)

    def _test_the_converged(self) -> None:
        game = self.setup.game
        for r in np.flatnonzero((self.ended > 0) & ~self._tested).tolist():
            play, self._tested[r] = self.limit_play(r), True
            self._prices[:, r] = game.prices[:, play.profiles].mean(axis=1)
            self._profits[:, r] = game.profits[:, play.profiles].mean(axis=1)
            self._surplus[r] = game.surplus[play.profiles].mean()
            *shares, self._responses[..., r] = play.cuts()
            found = len(play.cycle), *play.deviations(), *shares
            for column, value in zip(self._findings.values(), found, strict=True):
                column[r] = value

    def outcome(self) -> tuple[FloatMatrix, FloatMatrix, Floats]:
        """The sellers' prices and profits and the customers' surplus, over the limit cycle or the
        tallied rounds. Until then the prices are the latest round's, and the rest is NaN."""
        market = self.market
        if count := market.tallied:
            return market.prices / count, market.profits / count, market.surplus / count
        self._test_the_converged()
        latest = self.setup.game.prices[:, market.states[1]]
        return np.where(self._tested, self._prices, latest), self._profits, self._surplus

    def measure(self) -> Mapping[str, Array | float]:
        prices, profits, surplus = self.outcome()
        return {
            "profit_gain": self.setup.game.gain(profits.cumsum(axis=0)[-1]),
            "price": prices.cumsum(axis=0)[-1] / len(prices),  # a sum's order may follow the batch
            "converged": self._tested if self.setup.can_converge else np.nan,
            "converged_round": np.where(self._tested, self.ended, np.nan),
            "surplus": surplus,
            **self._findings,
            **measure_each(self.sellers),
        }

    def conclusion(self) -> Mapping[str, Array]:
        self._test_the_converged()
        return {"impulse_response": self._responses} if self.setup.can_converge else {}
