"""Tables whose shape is drawn at random, to measure how often the default seller falls short."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, logit

from abm.core.arrays import Array
from benchmarks.peers.item_tables import ROWS


def _feature(rng: Generator) -> Array:
    normal, even = rng.normal(size=ROWS), rng.random(ROWS)
    column = [normal, even, np.exp(normal / 2), even < rng.uniform(0.1, 0.5)][rng.integers(4)]
    return np.asarray((column - column.mean()) / column.std())


def _index(rng: Generator, x: Array) -> Array:
    index = x @ (rng.normal(size=x.shape[1]) * rng.exponential(size=x.shape[1]))
    return np.asarray(index / index.std())


def _tastes(rng: Generator) -> tuple[str, Array]:
    """Factors whose logs have an sd of 0.05 to 1."""
    logs = {
        "normal": rng.normal(size=ROWS),
        "weibull": np.log(rng.exponential(size=ROWS)),
        "gumbel": rng.gumbel(size=ROWS),
        "pareto": rng.exponential(size=ROWS),
        "uniform": np.log(rng.uniform(0.2, 1, ROWS)),
    }
    name = str(rng.choice(list(logs)))
    spread = 0.05 * 20 ** rng.beta(1.5, 1.2) * (0.6 if name == "pareto" else 1)
    return f"{name} {spread:.2f}", np.exp(spread * logs[name] / logs[name].std())


def _table(rng: Generator) -> tuple[str, pd.DataFrame]:
    x = np.column_stack([_feature(rng) for _ in range(int(2 * 12 ** rng.random()))])
    signal = rng.choice([0, 0.1, 0.2, 0.4, 0.7, 1])
    z, (tastes, value) = signal * _index(rng, x), _tastes(rng)
    words = [f"d {x.shape[1]}", f"signal {signal}", tastes]

    def has(trait: str, chance: float) -> bool:
        words.extend([trait] * (found := rng.random() < chance))
        return found

    def some(share: float) -> Array:
        words[-1] += f" {share:.0%}"
        hint = has("hinted", 0.5) * _index(rng, x)
        return np.asarray(rng.random(ROWS) < expit(logit(share) + hint))

    if has("curved", 0.25):
        z += signal * (0.3 * x[:, 0] * x[:, 1] + 0.4 * np.cos(2 * x[:, 0])).clip(-2, 2)
    value *= np.logaddexp(0, 3 + 3 * z) if has("linear", 0.3) else np.exp(z)
    if has("segment", 0.25):
        value *= np.where(some(rng.uniform(0.05, 0.6)), 1.5 * 6 ** rng.random(), 1)
    if has("capped", 0.1):
        value = np.minimum(value, np.quantile(value, rng.uniform(0.6, 0.95)))
    value /= np.median(value)
    if has("price points", 0.15):
        step = rng.uniform(0.2, 0.7)
        value = np.exp(step * np.round(np.log(value) / step))
    if has("buyers", 0.35):
        value *= some(0.1 * 9 ** rng.random())
    return ", ".join(words), pd.DataFrame(x).add_prefix("x").assign(v=100 * value).round(5)


def random_tables(count: int, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table, named by its number and its traits. The value is in the column `v`."""
    for number in range(count):
        traits, table = _table(np.random.default_rng([seed, number]))
        yield f"{number}: {traits}", table
