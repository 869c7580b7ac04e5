"""The Mesa agents. They hold state and pass messages; the rules are in their parts."""

from typing import Any

import numpy as np

from abm.core.arrays import zeros
from abm.core.compiled import formula, kernel
from abm.core.model import BatchAgent, BatchModel
from abm.models.peer_prediction.accounts import Accounts
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import UNSEEN, Labels
from abm.models.peer_prediction.mechanisms import Mechanism
from abm.models.peer_prediction.raters import RaterRule


class Nature(BatchAgent):
    """Deals the private `signals`, as (rater, replication), and any `truth` behind them."""

    def __init__(self, model: BatchModel[Any], game: Game) -> None:
        super().__init__(model, "nature")
        self.distribution, self.keys = game.signals, self.streams.keys()
        self.signals = zeros((game.raters, len(self.keys)), np.int16)
        self.truth = zeros((len(self.keys),), np.int16)

    @formula
    def step(self) -> None:
        self.distribution.deal(self.keys, self.model.round, self.signals, self.truth)


class Requester(BatchAgent):
    """Collects the reports, and works out the mechanism's `points`. She never sees a signal."""

    def __init__(self, model: BatchModel[Any], mechanism: Mechanism, truth: Labels) -> None:
        super().__init__(model, "requester")
        self.mechanism = mechanism
        self.reports = zeros((mechanism.raters, len(self.streams)), np.int16)
        mechanism.start(self.streams, truth)

    @formula
    def step(self) -> None:
        self.mechanism.offer(self.model.round, self.reports)


class Rater(BatchAgent):
    """Chooses a strategy and whether to look, and learns from her own page of the accounts."""

    def __init__(
        self, model: BatchModel[Any], rule: RaterRule, game: Game, accounts: Accounts, index: int
    ) -> None:
        super().__init__(model, f"rater {index}")
        self.rule, self.unit, self.dealt = rule, game.unit, accounts.signals[index]
        self.strategy, self.totals = accounts.chosen[index], accounts.totals[index]
        self.may_not_look = bool(game.effort_cost) and rule.learns
        self.is_told_payment = rule.reads_payment
        shown = self.dealt if rule.looks(game) and not self.may_not_look else self.dealt + UNSEEN
        report, points = accounts.reports[index], accounts.points[index]
        payment = np.zeros(len(report))
        self.page = Page(self.strategy, accounts.looks[index], shown, report, payment, points)
        seat = Seat(index, self.streams, model.streams.role("collusion"))
        rule.start(game, seat, self.page, self.totals)

    @formula
    def step(self) -> None:
        self.rule.choose(self.model.round, self.strategy)
        self.rule.effort.decide(self.model.round)

    @kernel
    def learn(self) -> None:
        """Tell her rule as much of this round as it may know."""
        if self.may_not_look or self.is_told_payment:
            self._fill_page()
        self.rule.effort.learn()
        self.rule.learn()

    @kernel
    def _fill_page(self) -> None:
        _, looks, signal, report, payment, points = self.page
        for r in range(len(looks) if self.may_not_look else 0):
            signal[r] = self.dealt[r] if looks[r] else UNSEEN
        for r in range(len(looks) if self.is_told_payment else 0):
            payment[r] = points[np.uint16(report[r]), r] * self.unit
