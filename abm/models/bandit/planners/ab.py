"""The A/B test with a fixed sample size."""

import math
import statistics
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from abm.core.errors import InputError
from abm.core.fields import Count, Positive, Probability, Real
from abm.core.words import counted
from abm.inference.dunnett import critical_value
from abm.inference.sample_size import MOST_SIZE, Effect, sample_size
from abm.learners.base import require_tails
from abm.learners.problem import Problem
from abm.models.bandit.planners.fixed_sample import ExploreThenCommit, Sizing
from abm.models.bandit.planners.trial import NO_ARM, Control, Level, control_of

_SPARE = 1.1  # taking the larger of two variances costs up to 4 points of power; this restores it
_CORRECTION = 0.6  # successes; by enumeration, half of one is just too few for the smallest samples


class AbTest(ExploreThenCommit, kind="ab_test"):
    """Split evenly, test, and commit to the highest mean, whether or not it is declared the winner.

    It is declared if it beats the `control` in Dunnett's two-sided test at level `alpha`. If it is
    the control, or `control` is false, it must beat every other arm in a z-test. With `fallback` =
    "control", a test that declares nothing keeps the control. Unless rewards are Gaussian, both
    tests are corrected so that they keep their level in small samples, and on arms of unlike skew.

    The sample size gives an arm that is better than the rest by `effect` the probability `power` of
    being declared. The default is a tenth of a standard deviation, or of the `baseline` or the
    arms' usual mean if that is less. Rewards other than 0 and 1 are planned for at `sd`, or at the
    arms' own. Or set the `size` of each arm's sample.

    With `looks` above 1 it peeks: it tests that often, at the same level, and stops at the first
    success. That declares more false winners than `alpha` promises.
    """

    alpha: Level = 0.05
    power: Annotated[Real, Field(ge=0.5, le=0.999999)] = 0.8
    effect: Positive | None = None
    baseline: Probability | None = None
    sd: Positive | None = None
    looks: Annotated[Count, Field(le=1_000_000)] = 1
    control: Control = None
    fallback: Literal["leader", "control"] = "leader"

    def sized_for(self, problem: Problem) -> Sizing:
        require_tails(problem, self.kind)
        self.control_arm = control = control_of(self.control, problem)
        if self.fallback == "control" and control == NO_ARM:
            raise InputError("needs a control; name one, or remove this", "fallback")
        if self.size and self.effect:
            raise InputError("give either size, or the effect that it should be planned for")
        pair, many = (critical_value(self.alpha, rivals) for rivals in (1, problem.arms - 1))
        size = self.size or self._planned_for(problem, pair if control == NO_ARM else many)
        if self.looks > size:
            cause = f"is more than each arm's {counted(size, 'reward')}"
            raise InputError(f"{cause}; lower it", "looks")
        fallback = control if self.fallback == "control" else NO_ARM
        correction = 0.0 if problem.law in ("gaussian", "deterministic") else _CORRECTION
        return Sizing(size, self.looks, pair, many, fallback, correction, float(size))

    def _planned_for(self, problem: Problem, bound: float) -> int:
        """The textbook size, raised for the continuity correction."""
        binary = problem.law == "bernoulli"
        self.planned = self._of_rates(problem) if binary else self._of_means(problem)
        rivals = problem.arms - 1 if self.control_arm == NO_ARM else 1
        if size := sample_size(self.planned, bound, self.power, rivals, _CORRECTION * binary):
            return size
        cause = f"would need over {MOST_SIZE:.0e} rewards from each arm"
        raise InputError(f"{cause}; give a larger one", "effect")

    def _of_rates(self, problem: Problem) -> Effect:
        if self.sd:
            raise InputError("follows from a success rate; give baseline instead", "sd")
        baseline = self.baseline
        if baseline is None and not self.effect and 0 < problem.usual < 0.5:
            baseline = problem.usual
        rate = 0.5 if baseline is None else baseline
        effect = self.effect or min(0.05, rate / 10, (1 - rate) / 2)
        low = max(0.5 - effect / 2, 0) if baseline is None else baseline  # the worst case
        if low + effect > 1:
            fix = "give the difference between two rates, such as 0.01 for one point"
            raise InputError(f"would make a success rate of {low + effect:g}; {fix}", "effect")
        return Effect.of_rates(low, effect)

    def _of_means(self, problem: Problem) -> Effect:
        if self.baseline is not None:
            raise InputError("is for success rates only; remove it", "baseline")
        seen = math.sqrt(statistics.fmean(problem.variances or [0]))
        sd = self.sd or seen or problem.noise
        effect = self.effect or min(sd, abs(problem.usual) or sd) / 10
        variance = sd**2 * (_SPARE if problem.variances else 1)
        return Effect(effect, variance, variance, known=problem.law != "bounded")

    def notes(self) -> Sequence[str]:
        if self.size or self.effect:
            return super().notes()
        sized = f"is sized for a difference of {self.planned.difference:.3g} between the means"
        return [*super().notes(), f"{self.kind} {sized}; set effect to the smallest that matters."]
