"""Consumers written in plain Python, for one replication."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.plain import Lifted
from abm.core.streams import Streams
from abm.learners.problem import Problem
from abm.models.bandit.consumers import ConsumerRule

_EXTRAS = ("offsets", "recent", "payment")


class PlainConsumer(Lifted, ConsumerRule, adapter=True):
    """Wraps a class with ``choose(round, recommended)``, and perhaps ``observe(arm, reward)``.

    One object plays all the consumers of a replication. Its ``__init__`` may ask for `arms` (how
    many), `rounds` and the whole `problem`. Its ``choose`` may ask for her taste's `offsets`, the
    `recent` pulls that she sees, oldest first, and the `payment` for obeying.
    """

    methods = ("choose",)
    offered = ("arms", "rounds", "problem")

    @classmethod
    def suits(cls, user: Any) -> bool:
        """A rater has a ``choose`` too, which takes the round alone."""
        return super().suits(user) and len(inspect.signature(user.choose).parameters) > 2

    def start(self, problem: Problem, streams: Streams, public: Any) -> None:
        super().start(problem, streams, public)
        wanted = inspect.signature(self.user.choose).parameters  # type: ignore[attr-defined]
        self.extras = [name for name in _EXTRAS if name in wanted]
        self.payments = getattr(public, "payment", np.zeros(len(streams)))
        self.populate(streams, arms=problem.arms, rounds=problem.rounds, problem=problem)

    def choose(self, round: int, recommended: Ints) -> Ints:
        places = self.arms ** np.arange(min(self.sees or 0, round - 1))[::-1]
        known: dict[str, Callable[[], Array]] = {
            "offsets": lambda: self.offsets[self.taste],
            "recent": lambda: self.recent[:, None] // places % self.arms,
            "payment": lambda: self.payments,
        }
        extras = {name: known[name]().tolist() for name in self.extras}
        moves = [
            each.choose(round, told, **{name: values[r] for name, values in extras.items()})
            for r, (each, told) in enumerate(zip(self.copies, recommended.tolist(), strict=True))
        ]
        return self.indices(moves, self.arms, round, "choose")

    def observe(self, arm: Ints, reward: Floats) -> None:
        if hasattr(self.user, "observe"):
            for each, pulled, paid in zip(self.copies, arm.tolist(), reward.tolist(), strict=True):
                each.observe(pulled, paid)
