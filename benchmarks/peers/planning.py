"""Day-level simulations of an A/B test in vectorised NumPy, as one would write them by hand.

They keep the books that a plan needs (what is shipped, when, the regret and the lift's error), and
drop the replications that have decided.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from abm.core.arrays import Floats

_BLOCK = 5000  # replications whose arrays stay in cache
_DRAWS = 100  # from the posteriors, for each day's split


def _chance_of_best(rng: np.random.Generator, counts: Floats, totals: Floats) -> Floats:
    """By Monte Carlo on normal posteriors. All replications share the noise, which is quickest."""
    mean = (totals + 1) / (counts + 2)
    sd = np.sqrt(mean * (1 - mean) / (counts + 3))
    noise = rng.standard_normal((len(mean), _DRAWS, 1)).astype(np.float32)
    draws = mean[:, None].astype(np.float32) + sd[:, None].astype(np.float32) * noise
    return np.asarray((draws == draws.max(axis=0)).mean(axis=1))


def _block(
    rng: np.random.Generator, design: str, rates: Floats, traffic: int, days: int, size: int
) -> Floats:
    arms = len(rates)
    lift = 3.19 * (2 * arms * (1 / rates[0] - 1) / traffic / days) ** 0.5  # a fixed test's reach
    alpha, gaps = 0.05 / (arms - 1), rates.max() - rates
    looks = {
        "fixed": {days: 2.349},
        "group_sequential": {
            -(-days * k // 5): -special.ndtri(alpha / 2) * 1.02 * (5 / k) ** 0.5
            for k in range(1, 6)
        },
    }.get(design)
    counts, totals = np.zeros((2, arms, size))
    shares, running = np.full((arms, size), 1 / arms), np.arange(size)
    shipped, decided, regret, error = out = np.zeros((4, size))
    for day in range(1, days + 1):
        visitors = (shares * traffic).astype(int) if design == "thompson" else traffic // arms
        totals += rng.binomial(visitors, rates[:, None], totals.shape)
        counts += visitors
        if looks and day not in looks:
            continue
        means, pooled = totals / counts, (totals[1:] + totals[0]) / (counts[1:] + counts[0])
        variance = pooled * (1 - pooled) * (1 / counts[1:] + 1 / counts[0]) + 1e-300
        z, gain = (means[1:] - means[0]) / np.sqrt(variance), (lift * rates[0]) ** 2 / variance
        bound = looks[day] if looks else np.sqrt((1 + 1 / gain) * np.log((1 + gain) / alpha**2))
        wins = (z >= bound).any(axis=0)
        ends = wins | (day == days)
        leader, who = means[1:, ends].argmax(axis=0) + 1, running[ends]
        shipped[who], decided[who], regret[who] = wins[ends], day, gaps @ counts[:, ends]
        error[who] = means[leader, ends] / (means[0, ends] + 1e-300) - rates[leader] / rates[0]
        counts, totals, running = counts[:, ~ends], totals[:, ~ends], running[~ends]
        if design == "thompson":
            shares = 0.1 + (1 - 0.1 * arms) * _chance_of_best(rng, counts, totals)
    return out


def numpy_days(
    design: str, rates: Sequence[float], traffic: int, days: int, replications: int
) -> Callable[[], float]:
    """The share of runs that ship a variant, for four arms."""

    def work() -> float:
        rng, sizes = (
            np.random.default_rng(1),
            np.diff([*range(0, replications, _BLOCK), replications]),
        )
        blocks = [_block(rng, design, np.array(rates), traffic, days, size) for size in sizes]
        return float(np.hstack(blocks)[0].mean())

    return work


def numpy_revenue(
    rates: Sequence[float], sigma: float, traffic: int, days: int, replications: int
) -> Callable[[], float]:
    """The same for a fixed test of log-normal revenue. To keep the tail, it draws every order."""

    def work() -> float:
        rng, arms, shipped = np.random.default_rng(1), len(rates), 0
        size = traffic // arms * days
        for _ in range(replications):
            orders = rng.binomial(traffic // arms, rates, (days, arms)).sum(axis=0)
            values = np.exp(sigma * rng.standard_normal(orders.sum(), np.float32))
            starts = np.cumsum(orders) - orders
            mean, square = (np.add.reduceat(x, starts) / size for x in (values, values * values))
            variance = (square - mean**2) / size
            shipped += ((mean[1:] - mean[0]) / np.sqrt(variance[1:] + variance[0])).max() >= 2.349
        return shipped / replications

    return work
