"""Paying consumers to explore, as in Frazier, Kempe, Kleinberg and Kleinberg, "Incentivizing
exploration" (2014). Their planner follows a Gittins index; here any planner may propose."""

import math
from collections.abc import Mapping, Sequence

from abm.core.arrays import Floats, Ints, zeros
from abm.core.compiled import kernel
from abm.core.fields import NonNegative
from abm.core.setup import Metric
from abm.core.streams import Streams
from abm.learners.problem import Problem
from abm.models.bandit.incentives.base import Outcomes, Wrapper


class Paying(Wrapper, kind="paying"):
    """Publish every outcome, and offer the least payment that makes `inner`'s proposal a consumer's
    best choice: the highest posterior mean less the proposed arm's.

    Where what is left of a replication's `budget` does not cover that, recommend the best-looking
    arm for nothing. Only a consumer who follows is paid. `inner` learns from every outcome.

    >>> import abm
    >>> priors = [{"kind": "beta", "a": 3, "b": 1}, {"kind": "beta", "a": 1, "b": 1}]
    >>> planner = {"kind": "paying", "inner": {"kind": "fixed", "arm": 1}}
    >>> study = {"model": "bandit", "rounds": 1, "arms": {"kind": "bernoulli", "priors": priors}}
    >>> float(abm.run({**study, "planner": planner}).cells[0].summary["paid"].mean)
    0.25
    """

    budget: NonNegative | None = None

    handles = ("delay", "tastes")
    publishes = "outcomes"

    def is_proved(self) -> bool:
        return True

    def barred(self) -> list[int]:
        return []

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.payment, self.paid = zeros((len(streams),)), zeros((len(streams),))
        self.public = Outcomes(self.pulls, self.totals, self.payment)
        self.limit = math.inf if self.budget is None else float(self.budget)

    @kernel
    def recommend(self, round: int) -> Ints:
        self.weigh(round)
        self.price()
        return self.choice

    @kernel
    def price(self) -> None:
        """Set the payments, and recommend the proposals that can be paid for."""
        choice, due = self.choice, self.payment
        for r in range(len(choice)):
            price, proposed, best = self.cost[r], self.proposal[r], choice[r]
            affordable = self.paid[r] + price <= self.limit * (1 + 1e-12)  # equal, if rounded
            choice[r], due[r] = proposed if affordable else best, price if affordable else 0.0

    @kernel
    def note(self, arm: Ints) -> None:
        for r in range(len(arm)):
            paid = self.paid[r] + self.payment[r] * (arm[r] == self.choice[r])
            self.paid[r] = min(paid, self.limit)

    def metrics(self) -> Sequence[Metric]:
        return [Metric("paid", "Cumulative payments", least=0)]

    def measure(self) -> Mapping[str, Floats]:
        return {"paid": self.paid}

    def notes(self) -> Sequence[str]:
        return []

    def sections(self) -> Sequence[str]:
        return ["incentives.payments", "curve:paid", "incentives.growth"]
