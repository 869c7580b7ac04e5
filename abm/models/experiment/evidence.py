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

WINS, DROPPED = 1, -1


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
    equal. `bound` is the z that the design asks for. `naive` is the lift from plain means,
    whose variance is by the delta method.
    """

    mean: Floats
    control: Floats
    variance: Floats
    control_variance: Floats
    pooled: Floats
    bound: Floats
    naive: Floats
    naive_variance: Floats


@kernel
def add_cohort(cohort: Cohort, sums: Sums) -> None:
    """Add a day's visitors to the sums."""
    shares, visitors, totals, squares = cohort
    arms, size = shares.shape
    for a in range(arms):
        for r in range(size):
            sums.visitors[a, r] += visitors[a, r]
            sums.totals[a, r] += totals[a, r]
            sums.squares[a, r] += squares[a, r]
    for v, side in np.ndindex(arms - 1, 2):
        a, other = (v + 1, 0) if side else (0, v + 1)
        for r in range(size):
            w = shares[other, r] / max(shares[a, r] + shares[other, r], 1e-300)
            sums.w_visitors[side, v, r] += w * visitors[a, r]
            sums.w_totals[side, v, r] += w * totals[a, r]
            sums.ww_visitors[side, v, r] += w * w * visitors[a, r]
            sums.ww_totals[side, v, r] += w * w * totals[a, r]
            sums.ww_squares[side, v, r] += w * w * squares[a, r]


@formula
def _weighted_mean(sums: Sums, side: int, v: int, r: int) -> tuple[float, float, float]:
    """One side's mean, its variance, and 1 over its effective sample size."""
    scale, ww = 1 / max(sums.w_visitors[side, v, r], 1e-100), sums.ww_visitors[side, v, r]
    mean = sums.w_totals[side, v, r] * scale
    scatter = sums.ww_squares[side, v, r] - mean * (2 * sums.ww_totals[side, v, r] - mean * ww)
    return mean, max(scatter, 0.0) * scale * scale, max(ww, 1e-100) * scale * scale


@kernel
def compare(sums: Sums, testing: Floats, out: Comparisons) -> None:
    """Update the variants that are still `testing`. The others keep their last comparison."""
    visitors, totals, squares = sums[:3]
    for v in range(len(testing)):
        for r in range(testing.shape[1]):
            if not testing[v, r]:
                continue
            out.control[v, r], out.control_variance[v, r], inverse_0 = _weighted_mean(sums, 0, v, r)
            out.mean[v, r], out.variance[v, r], inverse = _weighted_mean(sums, 1, v, r)
            n, total, square = visitors[v + 1, r], totals[v + 1, r], squares[v + 1, r]
            n_0, total_0, square_0 = visitors[0, r], totals[0, r], squares[0, r]
            share = 1 / max(n + n_0, 1.0)
            variance = (square + square_0) * share - ((total + total_0) * share) ** 2
            out.pooled[v, r] = max(variance, 0.0) * (inverse_0 + inverse)
            scale, share = 1 / total_0 if total_0 > 0 else np.nan, 1 / n
            unit = scale * n_0 * share  # turns the variant's total into the ratio of the means
            ratio, relative = total * unit, square_0 * scale * scale - 1 / n_0 - share
            out.naive[v, r] = ratio - 1
            out.naive_variance[v, r] = square * unit * unit + ratio * ratio * relative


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


@kernel
def give_verdicts(found: Comparisons, futile: float, least: float, verdicts: Floats) -> None:
    """A variant wins at its bound. It is dropped if its z is below `futile`, or if its whole
    interval is below the `least` lift."""
    for v in range(len(verdicts)):
        mean, control, bounds, out = found.mean[v], found.control[v], found.bound[v], verdicts[v]
        own, controls, pooled = found.variance[v], found.control_variance[v], found.pooled[v]
        for r in range(len(out)):
            means, bound = (mean[r], control[r]), bounds[r]
            variances = own[r], controls[r], pooled[r]
            z = z_score(*means, *variances, 0.0)
            dropped = (z < futile) | (z_score(*means, *variances, least) <= -bound)
            out[r] = WINS if z >= bound else DROPPED if dropped else 0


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
