"""Designs with a fixed sample size: the A/B test, and explore-then-commit."""

import math
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from abm.core.errors import InputError
from abm.core.fields import Count, Positive, Probability, Real
from abm.core.setup import Rounds
from abm.core.words import counted
from abm.learners.base import require_tails
from abm.learners.problem import Problem
from abm.models.bandit.planners.fixed_sample import FixedSample
from abm.models.bandit.planners.sample_size import critical_value, sample_size
from abm.models.bandit.planners.trial import Level


class AbTest(FixedSample, kind="ab_test"):
    """Split evenly, test, and commit to the highest mean, whether or not it is declared the winner.

    It is declared if it beats every other arm in a two-sided z-test at level `alpha`. The sample
    size gives that outcome the chance `power` when one arm is better than the rest by `effect`,
    by default a tenth of a standard deviation. Success rates are planned for at `baseline`, or
    else at the worst case, 1/2; other rewards at `sd`. Or set the `size` of each arm's sample.

    With `looks` above 1 it peeks: it tests that often, at the same level, and stops at the first
    success. That declares more false winners than `alpha` promises.
    """

    alpha: Level = 0.05
    power: Annotated[Real, Field(ge=0.5, le=0.999999)] = 0.8
    effect: Positive | None = None
    baseline: Probability | None = None
    sd: Positive | None = None
    size: Rounds | None = None
    looks: Annotated[Count, Field(le=1_000_000)] = 1

    def design(self, problem: Problem) -> tuple[int, int, float]:
        require_tails(problem, self.kind)
        if self.size and self.effect:
            raise InputError("give either size, or the effect that it should be planned for")
        self.planned = effect = self.effect or (self.sd or problem.noise) / 10
        size = self.size or sample_size(
            problem.arms, self.alpha, self.power, effect, *self._variances(problem, effect)
        )
        if self.looks > size:
            raise InputError(
                f"is more than each arm's {counted(size, 'reward')}; lower it", "looks"
            )
        return size, self.looks, critical_value(self.alpha)

    def notes(self) -> Sequence[str]:
        sized = f"{self.kind} is sized for a difference of {self.planned:.3g} between the means"
        unasked = not (self.size or self.effect)
        return [*super().notes(), *[f"{sized}; set effect to the smallest that matters."] * unasked]

    def _variances(self, problem: Problem, effect: float) -> tuple[float, float, float]:
        """A reward's variance for the better arm, for the others, and as the test estimates it."""
        if problem.law != "bernoulli":
            if self.baseline is not None:
                raise InputError("is for success rates only; remove it", "baseline")
            variance = (self.sd or problem.noise) ** 2
            return variance, variance, variance
        if self.sd:
            raise InputError("follows from a success rate; give baseline instead", "sd")
        low = max(0.5 - effect / 2, 0) if self.baseline is None else self.baseline
        if (high := low + effect) > 1:
            fix = "give the difference between two rates, such as 0.01 for one point"
            raise InputError(f"would make a success rate of {high:g}; {fix}", "effect")
        middle = (low + high) / 2
        return high * (1 - high), low * (1 - low), middle * (1 - middle)


class ExploreThenCommit(FixedSample, kind="explore_then_commit"):
    """Take `size` rewards from each arm, and declare the highest mean the winner, with no test.

    The default for K arms and T rounds is (T / K)^(2/3), which suits the worst gap.
    """

    size: Rounds | None = None

    def design(self, problem: Problem) -> tuple[int, int, float]:
        return self.size or math.ceil((problem.rounds / problem.arms) ** (2 / 3) - 1e-9), 1, -1.0
