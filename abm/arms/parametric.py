"""Arms whose rewards follow a named law around fixed or drawn means."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from abm.arms.base import Arms
from abm.arms.motion import Change, Motion
from abm.arms.rewards import BernoulliRewards, NormalRewards, Rewards
from abm.core.arrays import FloatMatrix, Floats, Keys
from abm.core.compiled import kernel
from abm.core.distributions import Distribution
from abm.core.errors import InputError
from abm.core.fields import Count, NonNegative, Positive, Probability, Real
from abm.core.streams import Streams
from abm.learners.priors import Priors, check_priors, each_arm
from abm.learners.problem import MOST_ARMS, Problem, RewardDistribution

_ARMS = Field(min_length=1, max_length=MOST_ARMS)


class Parametric(Arms):
    """Arms with fixed `means`, or with `priors` from which every replication draws its own.
    One prior may stand for all the arms, whose `count` is then needed.

    `changes` set new means at given rounds. With `drift`, each mean takes a normal step of that
    standard deviation after every round, reflected at the ends of the rewards' range.
    """

    means: Annotated[list[Real], _ARMS] | None = None
    priors: Priors | None = None
    count: Annotated[Count, Field(le=MOST_ARMS)] | None = None
    changes: list[Change] | None = None
    drift: NonNegative = 0.0

    def __post_init__(self) -> None:
        if (self.means is None) == (self.priors is None):
            raise InputError("give either means or priors, with one entry for each arm")
        if isinstance(self.priors, Distribution) and not self.count:
            raise InputError("is missing; one prior for all arms needs their number", "count")
        self.listed = each_arm(self.priors, self.count or 0) or ()
        if self.count not in (None, given := len(self.listed or self.means or ())):
            cause = f"is {self.count:,}, and {given:,} arms are listed"
            raise InputError(f"{cause}; remove it", "count")

    def true_means(self, streams: Streams) -> Floats:
        if self.priors is None:
            return np.array(self.means, float)[:, None].repeat(len(streams) if self.drift else 1, 1)
        keys = streams.keys()
        return np.stack([prior.draw(keys, arm) for arm, prior in enumerate(self.listed)])

    @kernel
    def move(self, means: FloatMatrix, keys: Keys, round: int) -> bool:
        return self._motion.move(means, keys, round)

    def facts(self) -> dict[str, Any]:
        return {"means": self.means}

    def _problem(
        self, rounds: int, law: RewardDistribution, low: float, high: float, sd: float = 0
    ) -> Problem:
        arms, moving = len(self.listed or self.means or ()), bool(self.changes or self.drift)
        problem = Problem(arms, rounds, law, low, high, sd, self.listed or None, moving=moving)
        check_priors(self.priors, problem)
        self._motion = Motion(self.changes or (), float(self.drift), problem)
        return problem


class Bernoulli(Parametric, kind="bernoulli"):
    """A pull pays 1 with probability equal to the arm's mean, and otherwise 0."""

    means: Annotated[list[Probability], _ARMS] | None = None

    def problem(self, rounds: int) -> Problem:
        return self._problem(rounds, "bernoulli", 0, 1)

    def average_mean(self) -> float:
        return float(np.mean(self.means or [prior.expectation() for prior in self.listed]))

    def rewards(self) -> Rewards:
        return BernoulliRewards()


class Gaussian(Parametric, kind="gaussian"):
    """A pull pays the arm's mean plus normal noise, whose `sd` everyone knows."""

    sd: Positive = 1.0

    def problem(self, rounds: int) -> Problem:
        return self._problem(rounds, "gaussian", -math.inf, math.inf, self.sd)

    def rewards(self) -> Rewards:
        return NormalRewards(self.sd)


def reward_range(least: float, greatest: float) -> tuple[float, float]:
    """The range that planners are told: [0, 1] if the rewards fit in it, else their own."""
    if least >= 0 and greatest <= 1:
        return 0.0, 1.0
    return least, greatest if greatest > least else least + max(1, abs(least))


class Deterministic(Parametric, kind="deterministic"):
    """A pull pays exactly the arm's mean."""

    def problem(self, rounds: int) -> Problem:
        ends = self.means or [end for prior in self.listed for end in prior.support()]
        ends = [*ends, *(mean for change in self.changes or () for mean in change.means)]
        return self._problem(rounds, "deterministic", *reward_range(min(ends), max(ends)))

    def rewards(self) -> Rewards:
        return Rewards()
