"""The agent that plays the arms."""

import math
from typing import Any

import numpy as np

from abm.arms import Arms
from abm.core.arrays import BLOCK, FEW, Array, Floats, Ints, scratch, zeros
from abm.core.compiled import formula, kernel
from abm.core.model import BatchAgent, BatchModel
from abm.learners.problem import Problem


@formula
def _mean_of(means: Array, arm: int, r: int | np.uint64) -> float:
    """Replications that share their means have one list of them, which is quicker to look up."""
    if means.ndim == 1:
        return float(means[np.uint32(arm)])
    return float(means[np.uint32(arm), r])


class Nature(BatchAgent):
    """Knows the true means, pays the rewards, and keeps the score."""

    def __init__(self, model: BatchModel[Any], arms: Arms, problem: Problem) -> None:
        super().__init__(model, "nature")
        size = len(self.streams)
        self.arms, self.rewards, self.moves = (
            arms,
            arms.rewards(),
            self.streams.role("moves").keys(),
        )
        self.means = arms.true_means(self.streams.role("means"))
        shared = self.means.shape[1] == 1 and not problem.priors  # one type, whatever the batch
        self.lookup = self.means.ravel() if shared else self.means
        self.keys, self.arm = self.streams.role("rewards").keys(), zeros((size,), np.int32)
        self.reward, self.best, self.regret, self.earned = (zeros((size,)) for _ in range(4))
        self.worse, self.best[:] = zeros((size,), np.int32), self.means.max(axis=0)
        self.traced_pulls, self.traced_totals = np.zeros((2, problem.arms, model.traced))
        self.rotating, self.available = problem.rotating, np.ones(problem.arms, bool)

    @kernel
    def pull(self, arm: Ints) -> Floats:
        """What each replication's pull pays. The array is reused in the next round."""
        reward, round, highest = self.reward, self.model.round, np.uint32(0)
        for r in range(min(len(arm), len(reward))):
            self.arm[r], highest = arm[r], max(highest, np.uint32(arm[r]))
        if highest >= len(self.lookup) or len(arm) != len(reward):
            raise IndexError("a planner must give each replication one of the arms, from 0 on")
        for r in range(len(arm) if self.rotating else 0):
            if not self.available[arm[r]]:
                raise IndexError("an arm was pulled that is not on offer")
        means, few = scratch(BLOCK, np.float64), len(self.lookup) <= FEW
        for start in range(0, len(arm), BLOCK):
            first, size = np.uint64(start), np.uint64(min(BLOCK, len(arm) - start))
            for a in range(len(self.lookup) if few else 0):
                for i in range(size):
                    mean, kept = _mean_of(self.lookup, a, first + i), means[i] if a else 0.0
                    means[i] = kept + (mean if arm[first + i] == np.int32(a) else 0.0)
            for i in range(np.uint64(0) if few else size):
                means[i] = _mean_of(self.lookup, arm[first + i], first + i)
            for i in range(size):
                at = first + i
                reward[at] = paid = self.rewards.draw(means[i], arm[at], self.keys[at], round)
                self.earned[at] += paid
            for i in range(size):
                gap = self.best[first + i] - means[i]
                self.regret[first + i] += gap
                self.worse[first + i] += np.int32(gap > 0)
        for r in range(self.traced_pulls.shape[1]):
            self.traced_pulls[arm[r], r] += 1
            self.traced_totals[arm[r], r] += reward[r]
        return reward

    def is_best(self, arm: Ints) -> Array:
        """Whether no arm on offer has a higher mean than the given one, in each replication."""
        shared = self.means.shape[1] == 1
        means = self.means.take(arm) if shared else self.means[arm, np.arange(len(arm))]
        return np.asarray(means == self.best)


class ChangingNature(Nature):
    """Plays arms that move, arrive or retire, or have contexts."""

    def __init__(self, model: BatchModel[Any], arms: Arms, problem: Problem) -> None:
        super().__init__(model, arms, problem)
        self.arrival, self.retirement = arms.lifetimes(problem)
        self.turnover = np.unique([*self.arrival, *self.retirement, problem.rounds + 1])

    @kernel
    def step(self) -> None:
        """Set up the round: the means, any context, and the arms on offer."""
        round = self.model.round
        turns_over = self.turnover[np.searchsorted(self.turnover, round)] == round
        if self.arms.move(self.means, self.moves, round) | turns_over:
            self._find_best(round)
        if self.rotating and turns_over:
            self.model.planner.policy.offer(np.nonzero(self.available)[0].astype(np.int32))

    @kernel
    def _find_best(self, round: int) -> None:
        best, means = self.best, self.lookup
        for r in range(len(best)):
            best[r] = -math.inf
        for a in range(len(means)):
            self.available[a] = self.arrival[a] <= round < self.retirement[a]
            for r in range(len(best) if self.available[a] else 0):
                best[r] = max(best[r], _mean_of(means, a, r))
