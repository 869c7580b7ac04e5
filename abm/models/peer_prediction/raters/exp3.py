"""Raters who see only their own payments, and learn by the Exp3 of `abm.learners`."""

from typing import Annotated

import numpy as np
from pydantic import Field

from abm import learners
from abm.core.arrays import Array, Floats
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Probability
from abm.core.streams import Streams
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import UNSEEN, LabelMatrix, Labels
from abm.models.peer_prediction.raters.base import ListingRule, require_range
from abm.models.peer_prediction.strategies import pure_strategies


class Learner:
    """An Exp3 that learns from the rounds whose signals lie from `least` to `most`."""

    def __init__(
        self, gamma: float | None, problem: Problem, streams: Streams, least: int, most: int
    ) -> None:
        self.policy, self.least, self.most = learners.Exp3(gamma=gamma), least, most
        self.policy.start(problem, streams)
        self.who, self.arms, self.ages = np.zeros((3, len(streams)), np.int32)
        self.rewards = np.zeros(len(streams))

    @kernel
    def choose(self, round: int, menu: LabelMatrix, strategy: LabelMatrix) -> None:
        """Fill in this learner's rows of the strategy. An arm is a column of the `menu`."""
        arms, rows = self.policy.recommend(round), strategy[max(self.least, 0) :]
        for row in range(len(menu)):
            for r in range(len(arms)):
                rows[row, r] = menu[row, np.uint32(arms[r])]

    @kernel
    def learn(self, signals: Labels, payment: Floats, looks: Labels, cost: float) -> None:
        """Credit the arms that were chosen, net of the cost of looking."""
        who, arms, rewards, choice = self.who, self.arms, self.rewards, self.policy.choice
        least, most, count = self.least, self.most, 0
        for r in range(len(signals)):
            at = np.uint32(count)
            who[at], arms[at], rewards[at] = r, choice[r], payment[r] - cost * looks[r]
            count += (least <= signals[r]) & (signals[r] <= most)
        self.policy.attend(who[:count])
        self.policy.pulled(choice)
        self.policy.receive(Feedback(who[:count], arms[:count], rewards[:count], self.ages[:count]))


class Exp3(ListingRule, kind="exp3"):
    """See only her own payment, and mix exponential weights with a share `gamma` of exploration.

    Payments are scaled to [0, 1]. By default `gamma` is min(1, √(K ln K / ((e − 1) T))), for K
    pure strategies and T rounds. With `per_signal`, each signal has an Exp3 over the reports.
    Where looking has a cost, she looks only for a strategy that needs it, and learns net of it.
    """

    gamma: Annotated[Probability, Field(ge=1e-12)] | None = None

    reads_payment = True

    def check(self, game: Game) -> None:
        super().check(game)
        require_range(game, self.kind)
        if self.per_signal and game.effort_cost:
            cause = "cannot learn for each signal in the rounds in which she does not look"
            raise InputError(f"exp3 {cause}; remove this, or the effort_cost", "per_signal")

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().start(game, seat, page, totals)
        listed = pure_strategies(1 if self.per_signal else game.labels).T.copy()
        self.menu = np.arange(game.labels, dtype=np.int16)[None] if self.per_signal else listed
        width, arms = self.menu.shape
        rounds = max(1, round(game.rounds * width / game.labels))
        self.cost = game.effort_cost
        problem = Problem(arms, rounds, "bounded", game.low - self.cost, game.high, idle=True)
        seen = [(x, x) for x in range(game.labels)] if self.per_signal else [(UNSEEN, game.labels)]
        self.learners = [
            Learner(self.gamma, problem, seat.streams.role(f"from {least}"), least, most)
            for least, most in seen
        ]

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        for learner in self.learners:
            learner.choose(round, self.menu, strategy)
        if self.cost:
            looks = self.page.looks
            looks[:] = 0
            for signal in range(1, len(strategy)):
                for r in range(len(looks)):
                    looks[r] |= strategy[signal, r] != strategy[0, r]

    @kernel
    def learn(self) -> None:
        for learner in self.learners:
            learner.learn(self.page.signal, self.page.payment, self.page.looks, self.cost)
