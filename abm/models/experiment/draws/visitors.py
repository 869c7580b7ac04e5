"""Who sees which arm, and what a covariate tells of them."""

import math

import numpy as np

from abm.core.arrays import Floats, Keys
from abm.core.compiled import kernel
from abm.core.streams import normal, uniform
from abm.models.experiment.evidence import Cohort


@kernel
def split(shares: Floats, traffic: float, keys: Keys, day: int, visitors: Floats) -> None:
    """Round the shares to whole visitors, so that each is right on average."""
    size = len(keys)
    reached, given = np.empty(size), np.zeros(size)
    for r in range(size):
        reached[r] = 0.0005 + 0.999 * uniform(keys[r], day)  # clear of the sum's rounding error
    for a in range(len(shares)):
        for r in range(size):
            reached[r] += traffic * shares[a, r]
            whole = np.floor(reached[r])
            visitors[a, r], given[r] = whole - given[r], whole


def round_robin(visitors: float, arms: int) -> Floats:
    """How many each arm has when the visitors are dealt out in turn, from the last arm down."""
    return (visitors + np.arange(arms, dtype=float)) // arms


@kernel
def adjust(raw: Cohort, means: Floats, correlation: float, keys: Keys, day: int) -> Cohort:
    """Take out of each visitor's result, whose true mean is given, what a covariate predicts.

    Her deviation d from the mean becomes d (1 − ρ² + ρ √(1 − ρ²) Z), for a standard normal Z. That
    keeps the mean and the heavy tail, and leaves 1 − ρ² of the variance. The sum is drawn, and the
    scatter about the sample's own mean is set to its expectation, so that it is never negative.
    """
    left = 1 - correlation**2
    out = Cohort(raw.shares, raw.visitors, np.empty_like(means), np.empty_like(means))
    for a in range(len(means)):
        for r in range(means.shape[1]):
            out.totals[a, r] = normal(keys[a, r], day)
        for r in range(means.shape[1]):
            count, mean = raw.visitors[a, r], means[a, r]
            share, lead = 1 / max(count, 1.0), raw.totals[a, r] - count * mean
            scatter = max(raw.squares[a, r] - mean * (raw.totals[a, r] + lead), 0.0)
            noise = correlation * math.sqrt(left * scatter) * out.totals[a, r]
            out.totals[a, r] = total = count * mean + left * lead + noise
            within = scatter - share * (left * lead * lead + (1 - left) * scatter)
            out.squares[a, r] = total * total * share + left * max(within, 0.0)
    return out
