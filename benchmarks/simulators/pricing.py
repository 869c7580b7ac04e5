"""The ellipsoid, with its whole matrix, and gradient descent, on the orthant in a scalar loop."""

import itertools
import math

import numba
import numpy as np

from benchmarks.simulators import Draws

ROUNDS, RUNS = 10_000, 100
BUYERS = (("first", 0), ("first", 10), ("first", 100), ("random", 10), ("random", 100))


@numba.njit  # type: ignore[untyped-decorator]
def _prices(
    items: np.ndarray, felt: np.ndarray, lies: np.ndarray, cuts: bool, earns: bool, margin: float
) -> np.ndarray:
    """The prices that a seller wants, for buyers with these `felt` values and rounds of lies."""
    d, prices = items.shape[1], np.empty(ROUNDS)
    centre, matrix = np.zeros(d), np.eye(d)
    narrow = max(d * d / ROUNDS if earns else 1e-9, 4 * d * margin)
    for t in range(ROUNDS):
        x = items[t]
        reach, prices[t] = matrix @ x, x @ centre
        spread = math.sqrt(max(x @ reach, 0.0))
        side = 1 if (min(max(prices[t], 0), 1) <= felt[t]) != lies[t] else -1
        if not cuts:
            centre += side * min(0.5, math.sqrt(2 / (t + 1))) * x
            centre /= max(1, math.sqrt(centre @ centre))
        elif 2 * spread > narrow:
            depth, reach = -margin / spread, reach / spread
            centre += side * (1 + d * depth) / (d + 1) * reach
            matrix -= 2 * (1 + d * depth) / ((d + 1) * (1 + depth)) * np.outer(reach, reach)
            matrix *= d * d * (1 - depth * depth) / (d * d - 1)
        elif earns:
            prices[t] -= spread + margin
    return prices


def _losses(
    rng: np.random.Generator, kind: str, earns: bool, d: int, lying: tuple[str, int], sd: float
) -> dict[str, float]:
    vectors = abs(rng.normal(size=(ROUNDS + 1, d)))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    items, value = vectors[1:], vectors[1:] @ vectors[0]
    lies = (np.arange(ROUNDS) if lying[0] == "first" else rng.permutation(ROUNDS)) < lying[1]
    felt, margin = rng.normal(value, sd), sd * math.sqrt(4 * math.log(ROUNDS))
    price = _prices(items, felt, lies, kind == "ellipsoid", earns, margin).clip(0, 1)
    if earns:
        return {"regret": (value - price * (price <= value)).sum()}
    return {
        "absolute_loss": abs(value - price).sum(),
        "ball_loss": (abs(value - price) > 0.05).sum(),
    }


def rerun(rng: np.random.Generator) -> Draws:
    sellers = ("ellipsoid", False), ("ellipsoid", True), ("gradient_descent", False)
    for (kind, earns), d, (strategy, budget) in itertools.product(sellers, (5, 10), BUYERS):
        runs = [_losses(rng, kind, earns, d, (strategy, budget), 0.0) for _ in range(RUNS)]
        for loss in runs[0]:
            text = f"{kind}'s {loss} at d = {d} ({budget} lies, {strategy})"
            yield text, [run[loss] for run in runs]
    runs = [_losses(rng, "ellipsoid", True, 5, BUYERS[0], 0.001) for _ in range(RUNS)]
    yield "ellipsoid's regret with noise of 0.001", [run["regret"] for run in runs]
