"""Two raters under correlated agreement, each with a total for all four pure strategies."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.simulators import Draws

_REPORTS = np.array([[0, 1], [1, 0], [0, 0], [1, 1]])  # truthful, flipped, and the two constants


def _play(
    rng: np.random.Generator, joint: list[float], rounds: int, score: Callable[[Any], Any]
) -> Any:
    """The strategies played, as (round, rater, replication): those with the highest score."""
    size = 10_000
    totals, played = np.zeros((2, size, 4)), np.empty((rounds, 2, size), np.int8)
    before = np.zeros((2, size, 1), int)
    for round in range(rounds):
        signals = np.stack(divmod(rng.choice(4, size, p=joint), 2))
        played[round] = score(totals).argmax(axis=2)
        peer, options = _REPORTS[played[round], signals][::-1, :, None], _REPORTS.T[signals]
        totals += (round > 0) * (1.0 * (options == peer) - (options == before))
        before = peer
    return played


def rerun(rng: np.random.Generator) -> Draws:
    def hedge(rate: float) -> Callable[[Any], Any]:
        return lambda totals: rate * totals + rng.gumbel(size=totals.shape)

    def leader(noise: float) -> Callable[[Any], Any]:
        return lambda totals: totals + noise * rng.random(totals.shape)

    played = _play(rng, [0.4, 0.1, 0.1, 0.4], 100, hedge(0.5))
    for round in (20, 50, 100):
        for strategy, name in enumerate(("truthful", "permuted")):
            yield f"hedge is {name} in round {round}", (played[round - 1] == strategy).all(axis=0)
    rules = {
        "hedge at rate ln(3)/2": hedge(math.log(3) / 2),
        "hedge at rate 1": hedge(1),
        "follow_the_leader": leader(0.5),  # totals are whole numbers, so this only breaks ties
        "perturbed_leader": leader(8),
    }
    for name, score in rules.items():
        played = _play(rng, [0.4, 0.2, 0.2, 0.2], 800, score)
        for round in (51, 101, 201, 401):
            settled = (played[round - 1 :] == played[-1]).all(axis=0).mean(axis=0)
            yield (
                f"{name} has converged by round {round}",
                settled * (played[-1, 0] == played[-1, 1]),
            )
