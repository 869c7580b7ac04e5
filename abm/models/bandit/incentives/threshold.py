"""Threshold policies for two arms (Kremer, Mansour and Perry, 2014)."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from abm.core.arrays import Floats, Ints, copy_into
from abm.core.compiled import Variable, kernel
from abm.core.distributions import Discrete
from abm.core.fields import Count
from abm.core.streams import Streams, uniform
from abm.core.words import counted
from abm.learners.problem import Problem
from abm.models.bandit.incentives.base import IncentivePolicy
from abm.models.bandit.incentives.theory.forecast import totals_at
from abm.models.bandit.incentives.theory.partition import Partition, optimal_partition
from abm.models.bandit.incentives.theory.priors import blockers, priors_of

_MOST_SHOWN = 1000  # thresholds that are stored for the report


class Threshold(IncentivePolicy, kind="threshold"):
    """The best incentive-compatible planner for two deterministic arms and a known horizon.

    Each agent tries the second arm if the first paid less than her threshold. That is as high as
    she will obey, or as the agents after her can repay, whichever is lower. If she refuses to
    explore, the next one is asked.
    """

    needs: ClassVar[dict[str, bool]] = {"two": True, "deterministic": True}

    takes_warm_start = False
    settled = Variable(bool)

    def is_proved(self) -> bool:
        return True

    def solve(self) -> Partition:
        """The policy for the problem that is held."""
        return optimal_partition(self.held)

    def prepare(self, problem: Problem, streams: Streams) -> None:
        super().prepare(problem, streams)
        self.plan = plan = self.solve()
        prior, values = priors_of(self.held)[plan.first], list(plan.values)
        self.by_total = False
        if problem.law == "gaussian" and isinstance(prior, Discrete):
            # Its posterior means round to an atom, and so cannot put the samples in order.
            self.by_total, values = True, totals_at(prior, problem, plan.block, plan.levels)
        self.cuts = np.array([[-math.inf, *values], [0, *plan.chances]]).T.copy()

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.first, self.length, self.settled = int(self.plan.first), int(self.plan.block), False
        # An average of equal rewards can round away from the atom that a threshold sits on.
        self.summed = 1 if problem.law == "deterministic" else self.length
        self.counted, self.told_second = np.zeros_like(self.pulls), np.zeros_like(self.choice)

    @kernel
    def recommend(self, round: int) -> Ints:
        """Follow the partition. It is `settled` if, while it is obeyed, nothing more is learned."""
        out, first, second, settled = self.choice, self.first, 1 - self.first, True
        if self.settled:
            return out
        self.beliefs.means(self.counted, self.totals, self.estimates)
        pulls, values, keys, block = self.pulls, self.estimates, self.keys, self.length
        turn = min((round - 1) // block, len(self.cuts) - 1)
        cut, chance = self.cuts[turn, 0], self.cuts[turn, 1]
        ranked = self.totals[first] if self.by_total else values[first]
        for r in range(len(out)):
            x, y = values[first, r], values[second, r]
            has_x, has_y = pulls[first, r] >= block, pulls[second, r] >= block
            low = (ranked[r] < cut) | ((ranked[r] == cut) & (uniform(keys[r], 1) < chance))
            better = (y > x) | ((y == x) & has_x & (uniform(keys[r], 2) < 0.5))
            switch = better if has_y else low & has_x
            out[r] = second if switch else first
            settled &= has_y if switch else has_x
        self.settled = settled and turn == len(self.cuts) - 1
        if round == 2:
            copy_into(self.told_second, out)
        return out

    @kernel
    def observe(self, arm: Ints, reward: Floats) -> None:
        """Count each arm's first `block` pulls, and add up the first `summed` rewards."""
        obeyed = True
        for r in range(len(arm) if self.settled else 0):
            obeyed &= arm[r] == self.choice[r]
        self.settled = self.settled and obeyed
        for r in range(0 if self.settled else len(arm)):
            a = np.uint32(arm[r])
            self.totals[a, r] += reward[r] if self.pulls[a, r] < self.summed else 0.0
            self.pulls[a, r] += self.pulls[a, r] < self.length
            self.counted[a, r] = min(self.pulls[a, r], self.summed)

    def facts(self) -> dict[str, Any]:
        plan = self.plan
        shown = {key: getattr(plan, key)[:_MOST_SHOWN] for key in ("values", "chances", "levels")}
        about = {"first": plan.first, "block": plan.block, "count": len(plan.levels), **shown}
        return {"thresholds": about, **self.theory(plan)}


class PublicRecommendation(Threshold, kind="public_recommendation"):
    """The best planner whose recommendations everyone sees: only agent 2 can be made to explore.

    `public` is the arm that she was told to take.
    """

    publishes = "recommendations"

    def is_proved(self) -> bool:
        return True

    def solve(self) -> Partition:
        return optimal_partition(self.held, most=1)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.public = self.told_second


class BatchedThreshold(Threshold, kind="batched_threshold"):
    """The threshold policy played by blocks of `block` agents, by default T^(2/3) of them.

    An arm's posterior mean after its first block stands in for its reward.
    """

    block: Count | None = None

    needs: ClassVar[dict[str, bool]] = {"two": True}

    def is_proved(self) -> bool:
        return True

    def solve(self) -> Partition:
        rounds = self.held.rounds
        return optimal_partition(self.held, min(rounds, self.block or round(rounds ** (2 / 3))))

    def notes(self) -> Sequence[str]:
        if blockers(self.held) or len((plan := self.solve()).levels):
            return super().notes()
        return [
            f"batched_threshold never explores arm {1 - plan.first}: with blocks of {plan.block:,} "
            f"in {counted(self.held.rounds, 'round')}, no block would agree to try it first."
        ]
