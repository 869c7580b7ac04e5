"""Made-up tables of items, on all of which the default seller's design was tuned."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from abm.core.arrays import Array

ROWS = 5000
#: Gives values from the features x, an index z of them, normal noise e and uniform noise u.
Shape = Callable[[Array, Array, Array, Array], Array]


def _pick(u: Array, shares: list[float], levels: list[float]) -> Array:
    return np.asarray(np.array(levels)[np.searchsorted(np.cumsum(shares), u)])


FIRST: dict[str, tuple[int, Shape]] = {
    "log_normal_3": (3, lambda x, z, e, u: 100 * np.exp(0.7 * z + 0.3 * e)),
    "log_normal_40": (40, lambda x, z, e, u: 100 * np.exp(0.7 * z + 0.3 * e)),
    "wide_log_normal": (5, lambda x, z, e, u: 100 * np.exp(1.5 * z + 0.3 * e)),
    "pareto": (5, lambda x, z, e, u: 100 * np.exp(z / 2) / (1 - u) ** (2 / 3)),
    "linear": (10, lambda x, z, e, u: (100 + 20 * z + 5 * e).clip(1)),
    "non_buyers": (3, lambda x, z, e, u: _pick(u, [0.4], [100, 0]) * np.exp(0.3 * z + 0.1 * e)),
    "two_segments": (3, lambda x, z, e, u: _pick(u, [0.3], [100, 10]) * np.exp(z / 5 + e / 20)),
    "useless_features": (1, lambda x, z, e, u: 100 * np.exp(1.5 * e)),
}
SECOND: dict[str, tuple[int, Shape]] = {
    "exponential": (6, lambda x, z, e, u: -50 * np.log(u) * np.exp(0.5 * z)),
    "three_segments": (
        4,
        lambda x, z, e, u: _pick(u, [0.5, 0.3], [10, 35, 100]) * np.exp(0.3 * z + 0.1 * e),
    ),
    "big_spenders": (
        3,
        lambda x, z, e, u: _pick(u, [0.02], [300, 20]) * np.exp(0.4 * z + 0.15 * e),
    ),
    "interactions": (
        4,
        lambda x, z, e, u: 80 * np.exp(0.5 * z + 0.25 * x[:, 0] * x[:, 1] + 0.15 * e),
    ),
    "uneven_noise": (5, lambda x, z, e, u: 60 * np.exp(0.5 * z + 0.25 * np.exp(0.5 * z) * e)),
    "weak_features": (100, lambda x, z, e, u: 40 * np.exp(0.35 * z + 0.4 * e)),
    "saturating": (8, lambda x, z, e, u: 200 * np.exp(0.15 * e) / (1 + np.exp(-1.5 * z))),
    "round_numbers": (3, lambda x, z, e, u: 25 * np.round(3 * np.exp(0.4 * z + 0.2 * e))),
    "steps": (
        6,
        lambda x, z, e, u: (30 + 40 * (x[:, 0] > 0) + 60 * (x[:, 1] > 1)) * (0.7 + 0.6 * u),
    ),
    "free_riders": (
        12,
        lambda x, z, e, u: _pick(u, [0.8], [0, 1]) * (50 + 15 * z + 10 * e).clip(0),
    ),
}
THIRD: dict[str, tuple[int, Shape]] = {
    "three_price_points": (4, lambda x, z, e, u: _pick(u, [0.03, 0.42], [200, 50, 12])),
    "two_price_points": (4, lambda x, z, e, u: _pick(u, [0.002, 0.6], [160, 60, 20])),
    "ten_percent_buy": (4, lambda x, z, e, u: 100 * np.exp(0.4 * z + 0.2 * e) * (u < 0.1)),
    "two_percent_buy": (3, lambda x, z, e, u: 100 * np.exp(0.2 * z + 0.4 * e) * (u < 0.02)),
    "one_percent_buy": (3, lambda x, z, e, u: 100 * ndtr(e) * (u < 0.01)),
    "lower_segment_pays": (
        4,
        lambda x, z, e, u: np.exp(0.3 * z + 0.05 * e) * np.where(u < 0.1, 100, 30),
    ),
    "uniform": (4, lambda x, z, e, u: 100 * u),
    "who_buys_and_value": (
        4,
        lambda x, z, e, u: 100 * np.exp(0.3 * z + 0.08 * e) * (u < expit(x[:, 0] - 0.5 * x[:, 1])),
    ),
    "who_buys_only": (4, lambda x, z, e, u: 100 * np.exp(0.2 * e) * (u < expit(2 * z - 1))),
    "exactly_linear": (5, lambda x, z, e, u: (100 + 20 * z).clip(1)),
    "capped": (4, lambda x, z, e, u: (60 * np.exp(0.5 * z + 0.3 * e)).clip(0, 100)),
    "u_shaped": (3, lambda x, z, e, u: 50 * np.exp(0.2 * z + 0.15 * x[:, 0] ** 2 + 0.15 * e)),
    "predicted_segment": (
        4,
        lambda x, z, e, u: np.where(u < expit(1.5 * z - 1), 90, 30) * np.exp(0.15 * e),
    ),
    "additive": (6, lambda x, z, e, u: (50 + 20 * z + 25 * e).clip(0)),
    "two_slopes": (
        4,
        lambda x, z, e, u: (
            np.where(u < 0.5, 60 * np.exp(0.5 * x[:, 0]), 40 * np.exp(0.3 * x[:, 1]))
            * np.exp(0.1 * e)
        ),
    ),
    "little_noise": (6, lambda x, z, e, u: 100 * np.exp(0.4 * z + 0.03 * e)),
    "useless_20": (20, lambda x, z, e, u: 100 * np.exp(0.5 * e)),
    "bargain_hunters": (
        3,
        lambda x, z, e, u: 100 * np.exp(0.4 * z + 0.25 * e) * np.where(u < 0.05, 0.1, 1),
    ),
    "close_segments": (
        3,
        lambda x, z, e, u: np.exp(0.3 * z + 0.07 * e) * np.where(u < 0.5, 100, 60),
    ),
}


def tables(shapes: dict[str, tuple[int, Shape]], seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table by name. The value is in the column `v`."""
    rng = np.random.default_rng(seed)
    for name, (d, shape) in shapes.items():
        x, theta = rng.normal(size=(ROWS, d)), rng.normal(size=d)
        z, e, u = x @ theta / np.linalg.norm(theta), rng.normal(size=ROWS), rng.random(ROWS)
        yield name, pd.DataFrame(x).add_prefix("x").assign(v=shape(x, z, e, u)).round(5)
