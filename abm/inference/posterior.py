"""A posterior for a mean that assumes no distribution, and the chance that an arm is the best."""

import math

import numpy as np

from abm.core.arrays import Floats
from abm.core.compiled import formula, kernel

_CELLS = 24
_REACH = 3.5  # standard deviations
_BLOCK = 256  # replications that are integrated together, in the fastest cache


@formula
def mean_posterior(
    count: float, total: float, squares: float, low: float, high: float
) -> tuple[float, float]:
    """The posterior mean and standard deviation of a mean, from a sample's count and sums.

    The posterior is the Bayesian bootstrap's (Rubin, 1981), with one prior observation at `low`
    and one at `high`. For successes and failures that is Beta(1 + successes, 1 + failures).
    """
    share = 1 / (count + 2)
    mean = (total + low + high) * share
    variance = (squares + low * low + high * high) * share - mean * mean
    return mean, math.sqrt(max(variance, 0.0) / (count + 3))


@formula
def _normal_cdf(z: float) -> float:
    """To 2e-7, by formula 26.2.19 of Abramowitz and Stegun."""
    x = min(abs(z), 8.0)
    base = 3.80036e-5 + x * (4.88906e-5 + x * 5.383e-6)
    base = 1 + x * (0.049867347 + x * (0.0211410061 + x * (0.0032776263 + x * base)))
    for _ in range(4):
        base *= base
    tail = 0.5 / base
    return 1 - tail if z > 0 else tail


@kernel
def chance_of_best(mean: Floats, sd: Floats, out: Floats) -> None:
    """Each arm's chance of being the highest of independent normals, to within 0.02.

    The arrays are (arm, replication). The range of the highest draw is cut into cells, finer at
    the low end, where any narrow posterior that matters lies. An arm gains its own chance of a
    cell times the others' chances of being below the cell's middle.
    """
    arms, size = mean.shape
    before, after = np.empty((arms, _BLOCK)), np.empty((arms, _BLOCK))
    inverse = np.empty((arms, _BLOCK))
    low, high, product = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, size, _BLOCK):
        count = min(_BLOCK, size - start)
        low[:], high[:], before[:] = -np.inf, -np.inf, 0.0
        for a in range(arms):
            centre, spread, chance = mean[a, start:], sd[a, start:], out[a, start:]
            for r in range(count):
                low[r] = max(low[r], centre[r] - _REACH * spread[r])
                high[r] = max(high[r], centre[r] + _REACH * spread[r])
            for r in range(count):
                inverse[a, r], chance[r] = 1 / max(spread[r], 1e-300), 0.0
        for cell in range(_CELLS + 1):
            place = (cell / _CELLS) ** 1.5
            product[:] = 1.0
            for a in range(arms):
                centre, was, now, scale = mean[a, start:], before[a], after[a], inverse[a]
                for r in range(count):
                    edge = low[r] + (high[r] - low[r]) * place
                    now[r] = _normal_cdf((edge - centre[r]) * scale[r])
                for r in range(count):
                    product[r] *= (was[r] + now[r]) / 2
            for a in range(arms):
                was, now, chance = before[a], after[a], out[a, start:]
                for r in range(count):
                    chance[r] += product[r] * max(now[r] - was[r], 0.0) / (now[r] + was[r])
            before, after = after, before
        product[:] = 0.0
        for a in range(arms):
            chance = out[a, start:]
            for r in range(count):
                product[r] += chance[r]
        for a in range(arms):
            chance = out[a, start:]
            for r in range(count):
                chance[r] /= product[r]
