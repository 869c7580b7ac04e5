"""The classic planners in a scalar loop, and z-tests on binomial counts."""

import numpy as np

from benchmarks.peers.bandit import with_numba
from benchmarks.simulators import Draws


def rerun(rng: np.random.Generator) -> Draws:
    for planner in ("ucb1", "thompson", "epsilon_greedy", "kl_ucb"):
        for means in [0.6, 0.75, 0.85], np.arange(0.05, 1, 0.1).tolist():
            batch = with_numba(planner, means, 10_000, 5 if planner == "kl_ucb" else 20)
            yield f"{planner}'s regret on {len(means)} arms", [batch() for _ in range(20)]
    for looks in (1, 20):
        seen = 10_000 // looks * np.arange(1, looks + 1)
        first, second = rng.binomial(seen[0], 0.05, (2, 100_000, looks)).cumsum(axis=2) / seen
        pooled = (first + second) / 2
        z = abs(first - second) / np.sqrt(2 * pooled * (1 - pooled) / seen)
        yield f"false winners of a 5% z-test with looks = {looks}", (z >= 1.959964).any(axis=1)
