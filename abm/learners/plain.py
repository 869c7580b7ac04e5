"""Planners written in plain Python, for one replication."""

import inspect
from typing import Any

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.plain import Lifted
from abm.core.streams import Streams
from abm.learners.base import Policy
from abm.learners.declarations import still_declares
from abm.learners.feedback import Feedback
from abm.learners.problem import Feature, Problem

_EXTRAS: dict[str, Feature] = {
    "available": "availability",
    "context": "contexts",
    "offsets": "tastes",
}


class PlainPolicy(Lifted, Policy, adapter=True):
    """Wraps a class with ``recommend(round)`` and ``observe(arm, reward)``.

    Its ``__init__`` may ask for `arms` (how many), `rounds` and the whole `problem`. Its
    ``recommend`` may ask for `available` (the arms on offer) and `context`, and must where the
    arms have those. A late reward is observed when it arrives. Where some rounds bring no
    customer, `round` counts its own customers. It may ask for the consumer's `offsets` too.

    If its choice depends on the counts alone, it may say so with ``choice_probabilities(pulls,
    totals, round)``, which takes a list of each and returns one. Rational consumers are then exact.
    """

    methods = ("recommend", "observe")
    offered = ("arms", "rounds", "problem")

    @classmethod
    def traits(cls, user: type) -> dict[str, Any]:
        extras = [_EXTRAS[name] for name in _extras(user)]
        traits: dict[str, Any] = {"handles": ("delay", *(extras or ["idle rounds"]))}
        if still_declares(user, "choice_probabilities"):
            traits["choice_probabilities"] = _each_record
        return traits

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.extras = _extras(self.user)
        self.populate(streams, arms=problem.arms, rounds=problem.rounds, problem=problem)

    def recommend(self, round: int) -> Ints:
        if self.problem.idle:
            who = self.who[: self.attended]
            turns = zip(who.tolist(), self.times[who].tolist(), strict=True)
            moves = [self.copies[r].recommend(served + 1) for r, served in turns]
            if moves:
                self.choice[who] = self.indices(moves, self.problem.arms, round, "recommend")
            return self.choice
        if self.extras:
            available, moves = tuple(self.on_offer.tolist()), []
            tastes = self.problem.tastes
            for r, (each, context) in enumerate(
                zip(self.copies, self.context.T.copy(), strict=True)
            ):
                offsets = tastes.offsets[self.taste[r]] if tastes else (0.0,) * self.problem.arms
                known = {"available": available, "context": context, "offsets": offsets}
                moves.append(each.recommend(round, **{name: known[name] for name in self.extras}))
            if not all(legal := [move in available for move in moves]):
                raise self.illegal(moves, legal, round, "recommend", f"one of {available}")
        else:
            moves = [each.recommend(round) for each in self.copies]
        return self.indices(moves, self.problem.arms, round, "recommend")

    def observe(self, arm: Ints, reward: Floats) -> None:
        pulled, paid = arm.tolist(), reward.tolist()
        for r, each in enumerate(self.copies):
            each.observe(pulled[r], paid[r])

    def receive(self, feedback: Feedback) -> None:
        for who, pulled, paid in zip(*(column.tolist() for column in feedback[:3]), strict=True):
            self.copies[who].observe(pulled, paid)


def _each_record(self: PlainPolicy, pulls: Floats, totals: Floats, round: int) -> Floats:
    records = zip(pulls.T.astype(int).tolist(), totals.T.tolist(), strict=True)
    return np.array(
        [self.copies[0].choice_probabilities(*each, round) for each in records], float
    ).T


def _extras(user: Any) -> list[str]:
    return [name for name in _EXTRAS if name in inspect.signature(user.recommend).parameters]
