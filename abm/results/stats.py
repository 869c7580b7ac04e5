"""Estimates with 95% confidence intervals."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from abm.core.arrays import Array, Floats
from abm.core.folder import SUMMARY_COLUMNS

TAIL = 0.025
_CONVEXITY = 1.5  # a saving grows like the square of a small gap, so a fitted line falls short
_CACHED = 2**15  # values that stay in the processor's cache over several passes


class Estimate(NamedTuple):
    """A mean over `count` replications. With a single one there is no error and no interval.

    An interval without a standard error is a range of outcomes, and its mean is not to be quoted.
    """

    mean: Floats
    stderr: Floats
    low: Floats
    high: Floats
    count: Array  # type: ignore[assignment]

    @property
    def is_range(self) -> bool:
        """Whether this is a range of outcomes."""
        return bool(np.any(np.isnan(self.stderr) & (self.low < self.high)))

    def scaled(self, factor: float, shift: float = 0.0) -> "Estimate":
        """The estimate of ``factor * x + shift``."""
        low, high = (factor * end + shift for end in self[2:4][:: -1 if factor < 0 else 1])
        return Estimate(
            factor * self.mean + shift, abs(factor) * self.stderr, low, high, self.count
        )

    def within(self, least: float | None, most: float | None = None) -> "Estimate":
        """With the interval cut to this range, though never past the mean."""
        low = self.low if least is None else np.clip(least, self.low, self.mean)
        high = self.high if most is None else np.clip(most, self.mean, self.high)
        return self._replace(low=low, high=high)

    def columns(self, mean: str = "mean") -> dict[str, Any]:
        """The fields under the summary's names, with the first called `mean`."""
        names = mean, *SUMMARY_COLUMNS[2:]
        return {name: np.asarray(each)[()] for name, each in zip(names, self, strict=True)}


