"""Monte Carlo samples of play, for when the records cannot all be listed."""

import copy
import dataclasses
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.arms.rewards import BernoulliRewards, NormalRewards, Rewards
from abm.arms.timing import Timing
from abm.core.arrays import FloatMatrix, Ints, copy_checked, copy_into, zeros
from abm.core.compiled import kernel
from abm.core.distributions import Uniform
from abm.core.errors import InputError
from abm.core.fields import Count
from abm.core.streams import Streams
from abm.learners import Policy
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.learners.tallies import tally
from abm.models.bandit.consumers import ConsumerRule
from abm.models.bandit.delays import queue_for
from abm.models.bandit.incentives.theory.priors import has_posterior, prior_means, priors_of
from abm.models.bandit.warm_start import free_pulls

MOST_BYTES = 2 * 10**9
MOST_ENTRIES = 10**8  # in a table with a row for each round
Worlds = Annotated[Count, Field(ge=100, le=10**8)]


def sample_bytes(problem: Problem) -> int:
    """Roughly the memory that one sample takes, with a planner that keeps a few numbers an arm."""
    return 256 + 80 * problem.arms + 36 * problem.lag


def check_size(problem: Problem, worlds: int, columns: int) -> None:
    """Refuse samples, or a table of so many `columns` a round, that would not fit in memory."""
    if worlds * (each := sample_bytes(problem)) > MOST_BYTES:
        limit = f"the Monte Carlo samples may take at most {MOST_BYTES / 1e9:g} GB"
        raise InputError(f"{limit}; lower this to {MOST_BYTES // each:,} or less", "worlds")
    if problem.rounds * columns > MOST_ENTRIES:
        cause = f"beliefs need {columns:,} numbers a round, and the limit is {MOST_ENTRIES:,}"
        raise InputError(f"{cause} in all; use fewer rounds or arms", "kind")


def _are_quick(problem: Problem) -> bool:
    """Whether the posterior means are plain arithmetic. A truncated posterior's are not."""
    flat = (0, 1) if problem.law == "bernoulli" else None
    cut = any(isinstance(p, Uniform) and p.support() != flat for p in priors_of(problem))
    return problem.law == "deterministic" or (has_posterior(problem) and not cut)


class Samples:
    """Independent runs of copies of the planner and the consumer, on arms that are drawn from the
    `believed` priors. The planner is `told` its own problem.

    Whatever a planner says is a function of what it has seen and of its own coins. Given that, an
    arm's expected mean is its posterior mean, which is less noisy than the true one. Where that
    cannot be had, or only slowly, a pull is taken to reveal the true mean.
    """

    def __init__(
        self,
        believed: Problem,
        told: Problem,
        planner: Policy,
        consumer: ConsumerRule,
        streams: Streams,
    ) -> None:
        self.planner, self.consumer = copy.deepcopy(planner), copy.deepcopy(consumer)
        size = len(streams)
        self.planner.start(told, streams.role("planner"))
        self.public = getattr(self.planner, "public", None)
        self.consumer.start(told, streams.role("consumer"), self.public)
        self.taste = self.planner.taste if told.tastes else np.zeros(size, np.int32)
        keys, self.keys = streams.role("means").keys(), streams.role("rewards").keys()
        self.true = np.stack([p.draw(keys, arm) for arm, p in enumerate(priors_of(believed))]) * 1.0
        noisy = {"bernoulli": BernoulliRewards(), "gaussian": NormalRewards(believed.sd)}
        self.rewards, self.expected = noisy.get(believed.law, Rewards()), prior_means(believed)
        self.reveals = not _are_quick(believed)
        seen = dataclasses.replace(believed, law="deterministic") if self.reveals else believed
        self.posteriors = Beliefs(believed.priors, seen)
        self.pulls, self.totals, self.estimates = (zeros(self.true.shape) for _ in range(3))
        self.reward = zeros((size,))
        self.recommended, self.taken = zeros((size,), np.int32), zeros((size,), np.int32)
        self.everyone, self.delayed = np.arange(size, dtype=np.int32), told.lag > 0
        timing = Timing(delay=told.delay, batch=told.batch)
        self.queue = queue_for(timing, told.rounds, streams.role("delays"))
        self.tried = np.full(told.arms, told.warm_start > 0)
        warm = free_pulls(told.warm_start, self.rewards, self.true, streams.role("warm start"))
        for arm, reward in warm:
            self.planner.warm_up(arm, reward)
            shown = self.true[arm[0]] if self.reveals else reward
            tally(self.pulls, self.totals, self.everyone, arm, shown)

    @kernel
    def means(self) -> FloatMatrix:
        """Unbiased stand-ins for the true means, as (arm, sample)."""
        self.posteriors.means(self.pulls, self.totals, self.estimates)
        return self.estimates

    @kernel
    def arrive(self, round: int) -> None:
        """Begin the round with a new consumer."""
        copy_into(self.taste, self.consumer.arrive(round))

    @kernel
    def recommend(self, round: int) -> Ints:
        """Begin the round, up to the planner's recommendation in each sample."""
        self.arrive(round)
        copy_checked(self.recommended, self.planner.recommend(round), len(self.true))
        return self.recommended

    @kernel
    def respond(self, round: int, recommended: Ints) -> None:
        """Let the consumer choose, and end the round."""
        arm = self.consumer.choose(round, recommended)
        self.pay(round, arm)
        self.consumer.observe(arm, self.reward)
        self.consumer.leave(arm)
        if self.delayed:
            self.planner.pulled(arm)
            due = self.queue.pass_on(round, arm, self.reward)
            if len(due.who):
                self.planner.receive(due)
        else:
            self.planner.observe(arm, self.reward)

    @kernel
    def pay(self, round: int, arm: Ints) -> None:
        """Draw and count the rewards. Counting those on their way too keeps the means unbiased."""
        reward, tried = self.reward, self.tried
        copy_checked(self.taken, arm, len(tried))
        for r in range(len(arm)):
            reward[r], tried[np.uint32(arm[r])] = self.true[np.uint32(arm[r]), r], True
        if self.reveals:
            tally(self.pulls, self.totals, self.everyone, arm, reward)
        for r in range(len(arm)):
            reward[r] = self.rewards.draw(reward[r], arm[r], self.keys[r], round)
        if not self.reveals:
            tally(self.pulls, self.totals, self.everyone, arm, reward)
