"""Optimistic value iteration, after UCBVI (Azar, Osband and Munos, 2017)."""

import math

import numpy as np

from abm.core.compiled import kernel
from abm.core.fields import NonNegative
from abm.models.mdp.learners.model_based import ModelBased, induce

_UNTRIED = 1e30  # a doubt that outweighs any other


class UcbVi(ModelBased, kind="ucb_vi"):
    """Plan on the observed frequencies, with a Bernstein bonus for what is little tried.

    In episode k, for a pair with n visits, let d = `bonus` × ln(k + 1) / n. Its bonus is
    sqrt(d × its reward's variance) + sqrt(d × the next value's variance) + d × the steps left.
    An untried action comes first, and no state is worth more than the steps left. This is the
    paper's bonus without its large constants and its second-order term, so the paper's regret
    bound does not cover it.
    """

    bonus: NonNegative = 1.0

    @kernel
    def replan(self, episode: int) -> None:
        pairs, following = np.nonzero(self.seen)  # a chance of 0 adds exactly 0 to any sum
        _, count, size = self.sums.shape
        starts, budget = np.zeros(count + 1, np.int64), self.bonus * math.log(episode + 1)
        rewards, doubts, shares = np.empty((count, size)), np.empty((count, size)), np.empty(size)
        chances, j = np.empty((len(pairs), size)), 0
        for pair in range(count):
            for r in range(size):
                shares[r] = share = 1 / max(self.sums[0, pair, r], 1)
                mean = self.sums[1, pair, r] * share
                doubts[pair, r] = doubt = budget * share if self.sums[0, pair, r] else _UNTRIED
                variance = max(self.sums[2, pair, r] * share - mean * mean, 0)
                rewards[pair, r] = mean + math.sqrt(doubt * variance)
            while j < len(pairs) and pairs[j] == pair:
                for r in range(size):
                    chances[j, r] = self.counts[pair, following[j], r] * shares[r]
                j += 1
            starts[pair + 1] = j
        induce(starts, following, chances, rewards, doubts, self.keys, episode, self.policy)
