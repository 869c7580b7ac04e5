"""Raters written in plain Python, for one replication."""

import numpy as np

from abm.core.arrays import Array
from abm.core.plain import Lifted
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import UNSEEN, LabelMatrix
from abm.models.peer_prediction.raters.base import RaterRule


class PlainRater(Lifted, RaterRule, adapter=True):
    """Wraps a class with ``choose(round)`` and ``observe(signal, payoffs)``.

    `choose` returns a list with the report for each signal. `payoffs` has what each report would
    have paid. The class's ``__init__`` may ask for `labels` (how many), `rounds` and the `game`.

    Where looking has a cost, a method ``look(round)`` may say whether she does. If not, her
    strategy must be one fixed report, and her `signal` is None. Without it she always looks.
    """

    methods = ("choose", "observe")
    offered = ("labels", "rounds", "game")
    reserved = ("kind", "count")

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().start(game, seat, page, totals)
        self.populate(seat.streams, labels=game.labels, rounds=game.rounds, game=game)

    def choose(self, round: int, strategy: LabelMatrix) -> None:
        looks = self.page.looks
        if self.game.effort_cost and hasattr(self.user, "look"):
            answers = [each.look(round) for each in self.copies]
            if not all(legal := [isinstance(x, bool | np.bool_) for x in answers]):
                raise self.illegal(answers, legal, round, "look", "True or False")
            looks[:] = answers
        given, labels = [each.choose(round) for each in self.copies], len(strategy)
        moves = [move.tolist() if isinstance(move, np.ndarray) else move for move in given]
        legal = [isinstance(move, list | tuple | range) and len(move) == labels for move in moves]
        if not all(legal):
            rule = f"a list with a report for each of the {labels} signals"
            raise self.illegal(moves, legal, round, "choose", rule)
        for signal, reports in enumerate(zip(*moves, strict=True)):
            strategy[signal] = self.indices(reports, labels, round, f"choose, for signal {signal},")
        if not (sound := (looks == 1) | (strategy == strategy[0]).all(axis=0)).all():
            rule = "one report for all signals, in a round in which she does not look"
            raise self.illegal(moves, sound.tolist(), round, "choose", rule)

    def learn(self) -> None:
        payoffs = (self.page.points.T * self.game.unit).tolist()
        for each, seen, paid in zip(self.copies, self.page.signal.tolist(), payoffs, strict=True):
            each.observe(None if seen == UNSEEN else seen, paid)
