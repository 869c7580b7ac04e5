"""A planner's mean reward on the logged traffic, with its interval."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from abm.core.arrays import Floats
from abm.evaluation.log import Log
from abm.results.stats import TAIL, binomial_interval, reach


class Value(NamedTuple):
    """An estimate. Where rows are weighted, `ipw` is the one that is not self-normalised.

    `dr` is the doubly robust estimate, where the policy's chance of every arm is known.
    """

    method: str
    value: float = math.nan
    stderr: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    effective_sample_size: float = 0.0
    ipw: float = math.nan
    ipw_stderr: float = math.nan
    dr: float = math.nan
    dr_stderr: float = math.nan


class Evaluated(NamedTuple):
    """An estimate with its error, which is what lets two estimates be compared.

    `influence` is each row's or visitor's part in the error of a weighted estimate. `resampled` is
    a replayed planner's value on each of the resampled logs, which all planners share. `visitors`
    is their effective number, if some return.
    """

    value: Value
    influence: Floats | None = None
    resampled: Floats | None = None
    visitors: float = math.inf


def with_interval(
    log: Log,
    method: str,
    mean: float,
    variance: float,
    size: float,
    residuals: Floats,
    visitors: float,
    skew: float = 0.0,
) -> Value:
    """The 95% interval of a mean that rests on `size` effective rows.

    For rewards of 0 or 1 it is Clopper and Pearson's, at the number of rows that would give this
    variance, if that is fewer (Korn and Graubard, 1998). So no clicks do not mean certainty. For
    others it is Student's, stretched for the mean's `skew`. A few rows may lack the large rewards
    that the whole log's `residuals` show, so neither variance nor skew is less than those give.
    Where visitors return, both have the degrees of freedom of their effective number.
    """
    if visitors < 1 + 1e-9:
        return Value(method, mean, effective_sample_size=1.0)
    if log.binary:
        mean, rows = min(max(mean, 0.0), 1.0), min(size, visitors)
        if 0 < mean < 1 and variance:
            rows = min(size, mean * (1 - mean) / variance)
            rows *= (special.ndtri(TAIL) / special.stdtrit(freedom(visitors), TAIL)) ** 2
        low, high = binomial_interval(np.array(mean * rows), np.array(rows))
        return Value(method, mean, math.sqrt(variance), float(low), float(high), size)
    stderr = math.sqrt(max(variance, float(np.var(residuals)) / size))
    if size < 2:
        return Value(method, mean, stderr, effective_sample_size=size)
    skews = np.clip([skew, typical_skew(residuals, size)], -1, 1)
    below, above = (float(side.max()) * stderr for side in reach(skews, freedom(size, visitors)))
    return Value(method, mean, stderr, mean - below, mean + above, size)


def freedom(*sizes: float) -> Floats:
    """The degrees of freedom of the least of these effective numbers of rows or visitors."""
    return np.array(max(min(sizes) - 1, 1.0))


def typical_skew(residuals: Floats, size: float) -> float:
    """The skewness of the mean of so many of these residuals."""
    return skew_of(residuals) * math.sqrt(len(residuals) / size)


def skew_of(terms: Floats) -> float:
    """The skewness of a sum of independent terms, each of which has mean 0."""
    scaled = terms / (np.abs(terms).max() or 1.0)
    return float((scaled**3).sum() / ((scaled**2).sum() ** 1.5 or 1.0))


def weighted(
    log: Log, weights: Floats, predicted: tuple[Floats, Floats] | None = None, robust: bool = False
) -> Evaluated:
    """The self-normalised, plain and doubly robust estimates, from each row's importance weight.

    `predicted` has each row's predicted reward under the policy, and under the logged arm. The
    doubly robust estimate (Dudík, Langford and Li, 2011) is the first, plus the weighted error of
    the second. It is the `value` if `robust` is asked for.
    """
    total, terms = weights.sum(), weights * log.rewards
    if not total:
        return Evaluated(Value("weighted"))
    mean, size = float(terms.sum() / total), float(total**2 / (weights**2).sum())

    def evaluated(method: str, mean: float, influence: Floats, residuals: Floats) -> Evaluated:
        parts, visitors = log.visitors.errors(influence, weights), log.visitors.effective(weights)
        variance, skew = float((parts**2).sum()), skew_of(parts)
        value = with_interval(log, method, mean, variance, size, residuals, visitors, skew)
        return Evaluated(value, parts, visitors=visitors)

    found = evaluated("weighted", mean, weights * (log.rewards - mean) / total, log.residuals)
    plain = log.visitors.errors((terms - terms.mean()) / len(terms), np.ones(len(terms)))
    others = {"ipw": float(terms.mean()), "ipw_stderr": math.sqrt(plain @ plain)}
    if predicted:
        residuals = log.rewards - predicted[1]
        terms = predicted[0] + weights * residuals
        mean = float(terms.mean())
        doubly = evaluated("doubly robust", mean, (terms - mean) / len(terms), residuals)
        others |= {"dr": doubly.value.value, "dr_stderr": doubly.value.stderr}
        found = doubly if robust else found
    return found._replace(value=found.value._replace(**others))  # type: ignore[arg-type]
