"""Monte Carlo samples of play, for when the records cannot all be listed."""

import copy
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Array, Floats, Ints, Keys
from abm.core.compiled import kernel
from abm.core.distributions import Uniform
from abm.core.errors import InputError
from abm.core.fields import Count
from abm.core.streams import Streams, normal, uniform
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.models.bandit.incentives.base import checked
from abm.models.bandit.incentives.beliefs.means import has_posterior, prior_means
from abm.models.bandit.incentives.theory.reach import priors_of
from abm.models.bandit.planners import Policy

MOST_BYTES = 2 * 10**9
MOST_ENTRIES = 10**8  # in a table with a row for each round
Worlds = Annotated[Count, Field(ge=100, le=10**8)]


def check_size(problem: Problem, planner: Policy, worlds: int) -> None:
    """Refuse an ensemble, or a table of what it showed, that would not fit in memory."""
    each = sample_bytes(problem, planner)
    if worlds * each > MOST_BYTES:
        limit = f"an ensemble may take {MOST_BYTES / 1e9:g} GB"
        raise InputError(f"{limit}; give at most {MOST_BYTES // each:,} worlds here", "worlds")
    if problem.rounds * problem.arms > MOST_ENTRIES:
        raise InputError(f"rounds times arms may be at most {MOST_ENTRIES:,}; use fewer", "kind")


def sample_bytes(problem: Problem, planner: Policy) -> int:
    """Roughly the memory that one sample takes."""
    return 128 + problem.arms * (planner.arm_bytes() + 28) + planner.stored_bytes(problem)


@kernel
def _pay(
    true: Floats, coin: bool, sd: float, arm: Ints, keys: Keys, round: int, reward: Floats
) -> None:
    for r in range(len(arm)):
        reward[r] = true[np.uint32(arm[r]), r]
    for r in range(len(arm) if coin else 0):
        reward[r] = uniform(keys[r], round) < reward[r]
    for r in range(len(arm) if sd else 0):
        reward[r] += sd * normal(keys[r], round)


@kernel
def _count(arm: Ints, reward: Floats, pulls: Ints, totals: Floats, tried: Array) -> None:
    for r in range(len(arm)):
        a = np.uint32(arm[r])
        pulls[a, r] += 1
        totals[a, r] += reward[r]
        tried[a] = True


def _are_quick(problem: Problem) -> bool:
    """Whether the posterior means are plain arithmetic. A truncated posterior's are not."""
    flat = (0, 1) if problem.law == "bernoulli" else None
    cut = any(isinstance(p, Uniform) and p.support() != flat for p in priors_of(problem))
    return problem.law == "deterministic" or (has_posterior(problem) and not cut)


class Samples:
    """Independent runs of a copy of the planner, on arms drawn from the `believed` priors.

    Whatever a planner says is a function of what it has seen and of its own coins. Given that, an
    arm's expected mean is its posterior mean, which is less noisy than the true one.
    """

    def __init__(self, believed: Problem, planner: Policy, told: Problem, streams: Streams) -> None:
        self.problem, self.size = believed, len(streams)
        self.planner = copy.deepcopy(planner)
        self.planner.start(told, streams.role("planner"))
        keys, self.keys = streams.role("means").keys(), streams.role("rewards").keys()
        self.true = np.stack([p.draw(keys, arm) for arm, p in enumerate(priors_of(believed))])
        self.pulls, self.totals = np.zeros(self.true.shape, np.int32), np.zeros(self.true.shape)
        self.reward, self.tried = np.zeros(self.size), np.zeros(believed.arms, bool)
        self.posteriors = Beliefs(believed.priors, believed) if _are_quick(believed) else None
        self.expected, self._means = prior_means(believed), np.empty(self.true.shape)

    def means(self) -> Floats:
        """Unbiased stand-ins for the true means, as (arm, sample)."""
        if self.posteriors is None:
            return np.where(self.pulls > 0, self.true, self.expected[:, None])
        self.posteriors.means(self.pulls, self.totals, self._means)
        return self._means

    def recommend(self, round: int) -> Ints:
        """The planner's recommendation in each sample."""
        return checked(self.planner.recommend(round), self.problem.arms, self.size)

    def pull(self, arm: Ints, round: int) -> None:
        """End the round with these pulls."""
        law = self.problem.law == "bernoulli", float(self.problem.sd)
        _pay(self.true, *law, arm, self.keys, round, self.reward)
        _count(arm, self.reward, self.pulls, self.totals, self.tried)
        self.planner.observe(arm, self.reward)
