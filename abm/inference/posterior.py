"""A posterior for a mean that assumes no distribution, and the chance that an arm is the best."""

from typing import TypeVar

import numpy as np

from abm.core.arrays import Floats
from abm.core.compiled import formula, kernel

Real = TypeVar("Real", float, Floats)
_CELLS = 24
_REACH = 3.5  # standard deviations


@formula
def mean_posterior(
    count: Real, total: Real, squares: Real, low: float, high: float
) -> tuple[Real, Real]:
    """The posterior mean and standard deviation of a mean, from a sample's count and sums.

    The posterior is the Bayesian bootstrap's (Rubin, 1981), with one prior observation at `low`
    and one at `high`. For successes and failures that is Beta(1 + successes, 1 + failures).
    """
    share = 1 / (count + 2)
    mean = (total + low + high) * share
    variance = (squares + low * low + high * high) * share - mean * mean
    return mean, np.sqrt(np.abs(variance) / (count + 3))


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
def _integrate(mean: Floats, inverse: Floats, low: Floats, high: Floats, out: Floats) -> None:
    arms, size = mean.shape
    before, after, product = np.zeros((arms, size)), np.empty((arms, size)), np.empty(size)
    for cell in range(_CELLS + 1):
        place, product[:] = (cell / _CELLS) ** 1.5, 1.0
        for a in range(arms):
            was, now, centre, scale = before[a], after[a], mean[a], inverse[a]
            for r in range(size):
                edge = low[r] + (high[r] - low[r]) * place
                now[r] = _normal_cdf((edge - centre[r]) * scale[r])
            for r in range(size):
                product[r] *= (was[r] + now[r]) / 2
        for a in range(arms):
            was, now, chance = before[a], after[a], out[a]
            for r in range(size):
                chance[r] += product[r] * max(now[r] - was[r], 0.0) / (now[r] + was[r])
        before, after = after, before


def chance_of_best(mean: Floats, sd: Floats) -> Floats:
    """Each arm's chance of being the highest of independent normals, to within 0.02.

    The arrays are (arm, replication). The range of the highest draw is cut into cells, finer at
    the low end, where any narrow posterior that matters lies. An arm gains its own chance of a
    cell times the others' chances of being below the cell's middle.
    """
    low, high = (mean - _REACH * sd).max(axis=0), (mean + _REACH * sd).max(axis=0)
    _integrate(mean, 1 / np.maximum(sd, 1e-300), low, high, chances := np.zeros_like(mean))
    return chances / sum(chances)  # NumPy's own sum may depend on the batch's size
