"""The bookkeeping that most planners share: each arm's pulls and total reward."""

from collections.abc import Sequence

import numpy as np

from abm.core.arrays import FEW, Array, FloatMatrix, Floats, Ints, zeros
from abm.core.choice import argmax
from abm.core.compiled import formula, kernel
from abm.core.distributions import Distribution
from abm.core.streams import Streams
from abm.learners.base import CONTEXT_FREE, Policy
from abm.learners.feedback import Feedback
from abm.learners.masks import ArmMask, NoMask, TasteMask
from abm.learners.posteriors import Beliefs
from abm.learners.priors import Priors, check_priors, held_by
from abm.learners.problem import Problem


@kernel
def tally(
    pulls: Array, totals: FloatMatrix, who: Ints, arm: Ints, reward: Floats, weight: int = 1
) -> None:
    """Count a pull and its reward in each of the replications `who`, or with −1 take them back."""
    in_order = len(pulls) <= FEW and len(who) == pulls.shape[1]
    for i in range(len(who) if in_order else 0):
        in_order &= who[i] == np.int32(i)
    for a in range(len(pulls) if in_order else 0):  # whole rows take vector instructions
        for r in range(len(who)):
            hit, paid = arm[r] == np.int32(a), weight * reward[r]
            pulls[a, r] += weight if hit else 0.0
            totals[a, r] += paid if hit else 0.0
    for i in range(0 if in_order else len(who)):
        at = np.uint32(arm[i]), np.uint32(who[i])
        pulls[at] += weight
        totals[at] += weight * reward[i]


@formula
def _masked(given: tuple["TallyPolicy", FloatMatrix], arm: int, r: int) -> float:
    self, scores = given
    return self.mask.apply(scores[arm, r], self.pulls[arm, r] > 0, arm, r)


_highest = argmax(_masked)


class TallyPolicy(Policy):
    """A policy that needs only each arm's `pulls` and reward `totals`, as (arm, replication).

    They count the rewards that have arrived. A subclass chooses with `pick_best`, which keeps to
    the arms on offer.
    """

    handles = CONTEXT_FREE

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.pulls, self.totals = (zeros((problem.arms, len(streams))) for _ in range(2))
        self.tie_keys, self.mask = streams.role("ties").keys(), NoMask()
        self.rations = problem.lag > 0 and self.favours_untried(problem)
        if self.rations or problem.rotating:
            self.mask = ArmMask(problem.arms, streams.role("turns"), self.rations)
        if problem.tastes:
            self.mask = TasteMask(self.mask, np.array(problem.tastes.offsets), self.taste)

    def favours_untried(self, problem: Problem) -> bool:
        """Whether an arm that has no reward yet would draw far more than its share of pulls."""
        return True

    @kernel
    def pick_best(self, scores: FloatMatrix, round: int) -> Ints:
        """The arm with the highest score, ties broken uniformly."""
        if scores.shape != self.pulls.shape:
            raise IndexError("give a score for each arm in each replication, as (arm, replication)")
        self.mask.turn(self.offer_list[: self.arms_offered], round)
        _highest((self, scores), len(scores), self.tie_keys, round, self.choice, 4)
        return self.choice

    @kernel
    def receive(self, feedback: Feedback) -> None:
        tally(self.pulls, self.totals, feedback.who, feedback.arm, feedback.reward)


class BayesianPolicy(TallyPolicy):
    """A policy that uses its own `priors` if it has any, else those of the arms."""

    priors: Priors | None = None

    def believed(self, problem: Problem) -> Sequence[Distribution] | None:
        """The priors that this planner holds."""
        return held_by(self, problem)

    def favours_untried(self, problem: Problem) -> bool:
        return not self.believed(problem)

    def check(self, problem: Problem) -> None:
        check_priors(self.priors, problem)
        if priors := self.believed(problem):
            Beliefs(priors, problem)
