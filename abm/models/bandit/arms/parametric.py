"""Arms whose rewards follow a named law around fixed or drawn means."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from abm.core.arrays import FloatMatrix, Floats, Keys
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import NonNegative, Positive, Probability, Real
from abm.core.streams import Streams
from abm.learners.priors import Priors, check_rates
from abm.learners.problem import MOST_ARMS, Law, Problem
from abm.models.bandit.arms.base import Arms
from abm.models.bandit.arms.motion import Change, apply_changes, check_changes, schedule_of, wander
from abm.models.bandit.arms.rewards import BernoulliRewards, NormalRewards, Rewards

_ARMS = Field(min_length=1, max_length=MOST_ARMS)


class Parametric(Arms):
    """Arms with fixed `means`, or with `priors` from which every replication draws its own.

    `changes` set new means at given rounds. With `drift`, each mean takes a normal step of that
    standard deviation after every round, reflected at the ends of the rewards' range.
    """

    means: Annotated[list[Real], _ARMS] | None = None
    priors: Priors | None = None
    changes: list[Change] | None = None
    drift: NonNegative = 0.0

    def __post_init__(self) -> None:
        if (self.means is None) == (self.priors is None):
            raise InputError("give either means or priors, with one entry for each arm")

    def true_means(self, streams: Streams) -> Floats:
        if self.priors is None:
            return np.array(self.means, float)[:, None].repeat(len(streams) if self.drift else 1, 1)
        keys = streams.keys()
        return np.stack([prior.draw(keys, arm) for arm, prior in enumerate(self.priors)])

    @kernel
    def move(self, means: FloatMatrix, keys: Keys, round: int) -> bool:
        if self.drift and round > 1:
            wander(means, self.drift, self._low, self._high, keys, round)
        return apply_changes(self._schedule, means, round) or self.drift > 0

    def state_bytes(self) -> int:
        return 8 * len(self.priors or (self.drift and self.means) or ())

    def facts(self) -> dict[str, Any]:
        return {"means": self.means}

    def _problem(self, rounds: int, law: Law, low: float, high: float, sd: float = 0) -> Problem:
        arms, moving = len(self.priors or self.means or ()), bool(self.changes or self.drift)
        problem = Problem(arms, rounds, law, low, high, sd, self.priors, moving=moving)
        check_changes(self.changes or (), problem)
        self._low, self._high = problem.low, problem.high
        self._schedule = schedule_of(self.changes or (), arms)
        return problem


class Bernoulli(Parametric, kind="bernoulli"):
    """A pull pays 1 with the arm's mean as its chance, else 0."""

    means: Annotated[list[Probability], _ARMS] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_rates(self.priors or [])

    def problem(self, rounds: int) -> Problem:
        return self._problem(rounds, "bernoulli", 0, 1)

    def average_mean(self) -> float:
        return float(np.mean(self.means or [prior.expectation() for prior in self.priors or ()]))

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
        ends = self.means or [end for prior in self.priors or () for end in prior.support()]
        ends = [*ends, *(mean for change in self.changes or () for mean in change.means)]
        return self._problem(rounds, "deterministic", *reward_range(min(ends), max(ends)))

    def rewards(self) -> Rewards:
        return Rewards()
