"""Playing the strategy that has paid best, always or nearly always."""

import numpy as np

from abm.core.arrays import Array
from abm.core.choice import pick_highest
from abm.core.compiled import kernel
from abm.core.fields import NonNegative, Probability
from abm.core.streams import uniform
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import LabelMatrix
from abm.models.peer_prediction.raters.base import InformedRule


class FollowTheLeader(InformedRule, kind="follow_the_leader"):
    """Play the pure strategy with the highest total payment, ties broken uniformly."""

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        self.follow(round, strategy)

    @kernel
    def follow(self, round: int, strategy: LabelMatrix) -> None:
        """Choose the leader."""
        for signal in range(len(strategy)):
            position = round * len(strategy) + signal
            pick_highest(self.totals[signal], self.keys, position, strategy[signal])


class EpsilonGreedy(FollowTheLeader, kind="epsilon_greedy"):
    """Follow the leader, but with probability `epsilon` / round^`decay` play any pure strategy."""

    epsilon: Probability = 0.1
    decay: NonNegative = 0.0

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().start(game, seat, page, totals)
        self.coins = seat.streams.role("exploration").keys()

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        self.follow(round, strategy)
        chance, coins = self.epsilon * float(round) ** -self.decay, self.coins
        labels, first = len(strategy), round * (len(strategy) + 1)
        for row in range(labels):
            for r in range(len(coins)):
                other = np.int16(uniform(coins[r], first + 1 + row) * labels)
                kept = strategy[row, r]
                strategy[row, r] = other if uniform(coins[r], first) < chance else kept
