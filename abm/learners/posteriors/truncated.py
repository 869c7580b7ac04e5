"""Posteriors under uniform priors: the flat prior's posterior, cut to an interval.

SciPy's special functions give the means and the quantiles. They are slow, so a mean is worked out
only when its arm has news, and a quantile only when the uncut posterior keeps missing the interval.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, FloatMatrix, Floats, Ints, KeyMatrix
from abm.core.distributions import Beta, Uniform
from abm.core.streams import uniforms
from abm.learners.posteriors.base import Posterior
from abm.learners.posteriors.conjugate import BetaRates, NormalMeans
from abm.learners.problem import Problem

_TRIES = 12
_FADED = 1e-20  # discounted pulls that say nothing, and would leave the quantiles no digits


class _Cases(NamedTuple):
    """Some pairs of an arm and a replication: what each has seen, and its prior's ends."""

    pulls: Floats
    totals: Floats
    low: Floats
    high: Floats

    def mended(self, values: Floats, levels: Floats | float) -> Floats:
        """Use the prior for untried arms, and the nearer end where the data is far outside."""
        pulls, totals, low, high = self
        values = np.clip(np.where(np.isfinite(values), values, totals / pulls), low, high)
        return np.where(pulls > _FADED, values, low + (high - low) * levels)


class _Truncated(Posterior):
    def __init__(self, priors: Sequence[Uniform], problem: Problem) -> None:
        self.sd, self.uncut = problem.sd, self._uncut(problem)
        self.low, self.high = np.array([prior.support() for prior in priors], float).T
        self.known = np.empty((3, 0, 0))  # the last pulls and totals, and their means

    def _uncut(self, problem: Problem) -> Posterior:
        raise NotImplementedError

    def _mean(self, cases: _Cases) -> Floats:
        raise NotImplementedError

    def _quantile(self, cases: _Cases, levels: Floats) -> Floats:
        raise NotImplementedError

    def _cases(self, pulls: Floats, totals: Floats, places: Array) -> _Cases:
        arm = places // pulls.shape[1]
        return _Cases(pulls.take(places), totals.take(places), self.low[arm], self.high[arm])

    def means(self, pulls: FloatMatrix, totals: FloatMatrix, out: FloatMatrix) -> None:
        if self.known.shape[1:] != out.shape:
            self.known = np.full((3, *out.shape), np.nan)
        stale = np.flatnonzero((pulls != self.known[0]) | (totals != self.known[1]))
        cases = self._cases(pulls, totals, stale)
        with np.errstate(all="ignore"):
            self.known[2].put(stale, cases.mended(self._mean(cases), 0.5))
        self.known[0], self.known[1], out[:] = pulls, totals, self.known[2]

    def draw(
        self,
        pulls: FloatMatrix,
        totals: FloatMatrix,
        keys: KeyMatrix,
        round: int,
        who: Ints,
        out: FloatMatrix,
    ) -> None:
        left, first = np.arange(out.size), round * (_TRIES + 1)
        for attempt in range(_TRIES):
            cases, tried = self._cases(pulls, totals, left), np.empty((1, len(left)))
            seen = cases.pulls[None], cases.totals[None]
            every = np.arange(len(left), dtype=np.int32)
            self.uncut.draw(*seen, keys.take(left)[None], first + attempt, every, tried)
            out.put(left, tried)
            left = left.compress((tried[0] < cases.low) | (tried[0] > cases.high))
            if not len(left):
                return
        cases, levels = self._cases(pulls, totals, left), uniforms(keys.take(left), first + _TRIES)
        with np.errstate(all="ignore"):
            out.put(left, cases.mended(self._quantile(cases, levels), levels))


class TruncatedRates(_Truncated):
    """Uniform priors on part of [0, 1], and Bernoulli rewards."""

    def _uncut(self, problem: Problem) -> Posterior:
        return BetaRates([Beta(a=1, b=1)], problem)

    def _lower_tail(self, cases: _Cases) -> tuple[Array, ...]:
        """Mirror the rate where that puts the interval in the lower tail, which is accurate."""
        pulls, totals, low, high = cases
        a, b = 1 + totals, 1 + pulls - totals
        mirrored = a / (a + b) < low
        ends = np.where(mirrored, 1 - high, low), np.where(mirrored, 1 - low, high)
        return mirrored, np.where(mirrored, b, a), np.where(mirrored, a, b), *ends

    def _mean(self, cases: _Cases) -> Floats:
        from scipy.special import betainc

        mirrored, a, b, low, high = self._lower_tail(cases)
        mass, moment = (betainc(first, b, high) - betainc(first, b, low) for first in (a, a + 1))
        mean = np.where(moment > 0, a / (a + b) * moment / mass, np.nan)
        return np.where(mirrored, 1 - mean, mean)

    def _quantile(self, cases: _Cases, levels: Floats) -> Floats:
        from scipy.special import betainc, betaincinv

        mirrored, a, b, low, high = self._lower_tail(cases)
        below, upto = betainc(a, b, low), betainc(a, b, high)
        rate = np.where(upto > 0, betaincinv(a, b, below + (upto - below) * levels), np.nan)
        return np.where(mirrored, 1 - rate, rate)


class TruncatedMeans(_Truncated):
    """Uniform priors, and Gaussian rewards."""

    def _uncut(self, problem: Problem) -> Posterior:
        return NormalMeans([None], problem)

    def _lower_tail(self, cases: _Cases) -> tuple[Array, ...]:
        """The centre, a scale whose sign puts the interval in the lower tail, and its ends."""
        pulls, totals, low, high = cases
        centre = totals / pulls
        scale = np.where(2 * centre < low + high, -self.sd, self.sd) / np.sqrt(pulls)
        ends = (low - centre) / scale, (high - centre) / scale
        return centre, scale, np.minimum(*ends), np.maximum(*ends)

    def _mean(self, cases: _Cases) -> Floats:
        from scipy.special import expm1, log_ndtr

        centre, scale, low, high = self._lower_tail(cases)
        top = log_ndtr(high)
        heights = expm1(-(low**2) / 2 - top) - expm1(-(high**2) / 2 - top)
        mass = -expm1(log_ndtr(low) - top) * math.sqrt(2 * math.pi)
        return np.asarray(centre + scale * heights / mass)

    def _quantile(self, cases: _Cases, levels: Floats) -> Floats:
        from scipy.special import expm1, log1p, log_ndtr, ndtri_exp

        centre, scale, low, high = self._lower_tail(cases)
        top = log_ndtr(high)
        return np.asarray(
            centre + scale * ndtri_exp(top + log1p(levels * expm1(log_ndtr(low) - top)))
        )
