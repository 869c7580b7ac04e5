"""The classic planners in a scalar loop, and z-tests on binomial counts."""

import numpy as np

from benchmarks.peers.bandit import with_numba
from benchmarks.simulators import Draws


def _with_priors(rng: np.random.Generator, planner: str, rounds: int, size: int) -> np.ndarray:
    """Regrets on arms that are drawn from Beta(3, 2) and Beta(2, 2). "hidden" tosses a coin in each
    round after the 20th, and its Thompson sampler hears only the rounds that explore."""
    priors, every, regret = np.array([[3.0, 2], [2, 2]]), np.arange(size), np.zeros(size)
    means, (seen, inner) = (
        rng.beta(priors[:, 0], priors[:, 1], (size, 2)),
        np.zeros((2, size, 2, 2)),
    )
    for t in range(rounds):
        pulls, jitter = seen.sum(axis=2), 1e-9 * rng.random((size, 2))
        explores = (rng.random(size) < 0.012) & (t >= 20) if planner == "hidden" else every >= 0
        if planner == "ucb1":
            tried = np.maximum(pulls, 1)
            index = seen[..., 0] / tried + np.sqrt(2 * np.log(max(t, 1)) / tried) + 9 * (pulls == 0)
        else:
            index = (seen + priors)[..., 0] / (pulls + priors.sum(axis=1))
            index[explores] = rng.beta(*(inner[explores] + priors).T).T
        arm = (index + jitter).argmax(axis=1) * (planner != "hidden" or t >= 20)
        lost = (rng.random(size) > means[every, arm]).astype(int)
        seen[every, arm, lost] += 1
        inner[every, arm, lost] += explores
        regret += means.max(axis=1) - means[every, arm]
    return regret


def rerun(rng: np.random.Generator) -> Draws:
    for planner in ("ucb1", "thompson"):
        yield f"{planner}'s regret with obedient consumers", _with_priors(rng, planner, 400, 5000)
    yield "hidden exploration's regret at ε = F/3", _with_priors(rng, "hidden", 5000, 3000)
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
