"""Replicator dynamics in discrete time (Taylor and Jonker, 1978)."""

import numpy as np

from abm.core.arrays import Array
from abm.core.compiled import kernel
from abm.core.elementary import log
from abm.core.errors import InputError
from abm.core.fields import Positive
from abm.learners.hedge import draw_exponential
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import LabelMatrix
from abm.models.peer_prediction.raters.base import InformedRule, require_range


class Replicator(InformedRule, kind="replicator"):
    """Weight each pure strategy's probability by its fitness, 1 + `rate` × its payment.

    Probabilities are kept as logarithms, so one that has become tiny can still recover.
    """

    rate: Positive = 0.5

    def check(self, game: Game) -> None:
        require_range(game, self.kind)
        if 1 + self.rate * game.low < 1e-9:
            cause = f"a payment of {game.low:g} would make a strategy's fitness 0 or less"
            raise InputError(f"{cause}; use a rate below {-1 / game.low:g}", "rate")

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().start(game, seat, page, totals)
        self.logs = np.zeros((game.labels, game.labels, len(self.keys)))

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        draw_exponential(self.logs, 1.0, self.keys, round, strategy)

    @kernel
    def learn(self) -> None:
        signal, points, logs = self.page.signal, self.page.points, self.logs
        growth, rate = np.empty(len(signal)), self.rate * self.game.unit
        for report in range(len(points)):
            for r in range(len(signal)):
                growth[r] = log(1 + rate * points[report, r])
            for seen in range(len(logs)):
                for r in range(len(signal)):
                    logs[seen, report, r] += growth[r] * (signal[r] == seen)
