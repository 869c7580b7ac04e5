"""Bernoulli bandits by hand. Each returns its mean regret, keeps no records, and gives ties to
the lowest arm, all of which spares it work that the product does."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

EPSILON = 0.1
Work = Callable[[], float]


def _regret(pulls: Any, means: Sequence[float]) -> float:
    """From pull counts as (replication, arm)."""
    return float(np.mean(np.asarray(pulls, float) @ (max(means) - np.array(means))))


def with_jax(policy: str, means: Sequence[float], rounds: int, replications: int) -> Work:
    """One compiled scan over the rounds, in single precision, mapped over the replications."""
    import jax
    import jax.numpy as jnp

    arms, rates = len(means), jnp.array(means)

    def play(state: Any, t: Any, luck: Any, key: Any) -> Any:
        pulls, wins = state
        if policy == "thompson":
            arm = jax.random.beta(key, wins + 1, pulls - wins + 1).argmax()
        elif policy == "ucb1":
            arm = jnp.where(t < arms, t, (wins / pulls + jnp.sqrt(2 * jnp.log(t) / pulls)).argmax())
        else:
            wild = jnp.minimum((luck[1] * (arms / EPSILON)).astype(int), arms - 1)
            arm = jnp.where(
                t < arms, t, jnp.where(luck[1] < EPSILON, wild, (wins / pulls).argmax())
            )
        hit = jax.nn.one_hot(arm, arms)
        return pulls + hit, wins + hit * (luck[0] < rates)

    def one_round(state: Any, given: Any) -> Any:
        t, (first, second) = given
        luck = jax.random.uniform(first, (1 + (policy == "epsilon_greedy"), replications))
        keys = jax.random.split(second, replications)
        return jax.vmap(play, (0, None, 1, 0))(state, t, luck, keys), None

    def simulate(key: Any) -> Any:
        start = (jnp.zeros((replications, arms)),) * 2
        schedule = jnp.arange(rounds), jax.random.split(key, (rounds, 2))
        return jax.lax.scan(one_round, start, schedule)[0][0]

    key = jax.random.key(1)
    compiled = jax.jit(simulate).lower(key).compile()
    return lambda: _regret(compiled(key), means)


def with_numpy(policy: str, means: Sequence[float], rounds: int, replications: int) -> Work:
    """Arrays over the replications, updating only the pulled arm's terms."""
    arms, rates = len(means), np.array(means)

    def work() -> float:
        rng, rows = np.random.default_rng(1), np.arange(replications) * arms
        pulls, wins, average, inverse_root = np.zeros((4, replications * arms))
        for t in range(rounds):
            if policy == "thompson":
                arm = rng.beta(wins + 1, pulls - wins + 1).reshape(-1, arms).argmax(axis=1)
            elif t < arms:
                arm = np.full(replications, t)
            elif policy == "ucb1":
                index = inverse_root * math.sqrt(2 * math.log(t))
                index += average
                arm = index.reshape(-1, arms).argmax(axis=1)
            else:
                wild = (rng.random(replications) * (arms / EPSILON)).astype(np.intp)
                arm = np.where(wild < arms, wild, average.reshape(-1, arms).argmax(axis=1))
            at = rows + arm
            pulls[at] = count = pulls[at] + 1
            wins[at] = won = wins[at] + (rng.random(replications) < rates[arm])
            if policy != "thompson":
                average[at] = won / count
            if policy == "ucb1":
                inverse_root[at] = 1 / np.sqrt(count)
        return _regret(pulls.reshape(-1, arms), means)

    return work


def _bisect_kl(p: float, budget: float) -> float:
    low, high = p, 1.0
    level = budget - (p * math.log(p) + (1 - p) * math.log(1 - p) if 0 < p < 1 else 0.0)
    while high - low > 1e-6:
        middle = (low + high) / 2
        inside = -p * math.log(middle) - (1 - p) * math.log(1 - middle) <= level
        low, high = (middle, high) if inside else (low, middle)
    return low


def with_numba(policy: str, means: Sequence[float], rounds: int, replications: int) -> Work:
    """One replication after another, in a loop compiled for the one policy."""
    import numba

    bisect_kl = numba.njit(_bisect_kl, error_model="numpy")
    samples, bounds, greedy = (policy == name for name in ("thompson", "ucb1", "epsilon_greedy"))

    def simulate(rng: np.random.Generator, rates: Any, rounds: int, replications: int) -> Any:
        arms = len(rates)
        everyone = np.zeros((replications, arms))
        for pulls in everyone:
            wins, average, inverse_root = np.zeros(arms), np.zeros(arms), np.zeros(arms)
            for t in range(rounds):
                if t < arms and not samples:
                    arm = t
                elif greedy and rng.random() < EPSILON:
                    arm = int(arms * rng.random())
                else:
                    log_t = 0.0 if samples or greedy else math.log(t)
                    arm, top, width = 0, -1.0, math.sqrt(2 * log_t)
                    for a in range(arms):
                        if samples:
                            index = rng.beta(wins[a] + 1, pulls[a] - wins[a] + 1)
                        elif bounds:
                            index = average[a] + width * inverse_root[a]
                        else:
                            index = (
                                average[a] if greedy else bisect_kl(average[a], log_t / pulls[a])
                            )
                        if index > top:
                            arm, top = a, index
                pulls[arm] += 1
                wins[arm] += rng.random() < rates[arm]
                average[arm] = wins[arm] / pulls[arm]
                if bounds:
                    inverse_root[arm] = 1 / math.sqrt(pulls[arm])
        return everyone

    compiled, rates = numba.njit(simulate, error_model="numpy"), np.array(means)
    compiled(np.random.default_rng(), rates, 1, 1)
    rng = np.random.default_rng(1)
    return lambda: _regret(compiled(rng, rates, rounds, replications), means)


class PlainRule:
    """A planner in plain Python, as the Mesa peer and the product's adapter both run it."""

    def __init__(self, arms: int, random: random.Random, policy: str) -> None:
        self.policy, self.random, self.pulls, self.wins = policy, random, [0] * arms, [0.0] * arms

    def recommend(self, round: int) -> int:
        t, arms, seen = round - 1, len(self.pulls), zip(self.wins, self.pulls)  # noqa: B905
        if self.policy == "thompson":
            index = [self.random.betavariate(w + 1, n - w + 1) for w, n in seen]
        elif t < arms:
            return t
        elif self.policy == "ucb1":
            width = 2 * math.log(t)
            index = [w / n + math.sqrt(width / n) for w, n in seen]
        elif self.random.random() < EPSILON:
            return self.random.randrange(arms)
        else:
            index = [w / n for w, n in seen]
        return index.index(max(index))

    def observe(self, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.wins[arm] += reward


def with_mesa(policy: str, means: Sequence[float], rounds: int, replications: int) -> Work:
    """An ordinary Mesa model for each replication, with no DataCollector."""
    import mesa

    class Consumer(mesa.Agent):  # type: ignore[misc]
        def step(self) -> None:
            arm = self.model.planner.recommend(self.model.steps)
            self.model.planner.observe(arm, int(self.random.random() < means[arm]))

    class World(mesa.Model):  # type: ignore[misc]
        def __init__(self, seed: int) -> None:
            super().__init__(rng=seed)
            self.planner = PlainRule(len(means), self.random, policy)
            Consumer(self)

        def step(self) -> None:
            self.agents_by_type[Consumer].do("step")

    def work() -> float:
        worlds = [World(seed) for seed in range(replications)]
        for world in worlds:
            for _ in range(rounds):
                world.step()
        return _regret([world.planner.pulls for world in worlds], means)

    return work
