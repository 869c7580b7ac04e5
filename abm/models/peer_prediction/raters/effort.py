"""Whether a rater looks at her signal, where that has a cost."""

import math

import numpy as np

from abm.core.arrays import Array
from abm.core.choice import pick_highest
from abm.core.compiled import kernel
from abm.core.elementary import log
from abm.models.peer_prediction.game import Game, Page, Seat


class Effort:
    """A rater who always looks, or never does."""

    def __init__(self, page: Page, looks: bool = True) -> None:
        self.page = page
        page.looks[:] = looks

    @kernel
    def decide(self, round: int) -> None:
        """Set her page's `looks` and, where she does not, make her strategy one fixed report."""

    @kernel
    def learn(self) -> None:
        """Learn from the round that is on her page."""


class InformedEffort(Effort):
    """The effort of a rater who is told what every report would have paid.

    One who does not look cannot tell what looking would have earned, so her rule's `totals` cover
    only the rounds in which she looked. Otherwise she makes the fixed report that has paid best.
    She picks that anew only in rounds 1, 4, 9 and so on: under correlated agreement the leader is
    always the peer's last report, which is the one that is penalised.
    """

    def __init__(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().__init__(page)
        self.keys, self.cost = seat.streams.role("effort").keys(), game.effort_cost / game.unit
        self.totals, self.fixed = np.zeros_like(totals), np.zeros_like(totals[0])
        self.guess: Array = np.zeros(len(self.keys), np.int16)
        self.count, self.gains, self.squares = np.zeros((3, len(self.keys)))
        spread = (game.high - game.low) / 2 / game.unit
        self.squares += spread**2 if math.isfinite(spread) else 1.0  # a prior for the variance

    @kernel
    def decide(self, round: int) -> None:
        """Look while an upper confidence bound on the mean gain from looking covers the cost.

        After n looks in t rounds the bound is √(2 (3 + ln(t / n))) standard errors above the mean.
        The 3 gives raters the time to find a common strategy, before which looking gains nothing.
        """
        looks, strategy, guess = self.page.looks, self.page.strategy, self.guess
        if int(math.sqrt(round)) ** 2 == round:
            pick_highest(self.fixed, self.keys, round, guess)
        for r in range(len(looks)):
            inverse = 1 / max(self.count[r], 1.0)
            mean = self.gains[r] * inverse
            variance = (self.squares[r] * inverse - mean * mean) * inverse
            short = max(self.cost - mean, 0.0)
            hopeful = short * short <= 2 * variance * (3 + log(round * inverse))
            looks[r] = hopeful | (self.count[r] == 0)
        for signal in range(len(strategy)):
            for r in range(len(looks)):
                strategy[signal, r] = strategy[signal, r] if looks[r] else guess[r]

    @kernel
    def learn(self) -> None:
        _, looks, signal, report, _, points = self.page
        for r in range(len(looks)):
            gain = float(points[np.uint16(report[r]), r] - points[np.uint16(self.guess[r]), r])
            self.count[r] += looks[r]
            self.gains[r] += gain
            self.squares[r] += gain * gain
        for option in range(len(points)):
            for r in range(len(looks)):
                self.fixed[option, r] += points[option, r]
            for seen in range(len(points)):
                for r in range(len(looks)):
                    self.totals[seen, option, r] += points[option, r] if signal[r] == seen else 0
