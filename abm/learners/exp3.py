"""Exp3, from Auer, Cesa-Bianchi, Freund and Schapire, "The nonstochastic multiarmed bandit
problem" (2002)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import BLOCK, Floats, Ints, scratch
from abm.core.compiled import kernel
from abm.core.elementary import exp
from abm.core.fields import Probability
from abm.core.streams import Streams, uniform
from abm.learners.base import Policy, require_bounds
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem

_HEAVIEST = 500.0  # the logarithm of a weight at which all are scaled down
_ONE = np.uint64(1)


@kernel
def _build(logs: Floats, tree: Floats) -> None:
    """Scale the weights so that the largest is 1, and sum them afresh."""
    top = -math.inf
    for value in logs:
        top = max(top, value)
    for arm in range(len(logs)):
        logs[arm] -= top
        tree[len(logs) + arm] = exp(logs[arm])
    for node in range(len(logs) - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]


class Exp3(Policy, kind="exp3"):
    """Draw from exponential weights, mixed with a share `gamma` of uniform exploration.

    A reward x, scaled to [0, 1], from an arm that had the probability p multiplies its weight by
    exp(`gamma` x / (K p)). By default `gamma` is the paper's choice for K arms and T rounds,
    min(1, √(K ln K / ((e − 1) T))). For a delayed reward, p is that of the round of the pull.
    """

    gamma: Annotated[Probability, Field(gt=0)] | None = None

    handles = ("delay", "idle rounds", "ignoring contexts")
    takes_warm_start = False  # a free reward has no importance weight

    def check(self, problem: Problem) -> None:
        require_bounds(problem, self.kind)

    def start(self, problem: Problem, streams: Streams) -> None:
        """Each replication's weights are the leaves K to 2K − 1 of a sum tree, in which node n is
        the sum of nodes 2n and 2n + 1. Their logarithms are kept too, so a tiny one can recover."""
        super().start(problem, streams)
        arms, size = problem.arms, len(streams)
        tuned = math.sqrt(arms * math.log(arms) / ((math.e - 1) * problem.rounds))
        self.share = self.gamma or min(1.0, tuned)
        self.rate = self.share / arms / (problem.high - problem.low)
        self.logs, tree = np.zeros((size, arms)), np.zeros(2 * arms)
        _build(np.zeros(arms), tree)
        self.trees, self.coins = np.tile(tree, (size, 1)), streams.role("exploration").keys()
        self.chances = np.empty((problem.lag + 1, size))  # a ring buffer, with a row for each round

    @kernel
    def recommend(self, round: int) -> Ints:
        """Going down the trees level by level hides the memory's delay."""
        trees, nodes, keys = self.trees, self.trees.shape[1], self.keys
        points, places = scratch(BLOCK, np.float64), scratch(BLOCK, np.uint32)
        for start in range(0, len(trees), BLOCK):
            first, size = np.uint64(start), np.uint64(min(BLOCK, len(trees) - start))
            for i in range(size):
                points[i], places[i] = uniform(keys[first + i], round), 1
            for i in range(size):
                points[i] *= trees[first + i, 1]
            level = 2
            while level < nodes:
                for i in range(size):
                    child = np.uint32(2 * places[i])
                    left = trees[first + i, np.uint32(min(child, nodes - 1))]
                    further = points[i] >= left
                    points[i] -= left * further
                    places[i] = child + further if child < nodes else places[i]
                level *= 2
            for i in range(size):
                self.choice[first + i] = places[i] - nodes // 2
        return self.explore(self.share, 0, self.coins, round)

    @kernel
    def pulled(self, arm: Ints) -> None:
        self.count_round()
        trees, arms = self.trees, self.problem.arms
        chances = self.chances[self.observed % len(self.chances)]
        for r in self.who[: self.attended].view(np.uint32):
            weight = trees[r, np.uint32(arms + arm[r])] / trees[r, 1]
            chances[r] = (1 - self.share) * weight + self.share / arms

    @kernel
    def receive(self, feedback: Feedback) -> None:
        who, arm, reward, age = feedback
        logs, trees, now = self.logs, self.trees, self.observed % len(self.chances)
        weights, heavy = scratch(BLOCK, np.float64), False
        for start in range(0, len(who), BLOCK):
            first, size = np.uint64(start), np.uint64(min(BLOCK, len(who) - start))
            for i in range(size):
                r, a = np.uint32(who[first + i]), np.uint32(arm[first + i])
                chance = self.chances[now - age[first + i], r]
                logs[r, a] += self.rate * (reward[first + i] - self.problem.low) / chance
                weights[i] = logs[r, a]
            for i in range(size):
                heavy |= weights[i] > _HEAVIEST
                weights[i] = exp(weights[i])
            for i in range(size):
                r, node = np.uint32(who[first + i]), np.uint64(logs.shape[1] + arm[first + i])
                trees[r, node] = total = weights[i]
                while node > _ONE:
                    total += trees[r, node ^ _ONE]
                    node >>= _ONE
                    trees[r, node] = total
        for i in range(len(who) if heavy else 0):
            if logs[who[i], arm[i]] > _HEAVIEST:
                _build(logs[who[i]], trees[who[i]])
