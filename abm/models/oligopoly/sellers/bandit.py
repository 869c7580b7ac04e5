"""Sellers who treat their prices as a bandit's arms."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from abm.core.arrays import copy_into
from abm.core.compiled import kernel
from abm.core.errors import placed
from abm.core.setup import Metric, own_metrics
from abm.core.streams import Streams
from abm.learners import Policy, require_fit
from abm.learners.problem import Problem
from abm.models.oligopoly.sellers.base import Seat, SellerRule


class BanditSeller(SellerRule, kind="bandit"):
    """Let any bandit `planner` choose the price. It sees its own profits, and no rival's price.

    Arm 0 is the lowest price. The planner is told the range in which its profits can lie.
    """

    planner: Policy

    def problem(self, seat: Seat) -> Problem:
        """The bandit that the planner takes itself to be playing."""
        game, seller = seat.game, seat.seller
        prices = np.tile(game.grids[:, [0, -1], None], game.count)  # rivals at either end
        prices[seller] = game.grids[seller]
        profits = game.demand.profits(prices.reshape(game.sellers, -1))[0][seller]
        ends = np.outer(profits, [1 - game.demand.noise, 1 + game.demand.noise])
        return Problem(game.count, seat.rounds, "bounded", ends.min(), ends.max())

    def check(self, seat: Seat) -> None:
        with placed("planner"):
            require_fit(self.planner, self.problem(seat))

    def prepare(self, seat: Seat, streams: Streams) -> None:
        self.planner.prepare(self.problem(seat), streams)

    def start(self, seat: Seat, streams: Streams) -> None:
        self.planner.start(self.problem(seat), streams)

    def metrics(self) -> Sequence[Metric]:
        return own_metrics(self.planner)

    def measure(self) -> Mapping[str, Any]:
        return self.planner.measure()

    @kernel
    def post(self, round: int) -> None:
        copy_into(self.stall.posted, self.planner.recommend(round))

    @kernel
    def observe(self, round: int) -> None:
        self.planner.observe(self.stall.posted, self.stall.profit)
