"""The two models of competition as a researcher would write them: scalar loops in numba."""

# mypy: allow-untyped-decorators, allow-untyped-calls

import itertools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from scipy import optimize

EPSILONS = {"thompson": -1.0, "greedy": 0.0, "epsilon_greedy": 0.05}  # below 0, it samples
INSTANCES: dict[str, Callable[[np.random.Generator, int], Any]] = {
    "heavy tail": lambda rng, worlds: rng.beta(0.6, 0.6, (worlds, 10)),
    "needle": lambda rng, worlds: np.tile([0.7] + [0.5] * 9, (worlds, 1)),
    "uniform": lambda rng, worlds: rng.uniform(0.25, 0.75, (worlds, 10)),
}


@numba.njit
def _shares(rng: Any, worlds: Any, epsilons: Any, alone: Any, noise: float, rounds: int) -> Any:
    shares, arms = np.zeros(len(worlds)), worlds.shape[1]
    for world, means in enumerate(worlds):
        a, b, history = np.ones((2, arms)), np.ones((2, arms)), np.zeros((2, 100))
        served, total = np.zeros(2, np.int64), np.zeros(2)
        for customer in range(-alone[0] - alone[1], rounds):
            if customer < 0:
                firm = int(customer >= -alone[1])
            else:
                first, second = total[0] / min(served[0], 100), total[1] / min(served[1], 100)
                coin = first == second or (noise > 0 and rng.random() < noise)
                firm = int(rng.random() < 0.5) if coin else int(second > first)
                shares[world] += (1 - firm) / rounds
            pulled, highest, ties = 0, -1.0, 1
            if epsilons[firm] > 0 and rng.random() < epsilons[firm]:
                pulled = int(rng.random() * arms)
            else:
                for arm in range(arms):
                    wins, losses = a[firm, arm], b[firm, arm]
                    score = rng.beta(wins, losses) if epsilons[firm] < 0 else wins / (wins + losses)
                    ties = 1 if score > highest else ties + (score == highest)
                    if score > highest or (score == highest and rng.random() * ties < 1):
                        pulled, highest = arm, score
            reward = 1.0 if rng.random() < means[pulled] else 0.0
            a[firm, pulled] += reward
            b[firm, pulled] += 1 - reward
            total[firm] += reward - history[firm, served[firm] % 100]
            history[firm, served[firm] % 100] = reward
            served[firm] += 1
    return shares


def shares(
    rng: np.random.Generator,
    planners: tuple[str, str],
    worlds: int,
    instance: str = "heavy tail",
    alone: tuple[int, int] = (20, 20),
    noise: float = 0.0,
    rounds: int = 2000,
) -> Any:
    """The first platform's market share in each world."""
    epsilons = tuple(EPSILONS[name] for name in planners)
    return _shares(rng, INSTANCES[instance](rng, worlds), epsilons, alone, float(noise), rounds)


@numba.njit
def _learn(rng: Any, payoffs: Any, first: Any, decay: float, discount: float) -> Any:
    (states, sellers), prices = payoffs.shape, len(first)
    q, greedy = (
        np.zeros((sellers, states, prices)) + first,
        np.full((sellers, states), first.argmax()),
    )
    posted, state = np.zeros(sellers, np.int64), int(rng.random() * states)
    epsilon, shrink, rounds, last_change = 1.0, np.exp(-decay), 0, 0
    while rounds < last_change + 100_000:
        rounds, following = rounds + 1, 0
        for i in range(sellers):
            luck = rng.random()
            posted[i] = int(luck / epsilon * prices) if luck < epsilon else greedy[i, state]
            following = following * prices + posted[i]
        for i in range(sellers):
            price, leader = posted[i], greedy[i, state]
            ahead = q[i, following, greedy[i, following]]
            step = 0.15 * (payoffs[following, i] + discount * ahead - q[i, state, price])
            q[i, state, price] += step
            if q[i, state, price] > q[i, state, leader]:
                greedy[i, state] = price
            elif price == leader and step < 0:
                greedy[i, state] = q[i, state].argmax()
            if greedy[i, state] != leader:
                last_change = rounds
        state, epsilon = following, epsilon * shrink
    return greedy, state, rounds


def sellers(
    rng: np.random.Generator, runs: int, count: int = 2, decay: float = 4e-6, discount: float = 0.95
) -> Any:
    """Each run's profit gain, the length of its limit cycle, and its rounds, on logit demand."""

    def profits(prices: Any) -> Any:
        weights = np.exp((2 - np.asarray(prices)) / 0.25)
        return (np.asarray(prices) - 1) * weights / (1 + weights.sum(axis=-1, keepdims=True))

    def best(profit: Callable[[float], float]) -> float:
        return float(optimize.fminbound(lambda price: -profit(price), 1, 3, xtol=1e-10))

    def response(rivals: float) -> float:
        return best(lambda price: profits([price] + [rivals] * (count - 1))[0])

    nash = optimize.brentq(lambda price: response(price) - price, 1, 2)
    monopoly = best(lambda price: profits([price] * count)[0])
    low, high = (profits([price] * count)[0] for price in (nash, monopoly))
    grid = nash + (monopoly - nash) * np.linspace(-0.1, 1.1, 15)
    payoffs = profits(list(itertools.product(grid, repeat=count)))
    first, found = payoffs[:, 0].reshape(15, -1).mean(axis=1) / (1 - discount), []
    for _ in range(runs):
        greedy, state, rounds = _learn(rng, payoffs, first, decay, float(discount))
        path = []
        while state not in path:
            path.append(state)
            state = np.ravel_multi_index(greedy[:, state], [15] * count)
        cycle = path[path.index(state) :]
        found.append(((payoffs[cycle].mean() - low) / (high - low), len(cycle), rounds))
    return np.transpose(found)
