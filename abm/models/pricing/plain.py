"""Sellers and buyers written in plain Python, for one replication."""

import numpy as np

from abm.core.arrays import Bools, FloatMatrix, Floats
from abm.core.plain import Lifted
from abm.core.streams import Streams
from abm.models.pricing.buyers import BuyerRule, Offer
from abm.models.pricing.markets import Market
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers import SellerRule


class PlainSeller(Lifted, SellerRule, adapter=True):
    """Wraps a class with ``price(round, features)`` and ``observe(features, price, sold)``.

    Its ``__init__`` may ask for `dimension`, `rounds`, `objective` and the whole `problem`.
    """

    methods = ("price", "observe")
    offered = ("dimension", "rounds", "problem", "objective")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.populate(streams, dimension=problem.dimension, rounds=problem.rounds, problem=problem)

    def price(self, round: int, features: FloatMatrix) -> Floats:
        items = zip(self.copies, features.T.copy(), strict=True)
        self.offer = self.numbers([each.price(round, item) for each, item in items], round, "price")
        return self.offer

    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        rows = zip(self.copies, features.T.copy(), self.offer.tolist(), sold.tolist(), strict=True)
        for each, item, price, sale in rows:
            each.observe(item, price, sale)


class PlainBuyer(Lifted, BuyerRule, adapter=True):
    """Wraps a class with ``buys(round, features, value, price)``.

    Its ``__init__`` may ask for `dimension`, `rounds` and the whole `problem`.
    """

    methods = ("buys",)
    offered = ("dimension", "rounds", "problem")

    def start(self, problem: Problem, market: Market, streams: Streams) -> None:
        self.populate(streams, dimension=problem.dimension, rounds=problem.rounds, problem=problem)

    def answer(self, round: int, offer: Offer) -> None:
        features, value, price, sold = offer
        rows = zip(self.copies, features.T.copy(), value.tolist(), price.tolist(), strict=True)
        moves = [each.buys(round, *seen) for each, *seen in rows]
        if not all(legal := [isinstance(move, bool | np.bool_) for move in moves]):
            raise self.illegal(moves, legal, round, "buys", "True or False")
        sold[:] = moves