class Moments:
    """Means and spreads of columns, gathered a block of rows at a time. NaN is left out."""

    def __init__(self) -> None:
        self._origin: Floats | None = None
        self._sums: Floats  # of the powers 0 to 3

    def add(self, rows: Array) -> "Moments":
        """Take in more replications, which run along the first axis."""
        size = max(1, _CACHED // math.prod(rows.shape[1:]))
        if self._origin is None or not self._sums[0].any():  # sums about a value stay precise
            near = np.fmax.reduce(rows, axis=0) if len(rows) else np.zeros(rows.shape[1:])
            self._origin = np.where(np.isfinite(near), near, 0).astype(float)
            self._sums = np.zeros((4, *near.shape))
        for start in range(0, len(rows), size):
            offsets = rows[start : start + size] - self._origin
            count = np.full(self._origin.shape, len(offsets))
            if (gaps := np.isnan(offsets)).any():
                offsets[gaps], count = 0, count - gaps.sum(axis=0)
            squares = offsets * offsets
            cubes = np.einsum("i...,i...->...", squares, offsets)
            self._sums += [count, offsets.sum(axis=0), squares.sum(axis=0), cubes]
        return self

    def estimate(self, scale: str = "real") -> Estimate:
        """The means, with the interval that suits the scale.

        A real metric gets Student's, stretched on the side to which the values are skewed. A binary
        one gets Clopper and Pearson's, which holds at any share. A share is also widened for values
        at 0 or 1 that are so rare that the sample may have none, so it never shrinks to a point.
        """
        count, total, squares, cubes = self._sums
        with np.errstate(invalid="ignore", divide="ignore"):
            shift = total / count
            mean, spread = self._origin + shift, np.maximum(squares - total * shift, 0)
            stderr = np.where(count > 1, np.sqrt(spread / (count - 1) / count), np.nan)
            skew = (cubes - 3 * shift * squares + 2 * shift**2 * total) / spread**1.5
            below, above = np.multiply(reach(np.clip(skew, -1, 1), count - 1), stderr)
            found = Estimate(mean, stderr, mean - below, mean + above, count.astype(np.int64))
            if scale == "binary":
                wins = np.rint(mean * count)
                low, high = np.where(count > 1, binomial_interval(wins, count), np.nan)
                return found._replace(mean=wins / count, low=low, high=high)
        return found if scale == "real" else as_share(found, count)


def reach(skew: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """An interval's two sides in standard errors, where the mean has this skewness.

    A sample that lacks its share of a long tail has both too low a mean and too low a variance.
    So that side is a score interval, as Wilson's is: it holds each mean that is within Student's
    t of the sample's, in the standard error that it would itself imply. In the exponential family
    through the sample, the variance grows by a share `skew` for each standard error of the mean.
    Such a sample understates the skew too, so it is tripled, which covers a log-normal with a sigma
    of 2 from 100 values. Hall's correction covers about 89% there.
    """
    t = special.stdtrit(freedom, 1 - TAIL)
    lean = 3 * t * skew
    long = np.abs(lean) + np.hypot(lean, t)
    return np.where(skew < 0, long, t), np.where(skew > 0, long, t)


def unseen_share(count: Array) -> Floats:
    """The most weight that so many draws can have missed."""
    return np.asarray(1 - TAIL ** (1 / np.maximum(count, 1)))


def widened(found: Estimate, below: Floats | float, above: Floats | float) -> Estimate:
    """The interval with an independent error, which reaches so far below and above."""
    if not (np.any(below) or np.any(above)):
        return found
    low = found.mean - np.hypot(found.mean - found.low, below)
    return found._replace(low=low, high=found.mean + np.hypot(found.high - found.mean, above))


def as_share(found: Estimate, draws: Array) -> Estimate:
    """The interval of a share, allowing for values of 0 or 1 that so many draws have missed."""
    unseen = unseen_share(draws)
    return widened(found, unseen * found.mean, unseen * (1 - found.mean)).within(0, 1)


class Uncertain(NamedTuple):
    """A measure of an uncertain input: what each replication `drew`, and `generous` other draws."""

    drew: Floats
    generous: Floats

    def reach(self, values: Floats) -> tuple[float, float]:
        """How far below and above their mean the input can move these values, by regression."""
        offsets, freedom = self.drew - self.drew.mean(), len(values) - 1
        if not offsets.any():
            return 0.0, 0.0
        slope = float(offsets @ (values - values.mean()) / (offsets @ offsets))
        less = float(special.stdtrit(freedom, 1 - TAIL) * math.sqrt(offsets @ offsets / freedom))
        more = max(less, float(np.quantile(self.generous, 1 - TAIL) - self.drew.mean()))
        more *= _CONVEXITY
        return (slope * less, slope * more) if slope > 0 else (-slope * more, -slope * less)


def estimate(values: Array, scale: str = "real") -> Estimate:
    """The mean of some replications' values.

    >>> result = estimate(np.array([1.0, 2.0, 3.0]))
    >>> print(f"{result.mean} from {result.low:.3f} to {result.high:.3f}")
    2.0 from -0.484 to 4.484
    """
    return Moments().add(np.asarray(values)).estimate(scale)


def curved(found: Estimate, influence: Floats, curvature: float) -> Estimate:
    """The delta method's interval for a function of means, stretched where the function bends.

    `curvature` is its second derivative as the replications are reweighted by their `influence`.
    Like skew, that makes the standard error change with the estimate.
    """
    spread = (influence @ influence) ** 1.5 or np.nan
    skew = ((influence**3).sum() + len(influence) * curvature) / spread
    below, above = np.multiply(reach(np.clip(skew, -1, 1), found.count - 1), found.stderr)
    low, high = np.fmin(found.low, found.mean - below), np.fmax(found.high, found.mean + above)
    return found._replace(low=low, high=high)


def ratio(
    above: Floats, below: Floats, mean_of: Callable[[Floats], Estimate] = estimate
) -> Estimate:
    """The ratio of two paired samples' means, with its error by the delta method."""
    scale = below.mean() or np.nan
    value = above.mean() / scale
    influence = (above - value * below) / scale
    curvature = -2 * np.mean(influence**2) * np.mean(influence * below) / scale
    return curved(mean_of(value + influence), influence, curvature)


def stacked(estimates: Iterable[Estimate]) -> Estimate:
    """Single estimates as one of arrays."""
    return Estimate(*map(np.array, zip(*estimates, strict=True)))


def binomial_interval(successes: Array, trials: Array) -> tuple[Floats, Floats]:
    """The Clopper-Pearson interval for a rate."""
    failures = trials - successes
    low = np.where(successes > 0, special.betaincinv(successes, failures + 1, TAIL), 0.0)
    high = np.where(failures > 0, special.betaincinv(successes + 1, failures, 1 - TAIL), 1.0)
    return low, high
