"""The sum of many orders' values, and of their squares.

A heavy tail is what breaks a test, so the 10 to 20 most extreme orders of a day are drawn one by
one. The rest have no tail left, and their two sums are drawn as a pair of normals with the exact
means and covariances. A day with fewer than 20 orders has them all drawn one by one.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Floats, Keys, zeros
from abm.core.compiled import formula, kernel
from abm.core.streams import Streams, bits, normal, uniform
from abm.models.experiment.draws.binomial import fill_binomial
from abm.models.experiment.outcomes import OrderValues

_EXTREME = 10
_HALVINGS = 48
_BITS = 7  # each halving of the tail is tabulated in 2^_BITS cells
_CELLS = _HALVINGS << _BITS
_ONE = int(np.float64(1).view(np.int64))


class ValueTables(NamedTuple):
    """Each arm's order values, ready to draw from. The first axis runs over arms.

    `values` has two equally likely values for each cell, which have the cell's mean and variance.
    The others describe, for each n, the orders outside the most extreme share 2^−n: a value's
    `mean` and `sd`, and its square's mean, part that moves with the value, and remaining spread.
    """

    values: Floats
    mean: Floats
    sd: Floats
    square_mean: Floats
    square_slope: Floats
    square_sd: Floats


@functools.lru_cache(maxsize=1)  # planning asks for the control's again and again
def _tabulate(orders: OrderValues) -> tuple[Floats, ...]:
    edges = (_ONE - (np.arange(_CELLS + 1) << (52 - _BITS))).view(np.float64)
    edges[-1] = 0
    weights = -np.diff(edges)
    centre, square = (-np.diff(orders.partial_moment(n, edges)) / weights for n in (1, 2))
    spread = np.sqrt(np.maximum(square - centre**2, 0))
    values = np.column_stack([centre - spread, centre + spread])
    unit = abs(values).max()  # so that fourth powers stay finite
    below = np.cumsum([weights * ((values / unit) ** n).mean(axis=1) for n in range(5)], axis=1)
    moments = below[:, np.maximum((np.arange(_HALVINGS) << _BITS) - 1, 0)]
    first, second, third, fourth = moments[1:] / moments[0]
    sd = np.sqrt(np.maximum(second - first**2, 0))
    slope = np.divide(third - first * second, sd, out=np.zeros_like(sd), where=sd > 1e-6 * first)
    rest = np.sqrt(np.maximum(fourth - second**2 - slope**2, 0))
    return values.ravel(), first * unit, sd * unit, *(x * unit**2 for x in (second, slope, rest))


def tabulate(arms: Sequence[OrderValues]) -> ValueTables:
    """The tables for these arms."""
    tables = {orders: _tabulate(orders) for orders in set(arms)}
    return ValueTables(*map(np.array, zip(*(tables[orders] for orders in arms), strict=True)))


@formula
def _halvings(orders: float) -> int:
    return max(int(np.float64(orders / _EXTREME).view(np.int64) - _ONE) >> 52, 0)


@kernel
def fill_extreme_share(orders: Floats, out: Floats) -> None:
    """The share of so many orders that is drawn one by one. The arrays are flat."""
    for i in range(len(out)):
        out[i] = np.int64(_ONE - (_halvings(orders[i]) << 52)).view(np.float64)


@kernel
def add_values(
    tables: ValueTables,
    orders: Floats,
    extreme: Floats,
    scales: Floats,
    keys: Keys,
    position: int,
    totals: Floats,
    squares: Floats,
) -> None:
    """Add up the values of `orders`, of which so many are `extreme`, as (arm, replication)."""
    size = orders.shape[1]
    streams, first, second = np.empty(size, np.uint64), np.empty(size), np.empty(size)
    for a in range(len(orders)):
        key, values = keys[a], tables.values[a]
        for r in range(size):
            streams[r] = bits(key[r], position)
        for r in range(size):
            first[r] = normal(streams[r], 0)
        for r in range(size):
            second[r] = normal(streams[r], 1)
        for r in range(size):
            if orders[a, r] == 0:
                continue
            n, rest = _halvings(orders[a, r]), orders[a, r] - extreme[a, r]
            root = math.sqrt(rest)
            total = rest * tables.mean[a, n] + root * tables.sd[a, n] * first[r]
            noise = tables.square_slope[a, n] * first[r] + tables.square_sd[a, n] * second[r]
            square = rest * tables.square_mean[a, n] + root * noise
            square = max(square, total * total / max(rest, 1.0))
            for i in range(int(extreme[a, r])):
                depth = _ONE - int(np.float64(uniform(streams[r], i + 2)).view(np.int64))
                half_cell = (depth >> (51 - _BITS)) + (n << (_BITS + 1))
                value = values[np.uint64(min(half_cell, 2 * _CELLS - 1))]
                total, square = total + value, square + value * value
            totals[a, r] += total * scales[a, r]
            squares[a, r] += square * scales[a, r] ** 2


class Orders:
    """Draws the orders of some arms, whose values are `scales` times the `tables`', or else 1."""

    def __init__(self, tables: ValueTables | None, scales: Floats, streams: Streams) -> None:
        self.tables, self.scales = tables, scales
        self.order_keys, self.tail_keys, self.value_keys = (
            streams.role(name).grid(len(scales)) for name in ("orders", "tails", "values")
        )
        self.counts, self.extreme, self.shares = (zeros(scales.shape) for _ in range(3))

    def add(
        self, visitors: Floats, chances: Floats, position: int, totals: Floats, squares: Floats
    ) -> Floats:
        """Add to the sums what these visitors bring, and return the numbers of their orders."""
        counts, extreme, shares = self.counts, self.extreme, self.shares.ravel()
        keys = self.order_keys.ravel()
        fill_binomial(visitors.ravel(), chances.ravel(), keys, position, counts.ravel())
        if self.tables is None:
            totals += counts
            squares += counts
            return counts
        fill_extreme_share(counts.ravel(), shares)
        fill_binomial(counts.ravel(), shares, self.tail_keys.ravel(), position, extreme.ravel())
        drawn = counts, extreme, self.scales, self.value_keys, position
        add_values(self.tables, *drawn, totals, squares)
        return counts
