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
def _add_weighted(weights: Floats, values: Floats, out: Floats) -> None:
    for r in range(len(out)):
        out[r] += weights[r] * values[r]


@kernel
def add_cohort(cohort: Cohort, sums: Sums) -> None:
    """Add a day's visitors to the sums."""
    shares, visitors, totals, squares = cohort
    arms, size = shares.shape
    w, ww = np.ones(size), np.empty(size)
    for a in range(arms):
        _add_weighted(w, visitors[a], sums.visitors[a])
        _add_weighted(w, totals[a], sums.totals[a])
        _add_weighted(w, squares[a], sums.squares[a])
    for v in range(arms - 1):
        for side in range(2):
            a = side * (v + 1)
            own, other = shares[a], shares[v + 1 - a]
            for r in range(size):
                w[r] = other[r] / max(own[r] + other[r], 1e-300)
                ww[r] = w[r] * w[r]
            _add_weighted(w, visitors[a], sums.w_visitors[side, v])
            _add_weighted(w, totals[a], sums.w_totals[side, v])
            _add_weighted(ww, visitors[a], sums.ww_visitors[side, v])
            _add_weighted(ww, totals[a], sums.ww_totals[side, v])
            _add_weighted(ww, squares[a], sums.ww_squares[side, v])


@kernel
def _update(where: Floats, new: Floats, out: Floats) -> None:
    for r in range(len(out)):
        fresh, old = new[r], out[r]
        out[r] = fresh if where[r] else old


@kernel
def compare(sums: Sums, testing: Floats, out: Comparisons) -> None:
    """Update the variants that are still `testing`. The others keep their last comparison."""
    size = testing.shape[1]
    first, second, inverse_sizes = np.empty(size), np.empty(size), np.empty(size)
    for v in range(len(testing)):
        inverse_sizes[:] = 0.0
        for side in range(2):
            w, w_total = sums.w_visitors[side, v], sums.w_totals[side, v]
            ww, ww_total = sums.ww_visitors[side, v], sums.ww_totals[side, v]
            ww_square = sums.ww_squares[side, v]
            for r in range(size):
                scale = 1 / max(w[r], 1e-100)
                first[r] = mean = w_total[r] * scale
                scatter = ww_square[r] - mean * (2 * ww_total[r] - mean * ww[r])
                second[r] = max(scatter, 0.0) * scale * scale
                inverse_sizes[r] += max(ww[r], 1e-100) * scale * scale
            _update(testing[v], first, out.mean[v] if side else out.control[v])
            _update(testing[v], second, out.variance[v] if side else out.control_variance[v])
        n, total, square = sums.visitors[v + 1], sums.totals[v + 1], sums.squares[v + 1]
        n_0, total_0, square_0 = sums.visitors[0], sums.totals[0], sums.squares[0]
        for r in range(size):
            scale = 1 / max(n[r] + n_0[r], 1.0)
            mean = (total[r] + total_0[r]) * scale
            first[r] = max((square[r] + square_0[r]) * scale - mean * mean, 0.0) * inverse_sizes[r]
        _update(testing[v], first, out.pooled[v])
        for r in range(size):
            scale = 1 / total_0[r] if total_0[r] > 0 else np.nan
            share, share_0 = 1 / n[r], 1 / n_0[r]
            unit = scale * n_0[r] * share  # turns the variant's total into the ratio of the means
            ratio = total[r] * unit
            relative_0 = square_0[r] * scale * scale - share_0
            first[r] = ratio - 1
            second[r] = square[r] * unit * unit + ratio * ratio * (relative_0 - share)
        _update(testing[v], first, out.naive[v])
        _update(testing[v], second, out.naive_variance[v])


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
    """Judge each comparison as `Design.test` says."""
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
