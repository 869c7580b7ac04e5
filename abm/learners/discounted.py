"""Discounted Thompson sampling, from Raj and Kalyani, "Taming non-stationary bandits: a Bayesian
approach" (2017)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import FloatMatrix, Floats, Ints
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Probability
from abm.core.streams import Streams
from abm.learners.base import CONTEXT_FREE
from abm.learners.problem import Problem
from abm.learners.thompson import Thompson


@kernel
def _fade(pulls: FloatMatrix, totals: FloatMatrix, squares: FloatMatrix, factors: Floats) -> None:
    """Discount the evidence, down to a weight that is as good as none but is quick to work with."""
    for a in range(len(squares)):
        for r in range(pulls.shape[1]):
            squares[a, r] *= factors[r] if pulls[a, r] > 1e-30 else 1.0
    for a in range(len(pulls)):
        for r in range(pulls.shape[1]):
            factor = factors[r]
            kept = factor if pulls[a, r] > 1e-30 else 1.0
            pulls[a, r] *= kept
            totals[a, r] *= kept


@kernel
def _spread(factor: float, who: Ints, factors: Floats) -> None:
    """A replication without a customer forgets nothing."""
    for r in range(len(factors)):
        factors[r] = 1.0
    for r in who:
        factors[np.uint32(r)] = factor


class DiscountedThompson(Thompson, kind="discounted_thompson"):
    """As `thompson`, but in every round all evidence loses weight by the factor `discount`.

    The priors keep their weight. The default is 1 − 1 / (4 √T), which Garivier and Moulines (2011)
    give for one change in T rounds.
    """

    discount: Annotated[Probability, Field(gt=0)] | None = None

    handles = CONTEXT_FREE

    def check(self, problem: Problem) -> None:
        if problem.law == "deterministic":
            cause = "one noiseless reward fixes an arm's posterior, so discounting has no effect"
            raise InputError(f"{cause}; use sliding_window_ucb on deterministic arms", "kind")
        super().check(problem)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.factor = self.discount or 1 - 0.25 / math.sqrt(problem.rounds)
        self.factors = np.ones(len(streams))

    @kernel
    def recommend(self, round: int) -> Ints:
        self.sample(round)
        _spread(self.factor, self.who[: self.attended], self.factors)
        _fade(self.pulls, self.totals, self.squares, self.factors)
        return self.choice
