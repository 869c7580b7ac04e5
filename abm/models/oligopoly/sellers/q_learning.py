"""Q-learning sellers, as in Calvano, Calzolari, Denicolò and Pastorello, "Artificial intelligence,
algorithmic pricing, and collusion" (2020)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Ints
from abm.core.compiled import Variable, formula, kernel
from abm.core.fields import Natural, NonNegative, Probability
from abm.core.streams import Streams
from abm.learners.q_learning import QTable
from abm.models.oligopoly.game import Game
from abm.models.oligopoly.sellers.base import Seat, Strategist

_NEVER = 1e-100  # a chance; arithmetic on subnormal numbers would be slow


class QLearning(Strategist, kind="q_learning"):
    """Q-learning, whose state is every seller's prices in the last `memory` rounds.

    After each round, Q(state, price) moves a share `rate` of the way to the profit plus `discount`
    times the next state's highest Q. In round t the seller posts a random price with probability
    exp(−decay × (t − 1)), and otherwise its greedy price. Q starts at the price's mean profit
    against uniformly random rivals, over 1 − discount.
    """

    rate: Annotated[Probability, Field(gt=0)] = 0.15
    decay: NonNegative = 4e-6
    memory: Annotated[Natural, Field(le=2)] = 1

    epsilon = Variable(float)

    def table_size(self, game: Game) -> int:
        return int(game.profiles**self.memory * game.count)

    def start(self, seat: Seat, streams: Streams) -> None:
        super().start(seat, streams)
        game = seat.game
        worth = game.profits_by_price(seat.seller).mean(axis=1) / (1 - self.discount)
        initial = np.broadcast_to(worth, (game.profiles**self.memory, game.count))
        self.table = QTable(len(streams), initial, self.rate)
        self.changed, self.epsilon, self.shrink = self.table.changed, 1.0, math.exp(-self.decay)

    def strategy(self, r: int) -> Ints:
        return self.table.strategy(r)

    @kernel
    def post(self, round: int) -> None:
        stall, who = self.stall, self.stall.playing()
        if round == 1:
            self.table.enter(who, stall.state)
        self.table.choose(who, self.epsilon, self.keys, round, stall.posted)
        self.epsilon = max(self.epsilon * self.shrink, _NEVER)

    @formula
    def target(self, r: np.uint32, ahead: float) -> float:
        """What the posted price turned out to be worth."""
        return float(self.stall.profit[r] + self.discount * ahead)

    @kernel
    def observe(self, round: int) -> None:
        stall = self.stall
        self.table.learn(round, stall.playing(), stall.posted, stall.state, self.target)
