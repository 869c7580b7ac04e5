"""From the visitors so far to each variant's z, lift and interval.

Where the split changes from day to day, pooled means confuse the arms with the days: one arm has
more weekend visitors, or more whose orders are still to come. So each variant is compared with the
control under overlap weights (Li, Morgan and Zaslavsky, 2018): a visitor counts by the other arm's
part of the pair's traffic on her day. Both means then have the same mix of days. Under an even
split they are the plain means.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from abm.core.arrays import Floats, zeros
from abm.core.compiled import formula, kernel


class Cohort(NamedTuple):
    """One day's visitors, and what they have brought so far. Each is (arm, replication)."""

    shares: Floats
    visitors: Floats
    totals: Floats
    squares: Floats


class Sums(NamedTuple):
    """The cohorts added up.

    The first three are plain, as (arm, replication). The rest are weighted by w or by w², as
    (side, variant, replication), where side 0 is the control and side 1 the variant.
    """

    visitors: Floats
    totals: Floats
    squares: Floats
    w_visitors: Floats
    w_totals: Floats
    ww_visitors: Floats
    ww_totals: Floats
    ww_squares: Floats

    @classmethod
    def empty(cls, arms: int, size: int) -> Self:
        """The sums of no visitors."""
        return cls(*zeros((3, arms, size)), *zeros((5, 2, arms - 1, size)))


class Comparisons(NamedTuple):
    """Each variant against the control, as (variant, replication).

    The variances are those of the two means; `pooled` is that of their difference if the arms are
    equal. `bound` is the z that the design asks for. `naive` is the lift from plain means.
    """

    mean: Floats
    control: Floats
    variance: Floats
    control_variance: Floats
    pooled: Floats
    bound: Floats
    naive: Floats
    naive_stderr: Floats


@kernel
def add_cohort(cohort: Cohort, sums: Sums) -> None:
    """Add a day's visitors to the sums."""
    arms, size = cohort.shares.shape
    for a in range(arms):
        for r in range(size):
            sums.visitors[a, r] += cohort.visitors[a, r]
            sums.totals[a, r] += cohort.totals[a, r]
            sums.squares[a, r] += cohort.squares[a, r]
    weight, shares = np.empty(size), cohort.shares
    for v in range(arms - 1):
        for side in range(2):
            own, other = side * (v + 1), (1 - side) * (v + 1)
            visitors, totals = cohort.visitors[own], cohort.totals[own]
            for r in range(size):
                weight[r] = shares[other, r] / max(shares[own, r] + shares[other, r], 1e-300)
            for r in range(size):
                sums.w_visitors[side, v, r] += weight[r] * visitors[r]
                sums.ww_visitors[side, v, r] += weight[r] ** 2 * visitors[r]
            for r in range(size):
                sums.w_totals[side, v, r] += weight[r] * totals[r]
                sums.ww_totals[side, v, r] += weight[r] ** 2 * totals[r]
            for r in range(size):
                sums.ww_squares[side, v, r] += weight[r] ** 2 * cohort.squares[own, r]


@kernel
def compare(sums: Sums, testing: Floats, out: Comparisons) -> None:
    """Update the variants that are still `testing`. The others keep their last comparison."""
    size = testing.shape[1]
    mean, variance, inverse_size = np.empty((2, size)), np.empty((2, size)), np.empty((2, size))
    pooled, naive, stderr = np.empty(size), np.empty(size), np.empty(size)
    for v in range(len(testing)):
        for side in range(2):
            for r in range(size):
                scale = 1 / max(sums.w_visitors[side, v, r], 1e-100)
                m, weight = sums.w_totals[side, v, r] * scale, sums.ww_visitors[side, v, r]
                scatter = sums.ww_squares[side, v, r] - m * (
                    2 * sums.ww_totals[side, v, r] - m * weight
                )
                mean[side, r], variance[side, r] = m, max(scatter, 0.0) * scale * scale
                inverse_size[side, r] = weight * scale * scale if weight > 0 else 1e100
        totals, squares = sums.totals, sums.squares
        for r in range(size):
            scale = 1 / max(sums.visitors[0, r] + sums.visitors[v + 1, r], 1.0)
            m = (totals[0, r] + totals[v + 1, r]) * scale
            each = max((squares[0, r] + squares[v + 1, r]) * scale - m * m, 0.0)
            pooled[r] = each * (inverse_size[0, r] + inverse_size[1, r])
        for r in range(size):
            own, other = 1 / sums.visitors[v + 1, r], 1 / sums.visitors[0, r]
            m, control = totals[v + 1, r] * own, totals[0, r] * other
            scale = 1 / control if control > 0 else np.nan
            error = (squares[v + 1, r] * own - m * m) * own
            error += (m * scale) ** 2 * (squares[0, r] * other - control * control) * other
            naive[r], stderr[r] = m * scale - 1, math.sqrt(abs(error)) * scale
        _update(testing[v], mean[1], out.mean[v])
        _update(testing[v], mean[0], out.control[v])
        _update(testing[v], variance[1], out.variance[v])
        _update(testing[v], variance[0], out.control_variance[v])
        _update(testing[v], pooled, out.pooled[v])
        _update(testing[v], naive, out.naive[v])
        _update(testing[v], stderr, out.naive_stderr[v])


@formula
def _update(where: Floats, new: Floats, out: Floats) -> None:
    for r in range(len(out)):
        fresh, old = new[r], out[r]
        out[r] = fresh if where[r] else old


@formula
def z_score(
    mean: float,
    control: float,
    variance: float,
    control_variance: float,
    pooled: float,
    lift: float,
) -> float:
    """The z for the hypothesis that the true lift is `lift`.

    It takes the larger of two variances. The pooled one is too small if a small arm varies more
    than a large one; the arms' own are too small if a small arm has had no large order yet.
    """
    ratio = 1 + lift
    spread = max(variance + ratio * ratio * control_variance, ratio * pooled)
    return (mean - ratio * control) / math.sqrt(spread) if spread > 0 else 0.0


@formula
def lift_interval(
    mean: float, control: float, variance: float, control_variance: float, pooled: float, z: float
) -> tuple[float, float]:
    """The lifts that `z_score` does not put beyond ±z: Fieller's (1954) interval, widened."""
    if not pooled > 0:
        return -math.inf, math.inf
    zz, cross = z * z, mean * control
    quadratic, constant = control * control - zz * control_variance, mean * mean - zz * variance
    root = math.sqrt(max(cross * cross - quadratic * constant, 0.0))
    if quadratic > 0 and control > 0:
        low, high = (cross - root) / quadratic, (cross + root) / quadratic
    else:  # the control may be 0, so the lift has no upper limit
        low, high = constant / (cross + root) if constant > 0 and mean > 0 else -math.inf, math.inf
    if mean >= 0 and control >= 0:
        middle = cross + zz * pooled / 2
        far = middle + math.sqrt(middle * middle - cross * cross)
        low, high = min(low, mean * mean / far), max(high, far / (control * control))
    return low - 1, high - 1
