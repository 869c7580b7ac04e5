"""Planners that only decide when outcomes are published.

Each recommends what a consumer with its priors would choose from the published record. A consumer
with other priors reads the record herself.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.distributions import Discrete
from abm.core.fields import Count
from abm.core.streams import Streams
from abm.learners.problem import Problem
from abm.models.bandit.incentives.base import IncentivePolicy
from abm.models.bandit.incentives.theory.partition import Duel
from abm.models.bandit.incentives.theory.reach import priors_of, ranking


@dataclass(frozen=True)
class Record:
    """Each arm's published pulls and reward totals, as (arm, replication)."""

    pulls: Ints
    totals: Floats


class Disclosure(IncentivePolicy):
    """Publish everything, after every so many rounds."""

    publishes = "outcomes"
    declared_for_any = ("interval",)

    def is_proved(self) -> bool:
        return True

    def interval(self) -> int:
        """The rounds from one publication to the next."""
        raise NotImplementedError

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.every = self.interval()
        live = self.pulls, self.totals
        self.public = Record(*live) if self.every == 1 else Record(live[0].copy(), live[1].copy())

    def recommend(self, round: int) -> Ints:
        if (round - 1) % self.every == 0:
            self.public.pulls[:], self.public.totals[:] = self.pulls, self.totals
            self.estimate()
        return self.exploit(round)

    def facts(self) -> dict[str, Any]:
        """On two deterministic arms without ties, this is a threshold policy with one threshold."""
        problem, priors = self.held, priors_of(self.held)
        if problem.law != "deterministic" or problem.arms != 2:
            return {}
        first, second = ranking(problem)
        prior = priors[first]
        atoms = prior.values if isinstance(prior, Discrete) else []
        if np.isclose([prior.expectation(), *atoms], priors[second].expectation()).any():
            return {}
        duel = Duel(problem, first, self.interval())
        return self.theory(duel.partition(np.array([duel.willing()])).regret)


class NoInformation(Disclosure, kind="no_information"):
    """Publish nothing, so that everyone takes the arm with the highest prior mean."""

    def interval(self) -> int:
        return self.held.rounds


class FullTransparency(Disclosure, kind="full_transparency"):
    """Publish every outcome at once, so that everyone takes the highest posterior mean."""

    def interval(self) -> int:
        return 1


class PeriodicDisclosure(Disclosure, kind="periodic_disclosure"):
    """Publish all outcomes after every `period` rounds, as a review site does."""

    period: Count

    def interval(self) -> int:
        return min(self.period, self.held.rounds)
