"""All the raters' accounts, in points. They lie side by side, so one call serves every rater."""

import numpy as np

from abm.core.arrays import Array, Floats, zeros
from abm.core.compiled import kernel
from abm.models.peer_prediction.game import Game
from abm.models.peer_prediction.labels import LabelMatrix


class Accounts:
    """Every array has the rater first and the replication last.

    `strategies` has each rater's present report for each signal, and `chosen` her next. `totals`
    is as in `InformedRule`, but covers every round, so that regret can be measured. `looked`
    counts the rounds in which she looked, if that has a cost.
    """

    def __init__(
        self, game: Game, signals: LabelMatrix, reports: LabelMatrix, points: Array
    ) -> None:
        self.unit, self.signals, self.reports, self.points = game.unit, signals, reports, points
        self.cost = game.effort_cost
        raters, labels, size = points.shape
        self.strategies, self.chosen = zeros((2, raters, labels, size), np.int16)
        small = points.dtype == np.int16 and game.rounds * raters < 2**30
        self.totals = zeros((raters, labels, labels, size), np.int32 if small else float)
        self.earned = zeros((raters, size), self.totals.dtype)
        self.last_switch, self.honest, self.looked = zeros((3, raters, size), np.int32)
        self.looks = zeros((raters, size), np.int16)

    @kernel
    def report(self, round: int) -> None:
        """Apply each rater's chosen strategy to her signal."""
        raters, labels, size = self.chosen.shape
        when = np.int32(round if round > 1 else 0)
        for rater in range(raters):
            signal, report = self.signals[rater], self.reports[rater]
            last_switch, honest = self.last_switch[rater], self.honest[rater]
            for seen in range(labels):
                now, before = self.chosen[rater, seen], self.strategies[rater, seen]
                for r in range(size):
                    new, kept, switch = now[r], report[r], last_switch[r]
                    last_switch[r] = when if new != before[r] else switch
                    report[r] = new if signal[r] == np.int16(seen) else kept
                    before[r] = new
            for r in range(size):
                honest[r] += np.int32(report[r] == signal[r])

    @kernel
    def book(self) -> None:
        """Enter what each report earned, and what every other would have."""
        raters, labels, size = self.points.shape
        for rater in range(raters):
            signal, report, earned = self.signals[rater], self.reports[rater], self.earned[rater]
            for option in range(labels):
                points = self.points[rater, option]
                for r in range(size):
                    point = points[r]
                    earned[r] += point if report[r] == np.int16(option) else 0
                for seen in range(labels):
                    totals = self.totals[rater, seen, option]
                    for r in range(size):
                        point = points[r]
                        totals[r] += point if signal[r] == np.int16(seen) else 0
            for r in range(size if self.cost else 0):
                self.looked[rater, r] += self.looks[rater, r]

    def truthful_totals(self, count: int) -> Floats:
        """What the truthful strategy would have paid so far, in the first replications."""
        own = (self.totals[:, label, label, :count] for label in range(self.totals.shape[1]))
        return np.asarray(sum(own) * self.unit)

    def regrets(self, rounds: int) -> Floats:
        """The best pure strategy's total less what the rater has earned, both net of effort."""
        best = sum(self.totals.max(axis=2).swapaxes(0, 1))
        if not self.cost:
            return np.asarray((best - self.earned) * self.unit)
        fixed = np.max(sum(self.totals.swapaxes(0, 1)), axis=1) * self.unit
        net = self.earned * self.unit - self.cost * self.looked
        return np.asarray(np.maximum(best * self.unit - self.cost * rounds, fixed) - net)
