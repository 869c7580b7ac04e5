"""The three grounds on which a rational consumer chooses."""

from typing import Any, Literal

import numpy as np

from abm.core.arrays import Array, Ints, zeros
from abm.core.choice import pick_highest
from abm.core.compiled import kernel
from abm.core.streams import Streams, uniform
from abm.facts import incentives
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.models.bandit.consumers import ConsumerRule
from abm.models.bandit.incentives.beliefs.messages import Listener
from abm.models.bandit.incentives.theory.priors import negligible

_NONE = np.zeros(0, np.int32)


class Grounds:
    """What consumers with the `believed` priors go by, if a `share` of them weigh the arms.

    This base is for a proof that obeying is best, under which none need to. `facts` are for the
    report.
    """

    basis: Literal["proof", "record", "exact", "sampled"] = "proof"
    sides = 1

    def __init__(self, believed: Problem, share: float = 0) -> None:
        self.problem, self.share = believed, float(share)
        self.facts: incentives.Beliefs = {"basis": self.basis, "rounds": 0, "first": _NONE}

    def start(self, consumer: ConsumerRule, streams: Streams, public: Any) -> None:
        """Begin, for a started consumer, with what the planner publishes."""
        self.keys, self.arm = streams.keys(), zeros((len(streams),), np.int32)

    @kernel
    def choose(self, round: int, recommended: Ints) -> Ints:
        """The arm that each replication's consumer pulls, rational or not."""
        return recommended

    @kernel
    def let_some_obey(self, round: int, recommended: Ints) -> Ints:
        """The rational choices in `arm`, with the other consumers' in their place."""
        for r in range(len(self.arm) if self.share < 1 else 0):
            own, told = self.arm[r], recommended[r]
            self.arm[r] = own if uniform(self.keys[r], round) < self.share else told
        return self.arm

    def responses(self, round: int) -> tuple[Ints, float] | None:
        """As `ConsumerRule.responses`."""
        return None if self.share else (_NONE, 0.0)

    def always_obeys(self) -> bool:
        """Whether every recommendation is known to be followed."""
        return not self.share


class FromOutcomes(Grounds):
    """She takes what is worth most, given the published outcomes, her taste and any payment.

    A tie goes to the recommended arm.
    """

    basis = "record"

    def start(self, consumer: ConsumerRule, streams: Streams, public: Any) -> None:
        super().start(consumer, streams, public)
        self.public, self.taste, self.offsets = public, consumer.taste, consumer.offsets
        self.posteriors = Beliefs(self.problem.priors, self.problem)
        self.ties, self.tie = streams.role("ties").keys(), negligible(self.problem)
        self.worth, self.varied = zeros((self.problem.arms, len(streams))), bool(consumer.tastes)

    @kernel
    def choose(self, round: int, recommended: Ints) -> Ints:
        self.posteriors.means(self.public.pulls, self.public.totals, self.worth)
        worth, arm, last = self.worth, self.arm, np.uint32(len(self.worth) - 1)
        for a in range(len(worth) if self.varied else 0):
            for r in range(len(arm)):
                worth[a, r] += self.offsets[np.uint32(self.taste[r]), a]
        pick_highest(worth, self.ties, round, arm)
        for r in range(len(arm)):
            told, best = recommended[r], arm[r]
            offered = worth[min(np.uint32(told), last), r] + self.public.payment[r]
            arm[r] = told if offered >= worth[np.uint32(best), r] - self.tie else best
        return self.let_some_obey(round, recommended)


class FromMessages(Grounds):
    """She takes ``table[round - 1, side, message]``, which was worked out before the run.

    Where there are two sides, even replications take the trusting one and odd ones the doubting.
    """

    basis = "sampled"

    def __init__(self, believed: Problem, share: float, table: Array, overhears: bool) -> None:
        super().__init__(believed, share)
        self.table, self.sides, self.overhears = table, table.shape[1], overhears

    def start(self, consumer: ConsumerRule, streams: Streams, public: Any) -> None:
        super().start(consumer, streams, public)
        self.listener = Listener(consumer, self.problem, public if self.overhears else None)
        self.side = (np.array(streams.replications) % self.sides).astype(np.uint32)

    @kernel
    def choose(self, round: int, recommended: Ints) -> Ints:
        messages = self.listener.hear(recommended)
        table, side, arm = self.table[round - 1], self.side, self.arm
        for r in range(len(arm)):
            arm[r] = table[side[r], np.uint32(messages[r])]
        return self.let_some_obey(round, recommended)

    def responses(self, round: int) -> tuple[Ints, float] | None:
        table = self.table[round - 1]
        return None if (table != table[0]).any() else (table[0], self.share)

    def always_obeys(self) -> bool:
        return not self.share or not (self.facts["rounds"] or self.sides > 1)
