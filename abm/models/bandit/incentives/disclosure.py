"""Planners that only decide when outcomes are published.

Each recommends what a consumer with its priors would choose from the published record. A consumer
with other priors reads the record herself.
"""

from typing import Any, ClassVar

import numpy as np

from abm.core.arrays import Floats, Ints, copy_into, zeros
from abm.core.compiled import kernel
from abm.core.distributions import Discrete
from abm.core.fields import Count
from abm.core.streams import Streams
from abm.learners.highest import share_ties
from abm.learners.problem import Problem
from abm.learners.tallies import tally
from abm.models.bandit.incentives.base import IncentivePolicy, Outcomes
from abm.models.bandit.incentives.theory.partition import Duel
from abm.models.bandit.incentives.theory.priors import priors_of, ranking


class FullTransparency(IncentivePolicy, kind="full_transparency"):
    """Publish every outcome at once, so that everyone takes the highest posterior mean."""

    shows_warm_start: ClassVar[bool] = True

    handles = ("delay", "tastes")
    publishes = "outcomes"
    declared_for_any = ("interval", "shows_warm_start")

    def is_proved(self) -> bool:
        return True

    def interval(self) -> int:
        """The rounds from one publication to the next."""
        return 1

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.every, unpaid = self.interval(), zeros((len(streams),))
        self.lags = self.every > 1 or not self.shows_warm_start
        shown = (each.copy() if self.lags else each for each in (self.pulls, self.totals))
        self.public = Outcomes(next(shown), next(shown), unpaid)

    @kernel
    def recommend(self, round: int) -> Ints:
        if (round - 1) % self.every == 0 and (round > 1 or self.shows_warm_start):
            if self.lags:
                copy_into(self.public.pulls.ravel(), self.pulls.ravel())
                copy_into(self.public.totals.ravel(), self.totals.ravel())
            self.beliefs.means(self.pulls, self.totals, self.estimates)
        return self.pick_best(self.estimates, round)

    def choice_probabilities(self, pulls: Floats, totals: Floats, round: int) -> Floats | None:
        return None if self.lags else share_ties(self.posterior_means(pulls, totals))

    def facts(self) -> dict[str, Any]:
        """On two deterministic arms without ties, this is a threshold policy with one threshold."""
        problem, priors = self.held, priors_of(self.held)
        if problem.law != "deterministic" or problem.arms != 2 or problem.lag or problem.warm_start:
            return {}
        first, second = ranking(problem)
        prior = priors[first]
        atoms = prior.values if isinstance(prior, Discrete) else []
        if np.isclose([prior.expectation(), *atoms], priors[second].expectation()).any():
            return {}
        duel = Duel(problem, first, self.interval())
        return self.theory(duel.partition(np.array([duel.willing()])))


class NoInformation(FullTransparency, kind="no_information"):
    """Publish nothing, so that everyone takes the arm with the highest prior mean."""

    shows_warm_start = False

    def interval(self) -> int:
        return self.held.rounds


class PeriodicDisclosure(FullTransparency, kind="periodic_disclosure"):
    """Publish all outcomes after every `period` rounds, as a review site does."""

    period: Count

    def interval(self) -> int:
        return min(self.period, self.held.rounds)


class SelectiveDisclosure(IncentivePolicy, kind="selective_disclosure"):
    """The first consumers form `groups` groups of `size` in a row, and each sees only the outcomes
    of her own group. After the last group, everything is published.

    The groups explore independently, so one unlucky start no longer decides for all. This is the
    two-level policy of Immorlica, Mao, Slivkins and Wu, "Incentivizing exploration with selective
    data disclosure" (2020), with Bayesian consumers in place of their frequentist ones.
    """

    groups: Count
    size: Count

    handles = ("tastes",)
    publishes = "a group's outcomes"

    def is_proved(self) -> bool:
        return True

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.public = Outcomes(self.pulls.copy(), self.totals.copy(), zeros((len(streams),)))
        self.opening = np.zeros((2, self.pulls.size))  # the warm start, which every group sees
        self.merged = min(self.groups * self.size, problem.rounds)
        self.length = min(self.size, problem.rounds)

    @kernel
    def recommend(self, round: int) -> Ints:
        pulls, totals, opening = self.pulls.ravel(), self.totals.ravel(), self.opening
        if round == 1:
            copy_into(opening[0], pulls)
            copy_into(opening[1], totals)
        if round - 1 <= self.merged and (round - 1) % self.length == 0:
            merging = round > self.merged
            copy_into(self.public.pulls.ravel(), pulls if merging else opening[0])
            copy_into(self.public.totals.ravel(), totals if merging else opening[1])
        self.beliefs.means(self.public.pulls, self.public.totals, self.estimates)
        return self.pick_best(self.estimates, round)

    @kernel
    def observe(self, arm: Ints, reward: Floats) -> None:
        tally(self.pulls, self.totals, self.who, arm, reward)
        tally(self.public.pulls, self.public.totals, self.who, arm, reward)
